// A comment in volatile assembly may be copied, but runs exactly as often as the source says.
namespace __lanecount {
template <int Mark, int Form> INLINE int reach() {
  asm volatile("// lanecount %0 %1" ::"n"(Mark), "n"(Form));
  return 0;
}
template <int Mark, int Form> INLINE int remark() { return reach<Mark, Form>(); }
template <int Mark> INLINE int decide(bool value) {
  asm volatile("// lanecount %0 0 %1" ::"n"(Mark), "r"(static_cast<int>(value)));
  return 0;
}
}
