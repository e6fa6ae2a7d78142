// The frame that convergence.rs fills.
#include <map>
#include <vector>

#include "gpu.h"

inline __host__ __device__ unsigned mix(unsigned x) { return (x ^ x >> 15) * 2654435761u; }

namespace device {
#define KERNEL(name) __global__ void name(volatile unsigned *out, unsigned given)
#define BEGIN const unsigned block = blockIdx.x, thread = threadIdx.x;
#define VISIT(...) out[0] = x = mix(x + __LINE__)
#define BARRIER __syncthreads()
KERNELS
#undef KERNEL
#undef BEGIN
#undef VISIT
#undef BARRIER
} // namespace device

namespace host {
// Lanes run a line together if they are of one wave, and in the same round of each loop around it.
std::map<int, std::map<std::vector<unsigned>, int>> lanes;
unsigned wave;
#define KERNEL(name) void name(unsigned block, unsigned thread, unsigned given)
#define BEGIN
#define VISIT(...) x = mix(x + __LINE__), ++lanes[__LINE__][{wave, __VA_ARGS__}]
#define BARRIER
#line FIRST_LINE
KERNELS
#line 100000
} // namespace host

#define RUN(name, blocks, threads, given)                     \
  device::name<<<blocks, threads>>>(out, given);              \
  for (unsigned id = 0; id < blocks * threads; ++id) {        \
    host::wave += id % threads % size == 0;                   \
    host::name(id / threads, id % threads, given);            \
  }

int main() {
  unsigned *out = (unsigned *)zeroed();
  const int size = wave_size();
LAUNCHES
  finish();
  for (const auto &line : host::lanes) {
    Count lanes = 0, full = 0;
    for (const auto &visit : line.second)
      lanes += visit.second, full += visit.second == size;
    printf("expect kernels.cu:%d %llu %zu %llu\n", line.first, lanes, line.second.size(), full);
  }
}
