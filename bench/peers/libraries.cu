// The peers of the heap and of crypto/sha256: CUDA's malloc, and the hash of the set everyday. Each is timed until the
// host has waited for it. Prints the name, the milliseconds and a checksum.
#include <cstdio>
#include <numeric>
#include <vector>

#include "../sets/everyday/kernels.cu"
#include "median.cuh"

const int threads = 1 << 20;

__global__ void allocate(int words, uint64_t* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  auto own = (uint64_t*)malloc(words * sizeof(uint64_t));
  if (!own) return;
  for (int k = 0; k < words; k++) own[k] = i + k;
  out[i] = own[i % words];
  free(own);
}

int main() {
  cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 30);
  uint64_t* out;
  cudaMalloc(&out, threads * sizeof *out);
  double elapsed = median(3, [&] { allocate<<<threads / 256, 256>>>(8, out); });
  std::vector<uint64_t> host(threads);
  cudaMemcpy(host.data(), out, threads * sizeof *out, cudaMemcpyDeviceToHost);
  printf("allocate %f %llu\n", elapsed, std::accumulate(host.begin(), host.end(), 0ull));

  const int compressions = 32;
  Digest *seeds, *digests;
  for (Digest** p : {&seeds, &digests}) cudaMalloc(p, threads * sizeof(Digest));
  cudaMemset(seeds, 7, threads * sizeof(Digest));
  elapsed = median(11, [&] { sha256<<<threads / 256, 256>>>(threads, compressions, seeds, digests); });
  printf("sha256.Sum256 %f %d\n", elapsed, compressions * threads);
  return cudaGetLastError() != cudaSuccess;
}
