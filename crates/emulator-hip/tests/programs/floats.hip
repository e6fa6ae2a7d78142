// Floating-point arithmetic and the maths library, against the host's. Built with -ffp-contract=off.
#include "differential.h"

using std::acos, std::atan2, std::cbrt, std::erf, std::exp, std::fabs, std::fma, std::fmod;
using std::frexp, std::hypot, std::ldexp, std::log, std::pow, std::sin, std::tan, std::tanh;

#define EACH(name) __builtin_elementwise_##name

template <typename T> void exact() {
  SAME(T, T(T(T(a * b) - c) + T(0.5)));
  SAME(T, T(-EACH(abs)(a) * T(4)));
  SAME(T, T(a / b));
  SAME(T, EACH(sqrt)(a));
  SAME(T, T(T(EACH(floor)(a) + EACH(ceil)(b)) + T(EACH(trunc)(c) * EACH(rint)(a))));
  SAME(T, EACH(copysign)(EACH(round)(a), b));
  // Adding zero hides the sign of a zero, which minimum and maximum may choose.
  SAME(T, T(EACH(min)(EACH(min)(a, b), c) + T(0)));
  SAME(T, T(EACH(max)(EACH(min)(EACH(max)(a, T(0)), T(1)), b) + T(0)));
  SAME(T, (a < b) + 2 * !(a >= c) + 4 * (b == c) + 8 * (a != c) + 16 * __builtin_islessgreater(a, b));
  SAME(T, __builtin_isnan(a) + 2 * __builtin_isinf(b) + 4 * __builtin_isnormal(c));
  SAME(T, __builtin_isfpclass(a, 0x2a3) + 2 * __builtin_isfpclass(b, 0x0d8));
  SAME(T, a > b ? T(-c) : EACH(abs)(a));
  SAME(T, EACH(abs)(a) < T(30000) ? int16_t(a) + int(a) + int64_t(a) + u32(EACH(abs)(a)) : 0);
  SAME(T, double(a) + float(b) + double(half(float(c))));
  SAME(int64_t, double(T(int(a))) + double(T(u32(b))) + double(T(int16_t(c))) + double(T(u8(a >> 8))));
}

template <typename T> void library(double tolerance) {
  SAME(T, fma(a, -b, c));
  SAME(T, fabs(a) < T(9e18) ? int64_t(a) : 0);
  SAME(u64, T(a) - T(int64_t(b)));
  SAME(T, fmod(a, b));
  SAME(T, ldexp(a, fabs(b) < 9 ? int(b * 150) : 3));
  SAME(T, [](T value, int exponent = 0) {
    const T mantissa = frexp(value, &exponent);
    return __builtin_isfinite(value) ? mantissa + exponent : 0;
  }(a));
  NEAR(T, tolerance, sin(a));
  NEAR(T, tolerance, tan(a));
  NEAR(T, tolerance, exp(a));
  NEAR(T, tolerance, log(a));
  NEAR(T, tolerance, pow(a, b));
  NEAR(T, tolerance, atan2(a, b));
  NEAR(T, tolerance, acos(a));
  NEAR(T, tolerance, tanh(a));
  NEAR(T, tolerance, cbrt(a));
  NEAR(T, tolerance, hypot(a, b));
  NEAR(T, tolerance, erf(a));
}

template <typename T> void packed() {
  using V = Vector<T, 2>;
  SAME(V, a * b.yx);
  SAME(V, a.yy - c);
  SAME(V, V{a.y, b.x} + T(1));
  SAME(V, V{T(-a.x), c.y} * V{2, 7});
  SAME(V, EACH(max)(a, EACH(min)(b.yx, c)) + T(0));
  SAME(V, V{T(a.x / b.y), EACH(floor)(c.y)});
  SAME(V, __builtin_fmaf(a.x, -float(b.y), __builtin_fabsf(c.y)));
  SAME(V, V{T(__builtin_fmaf(a.x, b.y, 0.3f)), T(__builtin_fmaf(a.y, 1.7f, c.x))});
}

int main() {
  exact<half>();
  exact<float>();
  exact<double>();
  library<float>(1e-6);
  library<double>(2e-15);
  packed<half>();
  packed<float>();
  using Singles = Vector<float, 2>;
  SAME(Singles, EACH(fma)(a, -b.yx, c));
  using Halves = Vector<half, 2>;
  NEAR(Halves, 2e-3, EACH(fma)(a, -b.yx, c));
  NEAR(half, 2e-3, EACH(fma)(a, b, -c));
  return verdict();
}
