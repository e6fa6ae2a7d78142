// Integer arithmetic of every width, against the host's. Built with -fwrapv.
#include "differential.h"

#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max

template <typename T> void any_width() {
  constexpr int BITS = 8 * sizeof(T);
  SAME(T, T((a + b) * c - a));
  SAME(T, T(((a & ~b) | (b ^ c)) + ~(a ^ c) + (a | ~c)));
  SAME(T, T((a << (b & (BITS - 1))) ^ (c >> (b & (BITS - 1)))));
  SAME(T, T(b == 0 || b == T(-1) ? c : a / b + a % b * 3 + c / 7));
  SAME(T, (a < b) + 2 * (a <= c) + 4 * (b == c) + 8 * (a != c) + 16 * (b > 100) + 32 * (c >= 2));
  SAME(T, T(MIN(MIN(a, b), c) ^ MAX(MAX(a, b), c) ^ MIN(MAX(a, T(3)), T(90))));
  SAME(T, T(__builtin_elementwise_add_sat(a, b) ^ __builtin_elementwise_sub_sat(a, c)));
  SAME(T, T(__builtin_add_overflow(a, b, &c) + 2 * __builtin_mul_overflow(a, b, &c) + 4 * c));
  SAME(T, T(a > b ? a - b : b - a) + c);
}

template <typename T> void bits() {
  constexpr int BITS = 8 * sizeof(T);
  SAME(T, __builtin_popcountg(a) + 99 * __builtin_clzg(b, BITS) + 9999 * __builtin_ctzg(c, BITS));
  SAME(T, __builtin_elementwise_bitreverse(a) ^ __builtin_elementwise_fshr(a, b, c));
  SAME(T, (a >> (b % BITS) & 1 ? c | T(1) << (b % BITS) : c & ~(T(1) << (a % BITS))));
  SAME(T, (a >> (b % BITS)) & ((T(1) << (c % BITS)) - 1));
  SAME(T, (a & b) | (~a & c));
}

template <typename T> void packed() {
  using V = Vector<T, 2>;
  SAME(V, a * b.yx + c - a.xx + T(3));
  SAME(V, (a << (b & 15)) + (c >> (b.yx & 15)) - T(-2));
  SAME(V, MIN(a, b) - MAX(a.yx, c));
  SAME(V, __builtin_elementwise_add_sat(a, b) ^ __builtin_elementwise_sub_sat(a, c));
  SAME(V, V{a.y, b.x} + V{b.y, c.y} * V{a.x, c.x});
  SAME(V, u32(a.x) * u32(b.x) + u32(a.y) * u32(b.y) + u32(c.x));
}

int main() {
  any_width<int8_t>();
  any_width<int16_t>();
  any_width<u16>();
  any_width<int32_t>();
  any_width<u32>();
  any_width<int64_t>();
  any_width<u64>();
  bits<u32>();
  bits<u64>();
  packed<int16_t>();
  packed<u16>();

  SAME(u32, __builtin_bswap32(a) + (b >> 8 & 0xff) * (c >> 24) + (a >> 16) + u8(c));
  SAME(u32, (a << 24) | (b & 0xff0000) | (c >> 8 & 0xff00) | (a >> 8 & 0xff));
  SAME(u32, u64(a & 0xffffff) * (b & 0xffffff));
  SAME(u32, (a >> 8) * (b >> 8) + c);
  SAME(u32, ((a ^ b) + c) * ((a + b) << 3) + ((a << 5) | c) + (a << 2) + (a | b | c));
  SAME(int, int64_t(a >> 8) * (b >> 8) + (a >> 9) * (c >> 10) + (a << 7 >> 20));
  SAME(int, int64_t(a) * b + c + int8_t(a >> 8) * int16_t(b) + int8_t(c));
  SAME(int, (a < 0 ? -a : a) + __builtin_clrsb(b) + (c == -30000) + (u32(c) < 50000));
  SAME(u64, u64((unsigned __int128)a * b >> 64) + u64(((__int128)int64_t(a) << (c % 128)) >> 50));
  using Bytes = Vector<u8, 4>;
  SAME(Bytes, a.wzyx + b * c.xxzz);
  using Words = Vector<u32, 16>;
  SAME(Words, (a[b.x % 16] = c.y, a + c[b.y % 16]));
  return verdict();
}
