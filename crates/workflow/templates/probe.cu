// Builds as C++, CUDA and HIP. A comment gives the lanes that run its line.
#ifdef __HIP__
// What clang's launch code needs, so that the emulator is all of HIP that has to be there.
#define __global__ __attribute__((global))
struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x) : x(x), y(1), z(1) {}
};
extern "C" {
int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = 0);
}
#endif

#ifdef __global__
extern "C" __global__ void probe() {}  // device=96

int main() { probe<<<2, 48>>>(); }
#else
extern "C" void probe() {}  // host=96

int main() {
  for (int i = 0; i < 96; i++)
    probe();
}
#endif
