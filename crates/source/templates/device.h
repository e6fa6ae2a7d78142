// A mark reads a volatile variable of its own, whose name tells which it is. The read may be
// copied, but runs exactly as often as the source says. Unlike assembly, it is known to leave the
// program's memory alone, so loads and stores still move out of loops.
namespace __lanecount {
template <int Mark, int Form> INLINE int reach() {
  static volatile char __lanecount_here;
  return (void)+__lanecount_here, 0;
}
template <int Mark, int Form> INLINE int remark() { return reach<Mark, Form>(); }
template <int Mark> INLINE int decide(bool value) {
  static volatile char __lanecount_no, __lanecount_yes;
  return (void)+*(value ? &__lanecount_yes : &__lanecount_no), 0;
}
}
