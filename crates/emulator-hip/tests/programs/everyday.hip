// What ordinary programs take from HIP's headers and from the device's C library.
#include "check.h"

// HIP 5.2 expects these from the compiler, which no longer has them.
#define __llvm_amdgcn_rcp_f16(x) (_Float16(1) / (x))
#define __llvm_amdgcn_rcp_2f16(x) (_Float16(1) / _Float16_2(x))
#include <hip/hip_fp16.h>

#include <cmath>

constexpr int LANES = 70;

template <typename F> __global__ void apply(double *out) { out[threadIdx.x] = F()(threadIdx.x); }

// Compares a function of the lane on the device with another on the host.
#define AGREE(tolerance, on_device, on_host) \
  agree(#on_device, tolerance, [] __device__(int i) { return double(on_device); }, \
        [](int i) { return double(on_host); })

template <typename F> void agree(const char *name, double tolerance, F, double (*expected)(int)) {
  OnDevice<double> out(LANES);
  apply<F><<<1, LANES>>>(out.data);
  for (int i = 0; double actual : out.read()) {
    const double wanted = expected(i++);
    expect(std::fabs(actual - wanted) <= tolerance * (1 + std::fabs(wanted)), name, "lane", i - 1);
  }
}

__host__ __device__ int choose(int i) {
  const int table[] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5};
  switch (i % 9) {
  case 0: return 17;
  case 1: return -4;
  case 2: return i * i;
  case 3: return table[i % 11];
  case 4: return "letters"[i % 7];
  case 5: return 1000 / i;
  case 7: return 99;
  default: return 0;
  }
}

__host__ __device__ int on_the_heap(int i) {
  int *numbers = new int[i + 1];
  for (int k = 0; k <= i; k++)
    static_cast<volatile int *>(numbers)[k] = k * k;
  int middle;
  memcpy(&middle, numbers + i / 2, sizeof middle);
  delete[] numbers;
  return middle;
}

__device__ __noinline__ int add_five(int *where) { return atomicAdd(where, 5); }

__device__ int atomic_on_own_variable(int i) {
  const int old = add_five(&i);
  return old + i;
}

__device__ double pair_sum(double value) { return value + __shfl_xor(value, 1, 2); }

int main() {
  AGREE(0, choose(i), choose(i));
  AGREE(0, on_the_heap(i), on_the_heap(i));
  AGREE(0, atomic_on_own_variable(i), 2 * i + 5);
  AGREE(0, pair_sum(i + 0.25), (i | 1) * 2 - 0.5);
  AGREE(0, __syncthreads_count(i % 3 == 0) + 100 * __syncthreads_or(i == 69), 124);
  AGREE(0, __any(i == 5) + 2 * __all(i >= 0), i < wave_size() ? 3 : 2);
  AGREE(0, __popc(i) + __ffs(i) + __clz(i + 1), __builtin_popcount(i) + __builtin_ffs(i) + __builtin_clz(i + 1));
  AGREE(0, __umulhi(i << 24, 1 << 10) + __mul24(i, -3) + __byte_perm(i, 0, 0x4404), 257 * i);
  AGREE(0, __float2int_rn(i * 0.5f) + __saturatef(i * 0.25f), std::rint(i * 0.5) + std::fmin(i * 0.25, 1));
  AGREE(1e-5, __expf(i * 0.1f) + __sinf(i) + __fdividef(i, 3), std::exp(i * 0.1) + std::sin(i) + i / 3.0);
  AGREE(1e-5, rsqrtf(i + 1) + log1pf(i) + sinhf(i * 0.1f), 1 / std::sqrt(i + 1) + std::log1p(i) + std::sinh(i * 0.1));
  AGREE(1e-5, lgammaf(i + 0.5f) + erfcf(i * 0.1f) + cospif(i), std::lgamma(i + 0.5) + std::erfc(i * 0.1) + 1 - i % 2 * 2);
  AGREE(1e-13, tgamma(i * 0.1 + 1) + asinh(i + 0.0) + j0(i + 0.0), std::tgamma(i * 0.1 + 1) + std::asinh(i) + j0(i));
  AGREE(2e-3, __half2float(hsqrt(__int2half_rn(i)) + hexp(__float2half(i / 64.0f))), std::sqrt(i) + std::exp(i / 64.0));
  AGREE(0, __high2float(__hfma2(__floats2half2_rn(1, i), __floats2half2_rn(2, 3), __float2half2_rn(4))), 3 * i + 4);
  return verdict();
}
