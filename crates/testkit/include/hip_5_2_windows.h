// Debian's HIP headers assert that `long` has 64 bits, in overloads that Windows has no use for.
#pragma once
#pragma clang system_header

// Not under -nogpuinc.
#ifdef __CLANG_HIP_RUNTIME_WRAPPER_H__
#define static_assert(...)
#include <hip/hip_runtime.h>
#undef static_assert
#endif
