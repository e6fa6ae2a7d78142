// One unit, without headers. UNIT ends its functions' names. The counts are those of one launch.

#pragma clang diagnostic ignored "-Wignored-attributes"

#define JOIN(a, b) a##b
#define IN_UNIT(name, unit) JOIN(name, unit)
#define NAME(name) IN_UNIT(name, UNIT)

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x = 1) : x(x), y(1), z(1) {}
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, __SIZE_TYPE__, void *);
extern "C" int __hipPushCallConfiguration(dim3, dim3, __SIZE_TYPE__ = 0, void * = nullptr);

static __attribute__((device, noinline)) void helper(volatile int *out, int lane) {
  if (lane % 4 == 0)
    out[lane] = 1;  // lanes=12
  out[0] = 5;  // lanes=48
}

extern "C" __attribute__((global)) void NAME(kernel_)(volatile int *out) {
  const int lane = __builtin_amdgcn_workitem_id_x();
  out[lane] = lane;  // lanes=192
  if (lane < 16)
    helper(out, lane);  // lanes=48
}

extern "C" __declspec(dllexport) void NAME(launch_)(int *out) {
  NAME(kernel_)<<<3, 64>>>(out);  // host=1
}
