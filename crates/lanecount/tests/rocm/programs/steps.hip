// Takes a code object, then a letter for each step. Without HIP it builds as C++.
#include "loader.h"

#include <dlfcn.h>

extern "C" int lanecount_dump() __attribute__((weak));
extern "C" int lanecount_reset() __attribute__((weak));

#ifdef __HIP__
#include <hip/hip_runtime.h>

__global__ void own(int *out) {
  if (out) *out = 1;  // each=7
}
#endif

// Those of a library that was not linked through lanecount.
template <typename... T> void unseen(const char *name, T... arguments) {
  reinterpret_cast<void (*)(T...)>(dlsym(dlopen("./libunseen.so", RTLD_NOW), name))(arguments...);
}

int main(int, char **argv) {
  hsa_executable_t executable = {};
  for (const char *step = argv[2]; *step; step++) {
    switch (*step) {
    case 'i': MUST(hsa_init()); break;
    case 's': MUST(hsa_shut_down()); break;
    case 'l': executable = load(argv[1]); break;
    case 'r': run(executable); break;
    case 'u': MUST(hsa_executable_destroy(executable)); break;
    case 'L': unseen("unseen_load", argv[1], &executable); break;
    case 'U': unseen("unseen_unload", executable); break;
    case 'S': unseen("unseen_shut_down"); break;
    case 'd': lanecount_dump(); break;
    case 'z': lanecount_reset(); break;
#ifdef __HIP__
    case 'h': own<<<1, 7>>>(nullptr); break;
    case 'm': {
      hipModule_t module;
      hipFunction_t mark;
      if (hipModuleLoad(&module, argv[1]) || hipModuleGetFunction(&mark, module, "mark") ||
          hipModuleLaunchKernel(mark, 2, 1, 1, 50, 1, 1, 0, nullptr, nullptr, nullptr))
        return 1;
    }
#endif
    }
  }
}
