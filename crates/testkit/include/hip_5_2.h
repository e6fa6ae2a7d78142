// Debian 12 ships HIP 5.2, whose headers rely on things that newer clangs no longer provide.
#pragma once
#pragma clang system_header

#if defined(__HIP__) && !defined(__AMDGCN_WAVEFRONT_SIZE)
#if defined(__HIP_DEVICE_COMPILE__) && !defined(__GFX8__) && !defined(__GFX9__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#endif

#ifdef __HIP__
#define LANECOUNT_OCML(name) extern "C" __attribute__((const, device)) double __ocml_##name##_f64(double)
LANECOUNT_OCML(rint);
LANECOUNT_OCML(floor);
LANECOUNT_OCML(ceil);
#undef LANECOUNT_OCML

// The strongest fence serves for every scope and order that the headers ask for.
extern "C" inline __attribute__((device)) void __atomic_work_item_fence(
    unsigned /*spaces*/, unsigned /*order*/, unsigned /*scope*/) {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
}
#endif
