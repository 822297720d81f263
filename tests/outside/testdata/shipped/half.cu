#include "half.h"
extern "C" __device__ float halve(float x) { return HALF * x; }
