/* What marks call in C, where they tell the compiler nothing of themselves. */
static __inline__ __attribute__((always_inline)) void __lanecount_count(int site);
static __inline__ __attribute__((always_inline, unused)) int __lanecount_test(int mark, int value) {
  __lanecount_count(mark + 1 + value);
  return value;
}
