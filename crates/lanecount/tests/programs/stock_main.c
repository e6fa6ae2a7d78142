// Launches the units of stock.hip that are linked in, or runs one as a module.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define REGISTER(what) __llvm_profile_offload_register_##what

int hipMalloc(int **, size_t);
int hipModuleGetFunction(void **, void *, const char *);
int hipModuleLaunchKernel(void *, int, int, int, int, int, int, int, void *, void **, void **);
void REGISTER(dynamic_module)(int, void **, const void *);
void __llvm_profile_offload_unregister_dynamic_module(void *);
__attribute__((weak)) void launch_a(int *), launch_b(int *), launch_c(int *), launch_d(int *),
    launch_e(int *);

// Loads and unloads past the linker's hooks.
static void run_module(const char *path, int *out) {
  int (*load)(void **, const void *) = dlsym(RTLD_DEFAULT, "hipModuleLoadData");
  int (*unload)(void *) = dlsym(RTLD_DEFAULT, "hipModuleUnload");
  static char image[1 << 20];
  void *module, *kernel, *arguments[] = {&out};
  if (!fread(image, 1, sizeof image, fopen(path, "rb")))
    exit(2);
  REGISTER(dynamic_module)(1, NULL, NULL);
  REGISTER(dynamic_module)(load(&module, image), &module, image);
  if (hipModuleGetFunction(&kernel, module, "kernel_module") ||
      hipModuleLaunchKernel(kernel, 3, 1, 1, 64, 1, 1, 0, NULL, arguments, NULL))
    exit(2);
  __llvm_profile_offload_unregister_dynamic_module(module);
  unload(module);
}

int main(int count, char **arguments) {
  int *out;
  void (*launches[])(int *) = {launch_a, launch_b, launch_c, launch_d, launch_e};
  if (hipMalloc(&out, 64 * sizeof *out))
    return 2;
  for (int unit = 0; unit < 5; ++unit)
    if (launches[unit])
      launches[unit](out);
  if (count > 1)
    run_module(arguments[1], out);
}

#ifdef STARVE
// Linked with `--wrap` for clang's two calls. Fails the allocation in them that $FAIL numbers, and
// adds the version word's handle, as for Windows.
void *__libc_malloc(size_t), *__libc_realloc(void *, size_t);
void __hipRegisterVar(void *, void *, const char *, const char *, int, size_t, int, int);
void __real___llvm_profile_offload_register_shadow_variable(void *);
void __real___llvm_profile_offload_register_section_shadow_variable(void *);
void REGISTER(version_shadow_variable)(void *);

static int is_registering, allocations;
static void *last_image;

static int fails(void) { return is_registering && ++allocations == atoi(getenv("FAIL")); }
void *malloc(size_t size) { return fails() ? NULL : __libc_malloc(size); }
void *realloc(void *old, size_t size) { return fails() ? NULL : __libc_realloc(old, size); }

static void starved(void (*call)(void *), void *handle) {
  is_registering = 1;
  call(handle);
  is_registering = 0;
}

void *__hipRegisterFatBinary(void *wrapper) {
  void *(*next)(void *) = dlsym(RTLD_NEXT, "__hipRegisterFatBinary");
  return last_image = next(wrapper);
}

void __wrap___llvm_profile_offload_register_shadow_variable(void *table) {
  const char *name = "__llvm_profile_raw_version";
  void *version = malloc(8);
  const int before = allocations, failing = atoi(getenv("FAIL"));
  starved(__real___llvm_profile_offload_register_shadow_variable, table);
  // No handle, which would spoil any table that it were taken for.
  if (before < failing && failing <= allocations) {
    __real___llvm_profile_offload_register_section_shadow_variable((void *)24);
    puts("no table");
  }
  __hipRegisterVar(last_image, version, name, name, 0, 8, 0, 0);
  starved(REGISTER(version_shadow_variable), version);
}

void __wrap___llvm_profile_offload_register_section_shadow_variable(void *handle) {
  starved(__real___llvm_profile_offload_register_section_shadow_variable, handle);
}

__attribute__((constructor(101))) static void before_any_table(void) {
  __wrap___llvm_profile_offload_register_section_shadow_variable((void *)8);
  starved(REGISTER(version_shadow_variable), (void *)16);
}

__attribute__((destructor)) static void tell(void) { printf("%d\n", allocations); }
#endif
