// Commits the fault that its argument names.
#include <cassert>
#include <cstring>

#include "gpu.h"

#define FAULT(name) __global__ void name(int *words, int one)

FAULT(bounds) { words[3 + one] = 1; } // [bounds]
FAULT(alignment) { *(int *)((char *)words + one) = 1; } // [alignment]
FAULT(freed) { words[0] = one; } // [freed]
FAULT(host) { words[0] = one; } // [host]

FAULT(shared_bounds) {
  __shared__ int few[8];
  static_cast<volatile int *>(few)[7 + one] = 1; // [shared_bounds]
}

__device__ __noinline__ int descend(volatile int *above, int depth) {
  volatile int frame[16] = {depth};
  return depth == 0 ? *above : descend(frame, depth - 1) + frame[0]; // [stack]
}
FAULT(stack) { words[0] = descend(words, 1000 * one); }

FAULT(barrier) {
  asm volatile("bar.sync %0, 64;" ::"r"(threadIdx.x / 32 + one)); // [barrier]
}

FAULT(lacking) { asm volatile("tex.1d.v4.s32.s32 {%0, %0, %0, %0}, [%1, {%0}];" : "+r"(words[0]) : "l"(words)); } // [lacking]
FAULT(assertion) { assert(one == 2); }

// Its values are all live at once, in more registers than each of 1024 threads can have.
FAULT(registers) {
  volatile int *const memory = words;
  int values[100];
#pragma unroll
  for (int index = 0; index < 100; ++index)
    values[index] = memory[0];
#pragma unroll
  for (int index = 0; index < 100; ++index)
    memory[1] = values[index];
}

int main(int, char **arguments) {
  const auto is = [&](const char *name) { return strcmp(arguments[1], name) == 0; };
  int *words = zeroed(4), on_stack = 0;
  if (is("freed"))
    CHECK(cudaFree(words));
#define TRY(name, threads, pointer) if (is(#name)) name<<<1, threads>>>(pointer, 1)
  TRY(bounds, 1, words);
  TRY(alignment, 1, words);
  TRY(freed, 1, words);
  TRY(host, 1, &on_stack);
  TRY(shared_bounds, 1, words);
  TRY(stack, 1, words);
  TRY(barrier, 64, words);
  TRY(lacking, 32, words);
  TRY(assertion, 1, words);
  TRY(registers, 1024, words);
  const cudaError_t launch = cudaGetLastError();
  puts(cudaGetErrorName(launch ? launch : cudaDeviceSynchronize()));
}
