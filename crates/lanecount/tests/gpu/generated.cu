// The frame that generator.rs fills.
#include "gpu.h"

typedef volatile unsigned *Word;

inline __host__ __device__ unsigned mix(unsigned x) { return (x ^ x >> 15) * 2654435761u; }

namespace device {
#define SIDE __device__
DEVICE_CODE
#undef SIDE

template <unsigned (*Body)(unsigned, unsigned, Word)> __global__ void kernel(unsigned *out) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(out + 1, Body(mix(id), id, out));
}
} // namespace device

namespace host {
Count counts[1 << 16];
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
  const int lines[] = {LINES};
  for (int line : lines)
    printf("expect FILE_NAME:%d %llu\n", line, host::counts[line]);
}
