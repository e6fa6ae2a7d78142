// Three launches around a reset, and one that fails.
#include <hip/hip_runtime.h>

template <int Rounds> __global__ void spin(volatile int *out) {
  for (int i = 0; i < Rounds; i++) *out = i;
}

int main() {
  int *out;
  hipStream_t stream;
  if (hipMalloc(&out, sizeof *out) || hipStreamCreate(&stream)) return 1;
  spin<100><<<1, 64>>>(out);
  spin<100><<<1, 64, 0, stream>>>(out);
  spin<100><<<1, 99999>>>(out);
  if (hipGetLastError() == hipSuccess) return 2;
  if (hipDeviceSynchronize() || hipDeviceReset() || hipMalloc(&out, sizeof *out)) return 3;
  spin<10000><<<1, 64>>>(out);
  return hipDeviceSynchronize();
}
