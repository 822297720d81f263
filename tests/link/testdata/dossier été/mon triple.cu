#include "factor.h"
extern "C" __device__ int triple(int x) {
  return FACTOR * x;
}
