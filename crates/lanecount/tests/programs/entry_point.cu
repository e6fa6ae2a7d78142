// Calls LLVM's device runtime by hand, with one full wave and three lanes of another.
#include "gpu.h"

extern "C" __device__ void __llvm_profile_instrument_gpu(Count *counter, Count *uniform, Count step);

__global__ void add_five(Count *sums) {
  __llvm_profile_instrument_gpu(sums, sums + 1, 5); // [by_hand]
}

int main() {
  const Count size = wave_size();
  Count *on_device = (Count *)zeroed(), sums[2];
  add_five<<<1, size + 3>>>(on_device);
  finish();
  CHECK(GPU(Memcpy)(sums, on_device, sizeof sums, GPU(MemcpyDeviceToHost)));
  expect_lanes("by_hand", size + 3);
  return sums[0] != 5 * (size + 3) || sums[1] != 5 * size;
}
