// One spelling for CUDA and HIP, and the way in which a test program says what it expects.
//
// A line of device code is tagged with a comment that holds a name in square brackets. The host
// works out that line's counts from the launch alone, and prints them for the test to compare.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#define NOINLINE __attribute__((noinline))
#define END_THREAD() __builtin_amdgcn_endpgm()
#define TRAP() __builtin_trap()
#define WAVE_SIZE_ATTRIBUTE hipDeviceAttributeWarpSize
#else
#include <cuda_runtime.h>
#define GPU(name) cuda##name
#define NOINLINE __noinline__
#define END_THREAD() asm volatile("exit;")
#define TRAP() __trap()
#define WAVE_SIZE_ATTRIBUTE cudaDevAttrWarpSize
#endif

// In profile mode, nvcc's counts are those of the passes through an unrolled loop.
#if defined(__NVCC__) && defined(__CUDA_ARCH__) && defined(PROFILE_MODE)
#define ROLLED _Pragma("unroll 1")
#else
#define ROLLED
#endif

#define CHECK(call) check(int(call), #call)

inline void check(int status, const char *call) {
  if (status != 0) {
    fprintf(stderr, "%s gave %d\n", call, status);
    exit(2);
  }
}

// Writes to it can be neither removed nor merged, so each stays on its line.
typedef volatile int *Out;
typedef unsigned long long Count;

inline int *zeroed(size_t count = 64) {
  int *memory = nullptr;
  CHECK(GPU(Malloc)(&memory, count * sizeof(int)));
  CHECK(GPU(Memset)(memory, 0, count * sizeof(int)));
  CHECK(GPU(DeviceSynchronize)());
  return memory;
}

inline void finish() {
  CHECK(GPU(GetLastError)());
  CHECK(GPU(DeviceSynchronize)());
}

inline int wave_size() {
  int device = 0, size = 0;
  CHECK(GPU(GetDevice)(&device));
  CHECK(GPU(DeviceGetAttribute)(&size, WAVE_SIZE_ATTRIBUTE, device));
  return size;
}

// Expectations for one tag add up.
inline void expect_lanes(const char *tag, Count lanes) {
  printf("expect %s %llu\n", tag, lanes);
  fflush(stdout);
}

// `times(i)` is how often the grid's i-th thread runs the line. A wave's lanes run it in step.
template <class Times> void expect(const char *tag, int blocks, int threads, Times times) {
  const int size = wave_size();
  Count lanes = 0, waves = 0, full = 0;
  for (int block = 0; block < blocks; ++block) {
    for (int first = 0; first < threads; first += size) {
      Count most = 0, least = ~0ull;
      for (int thread = first; thread < first + size; ++thread) {
        const Count count = thread < threads ? Count(times(block * threads + thread)) : 0;
        lanes += count;
        most = count > most ? count : most;
        least = count < least ? count : least;
      }
      waves += most;
      full += least;
    }
  }
  printf("expect %s %llu %llu %llu\n", tag, lanes, waves, full);
  fflush(stdout);
}

inline int always(int) { return 1; }
inline int never(int) { return 0; }
