// Goes before `host_unit.h` for a unit of OpenMP. The offload runtime then maps the descriptor as it
// does any `declare target` variable, and a constructor tells our runtime of it.
#define LANECOUNT_DESCRIPTOR(name)                                                   \
  extern "C" {                                                                       \
  _Pragma("omp declare target")                                                      \
  __attribute__((visibility("protected"))) unsigned long long name[5];               \
  _Pragma("omp end declare target")                                                  \
  __attribute__((weak, visibility("hidden")))                                        \
  void __lanecount_registered_openmp_unit(const void *call);                         \
  }                                                                                  \
  __attribute__((constructor(102))) static void __lanecount_register() {             \
    const void *call[10] = {0, 0, 0, name, #name};                                   \
    if (__lanecount_registered_openmp_unit) __lanecount_registered_openmp_unit(call); \
  }
