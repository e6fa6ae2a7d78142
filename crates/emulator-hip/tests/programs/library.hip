// Built as a module, as a shared library, and as relocatable code.
#include <hip/hip_runtime.h>

__device__ int total = 100;

extern "C" __global__ void add_to_total(int amount) { atomicAdd(&total, amount); }

extern "C" int add_ten() {
  add_to_total<<<1, 10>>>(1);
  int value = 0;
  return hipMemcpyFromSymbol(&value, total, sizeof value) == hipSuccess ? value : -1;
}

// What stands for the variable on the host is local to the unit.
extern "C" void *const total_on_host = &total;
