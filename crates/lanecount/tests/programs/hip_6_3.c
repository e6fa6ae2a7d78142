// Preloaded before the emulator. HIP 6.3 takes an address for the host's unless it has given it out
// or the copy's other end is on the device too, and the CPU then faults.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stddef.h>

#define NEXT(name) ((int (*)())dlsym(RTLD_NEXT, name))

static struct { char *start, *end; } known[256];
static int count;

int hipRuntimeGetVersion(int *version) { return *version = 60342134, 0; }

int hipMalloc(char **memory, size_t size) {
  const int status = NEXT("hipMalloc")(memory, size);
  known[count].start = *memory, known[count++].end = *memory + size;
  return status;
}

int hipMemcpy(char *to, char *from, size_t size, int kind) {
  const char *on_device = kind == 1 ? to : kind == 2 ? from : NULL;
  int is_known = !on_device;
  for (int at = 0; at < count; ++at)
    is_known |= known[at].start <= on_device && on_device < known[at].end;
  if (!is_known)
    raise(SIGSEGV);
  return NEXT("hipMemcpy")(to, from, size, kind);
}
