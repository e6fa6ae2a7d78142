// The frame that generator.rs fills.
#include "gpu.h"

#include <assert.h>

#include <initializer_list>

#if defined(__NVCC__) && defined(PROFILE_MODE)
#define UNROLLED ROLLED
#else
#define UNROLLED _Pragma("unroll")
#endif
#ifdef PROFILE_MODE
#define IS_OPTIMISED true
#else
#define IS_OPTIMISED false
#endif
#define STEP(assignment) do { *out = (assignment); } while (0)
#define LEAVE_IF(condition) if (condition) return x

typedef volatile unsigned *Word;

inline __host__ __device__ unsigned mix(unsigned x) { return (x ^ x >> 15) * 2654435761u; }

namespace device {
#define SIDE __device__
SIDE NOINLINE unsigned pure(unsigned x) {
  return mix(x + 3);
}
struct Scoped {
  unsigned &x;
  SIDE Scoped(unsigned &x) : x(x) {}
  SIDE ~Scoped() {
    x += 11;
  }
};
const int PURE_LINE = __LINE__ - 9, DESTRUCTOR_LINE = __LINE__ - 3;
DEVICE_CODE
#undef SIDE

template <unsigned (*Body)(unsigned, unsigned, Word)> __global__ void kernel(unsigned *out) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(out + 1, Body(mix(id), id, out));
}
} // namespace device

namespace host {
Count counts[1 << 16], arms[1 << 16][64][2];
bool arm(int line, int index, bool value) { return ++arms[line][index][!value], value; }
unsigned pure(unsigned x) { return ++counts[device::PURE_LINE], mix(x + 3); }
struct Scoped {
  unsigned &x;
  Scoped(unsigned &x) : x(x) {}
  ~Scoped() { ++counts[device::DESTRUCTOR_LINE], x += 11; }
};
unsigned out, sum;
#define SIDE
HOST_CODE
} // namespace host

#define RUN(body, blocks, threads)                         \
  device::kernel<device::body><<<blocks, threads>>>(out); \
  for (unsigned id = 0; id < blocks * threads; ++id)       \
  host::sum += host::body(mix(id), id, &host::out)

int main() {
  unsigned *out = (unsigned *)zeroed(), sum = 0;
LAUNCHES
  finish();
  CHECK(GPU(Memcpy)(&sum, out + 1, sizeof sum, GPU(MemcpyDeviceToHost)));
  CHECK(sum != host::sum);
  for (int line : {device::PURE_LINE, device::DESTRUCTOR_LINE})
    if (!IS_OPTIMISED)
      printf("expect FILE_NAME:%d %llu\n", line, host::counts[line]);
  const struct { int number; bool is_counted; int conditions; } lines[] = {LINES};
  for (const auto &line : lines) {
    if (line.is_counted)
      printf("expect FILE_NAME:%d %llu\n", line.number, host::counts[line.number]);
    for (int index = 0; index < line.conditions; ++index) {
      const Count *arms = host::arms[line.number][index];
      index ? printf(",") : printf("arms FILE_NAME:%d ", line.number);
      printf("%llu:%llu%s", arms[0], arms[1], index + 1 == line.conditions ? "\n" : "");
    }
  }
}
