// Included into the host's half of a unit. The compiler then registers the unit's descriptor as it
// does any device variable, and the runtime finds the entries between the section's bounds.
# 1 "<lanecount>" 3

struct __lanecount_entry {
  const void *shadow;
  const char *manifest;
  decltype(sizeof 0) length;
};

#ifndef LANECOUNT_DESCRIPTOR
#define LANECOUNT_DESCRIPTOR(name) \
  extern "C" {                     \
  __attribute__((device, visibility("hidden"))) unsigned long long name[5]; \
  }
#endif

#ifdef _WIN32
// Microsoft's linker may put zeros between the objects' parts, so the section holds only pointers.
#define LANECOUNT_ENTRY(name, shadow, manifest)                            \
  static __lanecount_entry name = {shadow, manifest, sizeof manifest - 1}; \
  __attribute__((used, section(".lcunit$M"))) static __lanecount_entry *name##_listed = &name;
#else
#define LANECOUNT_ENTRY(name, shadow, manifest)                                \
  __attribute__((used, retain, aligned(8), section("lanecount_host_units")))  \
  static __lanecount_entry name = {shadow, manifest, sizeof manifest - 1};
#endif

// Clang 23 registers the symbols of its own lowering, which our device code does not define. These
// take its calls, so that no collector asks HIP for them.
#if defined(__HIP__) && !defined(_WIN32)
#define LANECOUNT_IGNORE(kind)                                                                   \
  static void __lanecount_##kind(void *) __asm__("__llvm_profile_offload_register_" #kind);      \
  __attribute__((used, no_profile_instrument_function)) static void __lanecount_##kind(void *) {}
LANECOUNT_IGNORE(shadow_variable)
LANECOUNT_IGNORE(section_shadow_variable)
#endif
