"""Times cuBLAS and cuDNN through PyTorch, for bench/tensor, which describes the method.

Each line of the input is a case in JSON, and is answered by a line with its time in milliseconds.
"""

import functools
import itertools
import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

CALLS = 10
REPLAYS = 5
REST_SECONDS = 0.3
TYPES = {
    "bfloat16": torch.bfloat16,
    "float16": torch.float16,
    "tf32": torch.float32,
    "float32": torch.float32,
    "float64": torch.float64,
    "int8": torch.int8,
    "fp8": torch.float8_e4m3fn,
}


def random(dtype: torch.dtype, *shape: int) -> torch.Tensor:
    if dtype == torch.int8:
        return torch.randint(-127, 128, shape, device="cuda", dtype=dtype)
    return torch.randn(shape, device="cuda").to(dtype)


def product(case: dict[str, Any]) -> Callable[[], object]:
    dtype, m, n, k = TYPES[case["Type"]], case["M"], case["N"], case["K"]
    batch = (case["Batches"],) if case["Batches"] > 1 else ()
    a = random(dtype, *batch, k, m).mT if case["AByCols"] else random(dtype, *batch, m, k)
    b = random(dtype, *batch, n, k).mT if case["BByCols"] else random(dtype, *batch, k, n)
    torch.backends.cuda.matmul.allow_tf32 = case["Type"] == "tf32"
    if dtype == torch.int8:
        return lambda: torch._int_mm(a, b)
    if dtype == torch.float8_e4m3fn:
        one = torch.ones((), device="cuda")
        return lambda: torch._scaled_mm(a, b, one, one, out_dtype=torch.bfloat16)
    c = random(dtype, *batch, m, n)
    return lambda: torch.matmul(a, b, out=c)


def attention(case: dict[str, Any]) -> Callable[[], object]:
    q, k, v = (random(torch.bfloat16, 4, case["Batches"] // 4, case["M"], case["K"]) for _ in range(3))

    def call() -> object:
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
            return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=case["Causal"])

    return call


def softmax(case: dict[str, Any]) -> Callable[[], object]:
    x = random(torch.float32, case["M"], case["N"])
    return lambda: torch.softmax(x, 1)


@functools.lru_cache(maxsize=1)
def captured(line: str) -> tuple[torch.cuda.CUDAGraph, Callable[[], object]]:
    """Returns the graph, and the call, which keeps its tensors alive."""
    case = json.loads(line)
    call = {"attention": attention, "softmax": softmax}.get(case["Kind"], product)(case)
    call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(CALLS):
            call()
    return graph, call


def median_ms(graph: torch.cuda.CUDAGraph) -> float:
    time.sleep(REST_SECONDS)
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(REPLAYS + 1)]
    for mark in marks:
        graph.replay()
        mark.record()
    torch.cuda.synchronize()
    return float(statistics.median(a.elapsed_time(b) for a, b in itertools.pairwise(marks))) / CALLS


if __name__ == "__main__":
    for line in sys.stdin:
        print(median_ms(captured(line)[0]), flush=True)
