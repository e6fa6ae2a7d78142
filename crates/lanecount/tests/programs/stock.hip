// One unit, without headers, for clang's own instrumentation. UNIT ends its functions' names.

#define DEVICE extern "C" __attribute__((device))
#define JOIN(a, b) a##b
#define IN_UNIT(name, unit) JOIN(name, unit)
#define NAME(name) IN_UNIT(name, UNIT)

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x = 1) : x(x), y(1), z(1) {}
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, __SIZE_TYPE__, void *);
extern "C" int __hipPushCallConfiguration(dim3, dim3, __SIZE_TYPE__ = 0, void * = nullptr);

#ifdef NO_HELPER
#define helper(lane) lane
#else
#define helper NAME(helper_)
DEVICE __attribute__((noinline)) int helper(int lane) {
  if (lane % 4 == 0)
    return 1;
  return lane;
}
#endif

extern "C" __attribute__((global)) void NAME(kernel_)(int *out) {
  const int lane = __builtin_amdgcn_workitem_id_x();
  if (lane < 16)
    out[lane] = helper(lane);
}

extern "C" void NAME(launch_)(int *out) { NAME(kernel_)<<<3, 64>>>(out); }

// Stands in for the device runtime that a vendor's clang comes with.
#if defined(OWN_RUNTIME) && defined(__HIP_DEVICE_COMPILE__)
#define RUNTIME DEVICE __attribute__((used, no_profile_instrument_function))
typedef unsigned long long Count;

RUNTIME int __llvm_profile_sampling_gpu(unsigned bits) {
  return __builtin_amdgcn_workgroup_id_x() % (1u << bits) == 0;
}

RUNTIME void __llvm_profile_instrument_gpu(Count *counter, Count *uniform, Count step) {
  const bool is_full = __builtin_amdgcn_ballot_w64(true) == ~0ull;
  __atomic_fetch_add(counter, step, __ATOMIC_RELAXED);
  __atomic_fetch_add(uniform, is_full ? step : 0, __ATOMIC_RELAXED);
}

#define DECLARE(section) DEVICE char __start___llvm_prf_##section[], __stop___llvm_prf_##section[];
#define BOUNDS(section) __start___llvm_prf_##section, __stop___llvm_prf_##section
DECLARE(names) DECLARE(cnts) DECLARE(data) DECLARE(ucnts)
extern "C" {
__attribute__((device, used)) Count __llvm_profile_raw_version = 11;
__attribute__((device, used)) void *__llvm_profile_sections[] = {
    BOUNDS(names), BOUNDS(cnts), BOUNDS(data), BOUNDS(ucnts), &__llvm_profile_raw_version};
}
#endif
