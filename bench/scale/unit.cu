// One of many units: KERNELS kernels of BRANCHES branches each, under names that hold UNIT.
#ifdef __HIP__
#include <hip/hip_runtime_api.h>
#endif

#define PASTE(a, b) a##b
#define NAMED(a, b) PASTE(a, b)

namespace NAMED(unit_, UNIT) {
#include "kernels.inc"
}

extern "C" void NAMED(launch_, UNIT)(int *data) { NAMED(unit_, UNIT)::launch(data); }
