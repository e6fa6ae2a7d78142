// Does what its arguments say, one step after another. It needs no headers.

#pragma clang diagnostic ignored "-Wbuiltin-requires-header"

typedef void Launch(int *);
typedef __SIZE_TYPE__ Size;

int hipMalloc(int **, Size), hipMemcpy(void *, void *, Size, int), hipDeviceReset(void);
int hipModuleLoad(void **, const char *), hipModuleLoadData(void **, const void *);
int hipModuleGetFunction(void **, void *, const char *), hipModuleUnload(void *);
int hipModuleLaunchKernel(void *, int, int, int, int, int, int, int, void *, void **, void **);
int printf(const char *, ...), strcmp(const char *, const char *), atoi(const char *), fflush(void *);
void *fopen(const char *, const char *), *memset(void *, int, Size);
Size fread(void *, Size, Size, void *);
char *getenv(const char *);
void *LoadLibraryA(const char *), *GetModuleHandleA(const char *), *GetProcAddress(void *, const char *);
int FreeLibrary(void *), TerminateProcess(void *, unsigned), VirtualProtect(void *, Size, unsigned, unsigned *);
void ExitProcess(unsigned);
__attribute__((weak)) int lanecount_dump(void), lanecount_reset(void), lanecount_label(const char *);

enum { STATUS = 7, NO_GPU = 3, FAILED = 2 };

#ifdef STARVE
// Fails the allocation that $FAIL numbers, among those of this program's own code before `main`.
extern void *(*__imp_HeapAlloc)(void *, unsigned, Size), *(*__imp_HeapReAlloc)(void *, unsigned, void *, Size);
static void *(*allocate)(void *, unsigned, Size), *(*reallocate)(void *, unsigned, void *, Size);
static int allocations, failing;

static void *starved(void *heap, unsigned flags, Size size) {
  return ++allocations == failing ? 0 : allocate(heap, flags, size);
}

static void *starved_again(void *heap, unsigned flags, void *old, Size size) {
  return ++allocations == failing ? 0 : reallocate(heap, flags, old, size);
}

static void *replace(void *import, void *function) {
  void *old = *(void **)import;
  VirtualProtect(import, sizeof old, /*PAGE_READWRITE*/ 4, &(unsigned){0});
  *(void **)import = function;
  return old;
}

__attribute__((constructor(101))) static void starve(void) {
  failing = atoi(getenv("FAIL"));
  allocate = replace(&__imp_HeapAlloc, starved);
  reallocate = replace(&__imp_HeapReAlloc, starved_again);
}
#endif

static int run_module(void *module, int *out) {
  void *kernel, *arguments[] = {&out};
  return hipModuleGetFunction(&kernel, module, "kernel_a") ||
         hipModuleLaunchKernel(kernel, 3, 1, 1, 64, 1, 1, 0, 0, arguments, 0);
}

int main(int count, char **words) {
  static char image[1 << 20];
  void *module, *code = GetModuleHandleA(0);
  int *out, last = 0, failed = 0;
#ifdef STARVE
  failing = 0;
  printf("%d allocations\n", allocations);
#endif
  if (hipMalloc(&out, 64 * sizeof *out))
    return printf("no GPU\n"), NO_GPU;

#define STEP(name) if (step && strcmp(step, name) == 0)
  while (*++words && !failed) {
    const char *step = *words;
    STEP("a") ((Launch *)GetProcAddress(code, "launch_a"))(out);
    STEP("b") ((Launch *)GetProcAddress(code, "launch_b"))(out);
    STEP("load") failed = !(code = LoadLibraryA(*++words));
    STEP("free") failed = !FreeLibrary(GetModuleHandleA(*++words)) || GetModuleHandleA(*words);
    STEP("module-file") failed = hipModuleLoad(&module, *++words) || run_module(module, out);
    STEP("module-data") {
      int (*load)(void **, const void *) = GetProcAddress(GetModuleHandleA("amdhip64"), "hipModuleLoadData");
      failed = !fread(image, 1, sizeof image, fopen(*++words, "rb")) || load(&module, image);
      memset(image, 0, sizeof image);
      failed = failed || run_module(module, out);
    }
    STEP("unload") failed = hipModuleUnload(module);
    STEP("reset-device") failed = hipDeviceReset() || hipMalloc(&out, 64 * sizeof *out);
    STEP("print") failed = hipMemcpy(&last, out + 63, sizeof last, 2) || printf("%d\n", last) < 0;
    STEP("dump") failed = lanecount_dump();
    STEP("reset") failed = lanecount_reset();
    STEP("label") failed = lanecount_label(*++words);
    STEP("exit-process") ExitProcess(STATUS);
    STEP("terminate") TerminateProcess((void *)-1, STATUS);
    STEP("status") return atoi(*++words);
  }
  return failed ? FAILED : STATUS;
}
