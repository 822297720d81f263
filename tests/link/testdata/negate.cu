extern "C" __device__ int negate(int x) { return -x; }
