// The cost of a launch, and of the driver's plain copy. Usage: host launch|copy
#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <vector>

__global__ void saxpy(int n, float a, const float* __restrict__ x, float* __restrict__ y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

// Returns the middle one of some runs' times, in seconds.
template <class Before, class Work>
double median(int runs, Before before, Work work) {
  std::vector<double> times(runs);
  for (double& t : times) {
    before();
    auto start = std::chrono::steady_clock::now();
    work();
    t = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  return times[runs / 2];
}

int main(int argc, char** argv) {
  const size_t bytes = 1 << 30;
  float* device;
  cudaStream_t stream;
  cudaMalloc(&device, bytes);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  auto wait = [] { cudaDeviceSynchronize(); };
  bool failed = false;
  if (argc == 2 && !strcmp(argv[1], "launch")) {
    const int batch = 500;
    printf("launch %f\n", 1e6 / batch * median(201, wait, [&] {
      for (int i = 0; i < batch; i++) saxpy<<<1, 256, 0, stream>>>(256, 2, device, device + 256);
    }));
  } else {
    std::vector<char> host(bytes, 1);
    printf("upload %f\n", 1e3 * median(7, wait, [&] { failed |= cuMemcpyHtoD((CUdeviceptr)device, host.data(), bytes); wait(); }));
    printf("download %f\n", 1e3 * median(7, wait, [&] { failed |= cuMemcpyDtoH(host.data(), (CUdeviceptr)device, bytes); }));
  }
  return failed || cudaDeviceSynchronize() || cudaGetLastError();
}
