// Built twice, into relocatable units: kernels, and functions that they call. The linker gives a
// kernel the registers of its largest callee.
#include "gpu.h"

// In a loop, each of these takes registers for its counters, and none otherwise.
#define BRANCH(n) if (out[n] > round) atomicAdd((int *)out + n, 1);
#define BRANCHES(n) BRANCH(n) BRANCH(n + 1) BRANCH(n + 2) BRANCH(n + 3) BRANCH(n + 4) BRANCH(n + 5)
#define LOOP ROLLED for (int round = 0; round < rounds; ++round) { BRANCHES(0) BRANCHES(6) BRANCHES(12) BRANCHES(18) }
#define FOR_EACH(count) _Pragma("unroll") for (int index = 0; index < count; ++index)
// Holds so many values in registers meanwhile.
#define KEEPING(count, MEANWHILE) int kept[count]; FOR_EACH(count) kept[index] = out[index]; MEANWHILE FOR_EACH(count) out[index] = kept[count - 1 - index];

__device__ void many_counters(Out out, int rounds);
__device__ void many_registers(Out out);

#ifdef CALLEES
__device__ void many_counters(Out out, int rounds) {
  out[60] = 1; // [many_counters]
  LOOP
}

__device__ void many_registers(Out out) {
  out[61] = 1; // [many_registers]
  KEEPING(80, )
}
#else
// These bounds leave a thread 32 registers.
__global__ void __launch_bounds__(1024, 2) bounded(Out out) { many_counters(out, 3); }

__global__ void largest_block(Out out) { many_counters(out, 3); }

// A cap on this kernel must not bind its callee.
__global__ void small_block(Out out, int rounds) {
  KEEPING(48, LOOP)
  many_registers(out);
}

int main() {
  bounded<<<1, 1024>>>(zeroed(80));
  CHECK(GPU(GetLastError)());
  largest_block<<<1, 1024>>>(zeroed(80));
  CHECK(GPU(GetLastError)());
  small_block<<<1, 40>>>(zeroed(80), 3);
  expect("many_counters", 2, 1024, always);
  expect("many_registers", 1, 40, always);
  finish();
}
#endif
