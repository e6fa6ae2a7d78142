// Included into the host's half of a unit. The compiler then registers the unit's descriptor as it
// does any device variable, and the runtime finds the entries between the section's bounds.
#pragma GCC system_header
#line 1 "<lanecount>"

struct __lanecount_entry {
  const void *shadow;
  const char *manifest;
  unsigned long length;
};

#ifndef LANECOUNT_DESCRIPTOR
#define LANECOUNT_DESCRIPTOR(name) \
  extern "C" {                     \
  __attribute__((device, visibility("hidden"))) unsigned long long name[5]; \
  }
#endif

#define LANECOUNT_ENTRY(name, shadow, manifest)                                \
  __attribute__((used, retain, aligned(8), section("lanecount_host_units")))  \
  static __lanecount_entry name = {shadow, manifest, sizeof manifest - 1};

