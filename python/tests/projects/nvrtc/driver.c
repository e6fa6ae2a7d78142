// Stands in for libcuda: runs nothing, and writes the image that it is to load to `loaded.ptx`.
// With REFUSE set, it refuses one that has counters.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int load(void** handle, const char* image) {
  if (getenv("REFUSE") && strstr(image, "__lanecount")) return 218;
  FILE* file = fopen("loaded.ptx", "w");
  *handle = file;
  return fputs(image, file) < 0 || fclose(file);
}

int cuModuleLoadData(void** module, const char* image) { return load(module, image); }
int cuLibraryLoadData(void** library, const char* image) { return load(library, image); }

int cuGetProcAddress_v2(const char* name, void** function) {
  *function = load;
  return strcmp(name, "cuModuleLoadData");
}

// NVRTC asks for this, to use the driver's cache.
int cuGetExportTable(void) { return 500; }

#define SUCCEEDS(name) \
  int name(void) { return 0; }
SUCCEEDS(cuInit)
SUCCEEDS(cuDevicePrimaryCtxRetain)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuModuleLoad)
SUCCEEDS(cuModuleGetFunction)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuLibraryGetKernel)
SUCCEEDS(cuLibraryUnload)
SUCCEEDS(cuMemAlloc_v2)
SUCCEEDS(cuLaunchKernel)
SUCCEEDS(cuMemcpyDtoH_v2)
