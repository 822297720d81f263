// The library's peers: a device copy for map, and CUB for the rest. Each is timed until the host has waited for it,
// with CUB's temporary storage allocated beforehand. Prints the name, the milliseconds and a checksum.
#include <cstdio>
#include <cub/cub.cuh>
#include <vector>

#include "median.cuh"

const int n = 1 << 28, samples = 31;
const size_t bytes = sizeof(uint32_t) * n;

uint32_t mix(uint32_t i) {
  i *= 2654435761u;
  i ^= i >> 15;
  i *= 2246822519u;
  return i ^ i >> 13;
}

int main() {
  std::vector<uint32_t> host(n);
  uint32_t *x, *y, *values, *sorted, *sum;
  void* storage;
  size_t room = 3 * bytes;
  for (uint32_t** p : {&x, &y, &values, &sorted}) cudaMalloc(p, bytes);
  cudaMalloc(&storage, room);
  cudaMallocHost(&sum, sizeof *sum);
  for (uint32_t* to : {x, values}) {
    for (int i = 0; i < n; i++) host[i] = mix(to == x ? i : host[i]);
    cudaMemcpy(to, host.data(), bytes, cudaMemcpyHostToDevice);
  }
  auto checksum = [&](uint32_t* from, uint32_t scale = 1, uint32_t shift = 0) {
    cudaMemcpy(host.data(), from, bytes, cudaMemcpyDeviceToHost);
    uint32_t total = 0;
    for (int i = 0; i < n; i++) total += (scale * host[i] + shift) * (i % 7 + 1);
    return total;
  };

  double time = median(samples, [&] { cudaMemcpyAsync(y, x, bytes, cudaMemcpyDeviceToDevice); });
  printf("map %f %u\n", time, checksum(y, 3, 1));
  time = median(samples, [&] { cub::DeviceReduce::Sum(storage, room, x, sum, n); });
  printf("reduce %f %u\n", time, *sum);
  time = median(samples, [&] { cub::DeviceScan::InclusiveSum(storage, room, x, y, n); });
  printf("scan %f %u\n", time, checksum(y));
  time = median(samples, [&] { cub::DeviceRadixSort::SortKeys(storage, room, x, y, n); });
  printf("sort %f %u\n", time, checksum(y));
  time = median(samples, [&] { cub::DeviceRadixSort::SortPairs(storage, room, x, y, values, sorted, n); });
  printf("sort_pairs %f %u\n", time, checksum(sorted));
  return cudaDeviceSynchronize() || cudaGetLastError();
}
