"""The first launch of saxpy, or its cost on the simulator. Usage: host_numba.py first|simulator"""

import sys
import time

import numpy as np
from numba import cuda

# numba-cuda 0.30 still refers to this alias, which NumPy 2.5 removed.
if not hasattr(np, "row_stack"):
    np.row_stack = lambda arrays: np.vstack(arrays)


@cuda.jit
def saxpy(a, x, y):
    i = cuda.grid(1)
    if i < y.size:
        y[i] += a * x[i]


def seconds(threads: int) -> float:
    x, y = (cuda.to_device(np.zeros(threads, np.float32)) for _ in range(2))
    cuda.synchronize()
    start = time.perf_counter()
    saxpy[threads // 256, 256](np.float32(2), x, y)
    cuda.synchronize()
    return time.perf_counter() - start


if __name__ == "__main__":
    if sys.argv[1] == "first":
        print("first", seconds(1024) * 1e3)
    else:
        seconds(256)
        print("simulator", seconds(8192) / 8192 * 1e9)
