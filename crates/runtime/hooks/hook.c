// One function of list.txt, as `ld --wrap` calls it. Each is an archive member of its own, so that
// a program refers only to the vendor's functions that it used already.
//
// These functions take nothing but integers, pointers and `dim3`s, which travel as words. Passing
// on twelve words therefore serves every signature.

#include <stdint.h>

#define WORDS a, b, c, d, e, f, g, h, i, j, k, l
#define PARAMETERS                                                              \
  uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, \
  uintptr_t g, uintptr_t h, uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l

#if IS_OPTIONAL
// LLVM's own runtime is there only if the host's code is instrumented.
__attribute__((weak))
#endif
uintptr_t REAL(PARAMETERS);

__attribute__((visibility("hidden"))) uintptr_t WRAP(PARAMETERS) {
  uintptr_t arguments[] = {WORDS, 0};
#ifdef BEFORE
  void BEFORE(int is_hip, const uintptr_t *arguments);
  BEFORE(IS_HIP, arguments);
#endif
  const uintptr_t result = arguments[12] = IS_OPTIONAL && !REAL ? 0 : REAL(WORDS);
#ifdef AFTER
  void AFTER(int is_hip, const uintptr_t *arguments);
  if (HAS_NO_STATUS || (int)result == 0) AFTER(IS_HIP, arguments);
#endif
  return result;
}
