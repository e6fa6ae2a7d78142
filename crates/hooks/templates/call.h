#define _GNU_SOURCE
#include <stddef.h>
#include <stdint.h>

typedef struct { unsigned x, y, z; } dim3;
static inline uintptr_t size_of(dim3 it) { return (uintptr_t)it.x * it.y * it.z; }

// `Call` of src/lib.rs.
struct call {
  uintptr_t kernel, stream, image, shadow, name, device, handle, out, grid, block, result, is_hip;
};
typedef void handler(const struct call *);

static inline void __lanecount_nothing(const struct call *call) {}

// GNU ld also routes the calls of the shared libraries that a program is linked with, and then
// refuses a wrapper that is hidden.
#define WRAPPER __attribute__((visibility("protected")))
#define HIDDEN __attribute__((visibility("hidden")))
// For what is there only if something else has brought the runtime into the link.
#define OPTIONAL __attribute__((weak, visibility("hidden")))
