// Is built as a code object. One run of `mark` has 100 threads.
#include <hip/hip_runtime.h>

__device__ int marked;

extern "C" __global__ void mark() {
  if (__builtin_amdgcn_workitem_id_x() < 5)  // each=100
    atomicAdd(&marked, 1);  // each=10
}
