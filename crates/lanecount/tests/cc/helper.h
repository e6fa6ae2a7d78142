__device__ inline void helper(volatile int *out) {
  out[1] = 2;
}
