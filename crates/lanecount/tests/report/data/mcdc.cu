#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
#include <initializer_list>
#define BOTH __host__ __device__
#define EITHER(x, y) ((x) || (y))
#define LIMIT 2
#define EIGHT(x) (x & 1) && (x & 2) && (x & 4) && (x & 8) && (x & 16) && (x & 32) && (x & 64) && (x & 128)

BOTH bool wanted(int i) {
  return (i < LIMIT || i == 9) && i % 2 == 1;
}
BOTH bool in_macro(int i) { return EITHER(i == 0, i == 1) && i < 1; }
template <bool Checks> BOTH bool checked(int i) { return Checks && i > 1; }
template <int Depth> BOTH bool nested(int i) {
  if constexpr (Depth == 0) return i == 2;
  else return (i == 0 || nested<Depth - 1>(i)) && i != 2 - Depth;
}
BOTH bool too_large(int i) { return EIGHT(i) && EIGHT(i) && EIGHT(i) && EIGHT(i) && i; }
BOTH bool excused(int i) { return i > 9 && i < 20; }  // LCOV_EXCL_BR_LINE: <b>no such input</b>

__device__ int out[4];
__global__ void kernel(int first) {
  int i = first + threadIdx.x;
  out[i % 4] = wanted(i) + in_macro(i) + checked<true>(i) + checked<false>(i) + nested<2>(i) + too_large(i) + excused(i);
}

bool fails(int depth) { return depth == 1 ? throw depth : false; }
bool descends(int depth) { return (depth == 0 || descends(depth - 1)) && depth != 50; }
bool throws(int depth) { return (fails(depth) || depth > 1) && depth < 3; }
#define HOLDS(what, claim) ((claim) ? 0 : what)
#define IS(x, y) (x == y)
int in_argument(int i) {
  int missed = HOLDS(0, i > 0 && !(i == 1 || i == 3));
  return missed + (IS(i, 7) && !IS(i, 8));
}

int main(int arguments, char **) {
  if (arguments > 1) kernel<<<1, 1>>>(9);
  else kernel<<<1, 4>>>(0);
  for (int depth : {1, 2, 1}) try { throws(depth); } catch (int) {}
  return descends(100) + in_argument(1) + in_argument(2);
}
