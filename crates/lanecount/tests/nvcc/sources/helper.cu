#include "shapes.h"

#ifdef WARNS
static __device__ int unused_variable;
#endif
#ifdef FAILS
__device__ int fails() { return undeclared; }
#endif

__device__ int helper(int x) { return x + 1; }
