#include <algorithm>
#include <chrono>
#include <vector>

// Returns the milliseconds that work takes, until the host has waited for it.
template <class Work>
double median(int samples, Work work) {
  std::vector<double> times(samples);
  for (double& t : times) {
    auto start = std::chrono::steady_clock::now();
    work();
    cudaDeviceSynchronize();
    t = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}
