// What generated decisions run in. The CPU alone can run it too.
#if defined(__HIP__)
#include <hip/hip_runtime.h>
#define copy_back hipMemcpyFromSymbol
#elif defined(__CUDACC__)
#define copy_back cudaMemcpyFromSymbol
#endif

struct Inputs {
  unsigned values[48];
  int count;
};
int wrong;

#ifdef copy_back
#define BOTH __host__ __device__
__device__ unsigned results[48];

template <class Decision> __global__ void each(Inputs inputs) {
  results[threadIdx.x] = Decision::of(inputs.values[threadIdx.x]);
}

template <class Decision> void run(Inputs inputs) {
  unsigned found[48];
  each<Decision><<<1, inputs.count>>>(inputs);
  wrong |= copy_back(found, results, sizeof found) != 0;
  for (int at = 0; at < inputs.count; ++at) wrong |= found[at] != Decision::of(inputs.values[at]);
}
#else
#define BOTH
template <class Decision> void run(Inputs inputs) {
  for (int at = 0; at < inputs.count; ++at) Decision::of(inputs.values[at]);
}
#endif

BOTH inline bool has(unsigned x, int bit) { return x >> bit & 1; }
