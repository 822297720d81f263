// The twins of this set.
#include <cfloat>
#include <cmath>
#include <cstdint>

#define KERNEL extern "C" __global__ void
#define IN(type) const type* __restrict__
#define OUT(type) type* __restrict__

__device__ int global_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int global_y() { return blockIdx.y * blockDim.y + threadIdx.y; }

#include "plain.cuh"
#include "staged.cuh"
