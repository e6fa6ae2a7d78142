
// What the marks of host code do. Each leaves its number in a section that no program takes in.
namespace __lanecount {
template <int Mark, int Form> static inline __attribute__((always_inline)) int remark() {
  __asm__ __volatile__ __inline__(".pushsection .lanecount.marks, \"e\"; .long %c0, %c1; .popsection" ::"i"(Mark), "i"(Form));
  return 0;
}
template <int Mark, int Form> static inline __attribute__((always_inline)) int reach() {
  return __lanecount_count(Mark + Form % 3), remark<Mark, Form>();
}
template <int Mark> static inline __attribute__((always_inline)) int decide(bool value) {
  if (value) __lanecount_count(Mark + 2); else __lanecount_count(Mark + 1);
  return remark<Mark, 0>();
}
}
