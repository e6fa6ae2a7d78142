#include "clamp.h"

// What a launch needs, without HIP's headers, which compile slowly.
struct dim3 {
  unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = 0);

__attribute__((host, device)) int side() {
#ifdef __HIP_DEVICE_COMPILE__
  return 1; // device 70
#else
  return 0; // host 1
#endif
}

template <class T> __attribute__((device)) int size_class(T value) {
  if (value > 1)
    return 1; // device 70
  return 0; // device 70
}

#define KERNEL(name) \
  __attribute__((global)) void name() { clamp(side() + size_class(2) + size_class(0.5f)); }

KERNEL(made)

int main() {
  made<<<dim3{1, 1, 1}, dim3{70, 1, 1}>>>();
  return side();
}
