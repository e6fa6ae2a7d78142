// What marks call. It goes into preprocessed text, so it has no macros, and it must be C++11.
namespace __lanecount {
// Each side defines these three. `Form` is 0 for a condition that varies, 1 for one that is always
// false, 2 for one that is always true, and 3 for an operand that is no condition.
template <int Mark, int Form> INLINE int reach();
template <int Mark, int Form> INLINE int remark();
template <int Mark> INLINE int decide(bool);

template <int Mark, int Form> INLINE constexpr int count() {
  return __builtin_is_constant_evaluated() ? 0 : reach<Mark, Form>();
}
template <int Mark, int Form> INLINE constexpr int note() {
  return __builtin_is_constant_evaluated() ? 0 : remark<Mark, Form>();
}
template <int Mark, int Form> INLINE constexpr bool test(bool value) {
  return (void)(__builtin_is_constant_evaluated() ? 0 : Form ? reach<Mark, Form>() : decide<Mark>(value)), value;
}

template <bool, class T> struct only_if {};
template <class T> struct only_if<true, T> { typedef T type; };
template <class T> struct bare { typedef T type; };
template <class T> struct bare<T &> { typedef T type; };
template <class T> ANYWHERE T &&some();
struct anything { template <class T> ANYWHERE operator T() const; };

template <class T> struct is_scalar {
  static const bool value = !__is_class(typename bare<T>::type) && !__is_union(typename bare<T>::type);
};

// Each says yes by the size of its result.
template <class T> ANYWHERE char (&converts(decltype(static_cast<bool>(some<T>())) *))[2];
template <class T> ANYWHERE char converts(...);
 ANYWHERE void take(bool);
template <class T> ANYWHERE char (&converts_unasked(decltype(take(some<T>())) *))[2];
template <class T> ANYWHERE char converts_unasked(...);
template <class T, class U> ANYWHERE char (&has_and(decltype((void)operator&&(some<T>(), some<U>())) *))[2];
template <class T, class U> ANYWHERE char (&has_and(decltype((void)some<T>().operator&&(some<U>())) *, ...))[2];
template <class T, class U> ANYWHERE char has_and(...);
template <class T, class U> ANYWHERE char (&has_or(decltype((void)operator||(some<T>(), some<U>())) *))[2];
template <class T, class U> ANYWHERE char (&has_or(decltype((void)some<T>().operator||(some<U>())) *, ...))[2];
template <class T, class U> ANYWHERE char has_or(...);
template <class T, class U> struct overloads {
  static const bool value = sizeof has_and<T, U>(0) + sizeof has_or<T, U>(0) > 2;
};

// A smart pointer and its like: a class that asks to be converted, and has no such operators.
template <class T, bool = !is_scalar<T>::value && sizeof converts<T>(0) == 2 && sizeof converts_unasked<T>(0) == 1>
struct is_handle { static const bool value = false; };
template <class T> struct is_handle<T, true> {
  static const bool value = !overloads<T, T>::value && !overloads<T, bool>::value && !overloads<T, anything>::value;
};

// A scalar goes by value, so that a constant needs neither a definition nor a capture.
template <int Mark, int Form, class T> INLINE constexpr typename only_if<is_scalar<T>::value, T>::type operand(T value) {
  return (void)test<Mark, Form>(static_cast<bool>(value)), value;
}
template <int Mark, int Form, class T> INLINE constexpr typename only_if<is_handle<T>::value, bool>::type operand(T &&value) {
  return test<Mark, Form>(static_cast<bool>(static_cast<T &&>(value)));
}
template <int Mark, int Form, class T>
INLINE constexpr typename only_if<!is_scalar<T>::value && !is_handle<T>::value, T &&>::type operand(T &&value) {
  return (void)count<Mark, 3>(), static_cast<T &&>(value);
}

// For asking whether a condition is constant. No call of these is ever run.
 ANYWHERE bool unknown();
template <class T> INLINE constexpr typename only_if<is_scalar<T>::value, bool>::type truth(T value) {
  return static_cast<bool>(value);
}
template <class T> INLINE constexpr typename only_if<!is_scalar<T>::value && sizeof converts<T>(0) == 2, bool>::type truth(T &&value) {
  return static_cast<bool>(static_cast<T &&>(value));
}
template <class T> ANYWHERE typename only_if<!is_scalar<T>::value && sizeof converts<T>(0) == 1, bool>::type truth(T &&);
}
