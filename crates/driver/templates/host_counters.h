
# 1 "<lanecount>" 3
/* The counters of a unit's host code, as C or C++ that needs no preprocessing. Each thread adds to
   a block of its own, so counts are exact with no atomic operation. The runtime sums the blocks. */
struct __lanecount_block {
  struct __lanecount_block *next;
  void *thread;
  struct { unsigned long long value; } counts[${sites}];
};
static struct __lanecount_block __lanecount_first;
static __thread struct __lanecount_block *__lanecount_own;

/* Its length and the manifest, which lanecount writes anew once it knows what has been compiled. */
static const char __lanecount_manifest[${room}] = "${manifest}";

/* The linker routes `_Exit` through the runtime, so naming it brings the runtime in. */
extern void __lanecount_exit(int) __asm__("_Exit");
static struct {
  const char *manifest;
  struct __lanecount_block *first;
  unsigned long sites;
  void (*exit)(int);
} __lanecount_counters __attribute__((used, retain, aligned(8), section("lanecount_host_counters"))) = {
    __lanecount_manifest, &__lanecount_first, ${sites}, __lanecount_exit};

extern struct __lanecount_block *__lanecount_attach(void *unit, void *own) __asm__("__lanecount_attach")
    __attribute__((weak, visibility("hidden"), nothrow));

/* Like the address of errno, its result never changes within a thread. So one call serves a whole
   function, and the compiler keeps the program's values in registers across it. */
static __attribute__((const, noinline, nothrow, unused)) struct __lanecount_block *__lanecount_own_block(void) {
  if (__builtin_expect(!!__lanecount_own, 1)) return __lanecount_own;
  return __lanecount_attach ? __lanecount_attach(&__lanecount_counters, &__lanecount_own) : &__lanecount_first;
}

${following}

static __inline__ __attribute__((always_inline, unused)) void __lanecount_count(int site) {
  ++__lanecount_own_block()->counts[site].value;
  __lanecount_follow(site);
}
