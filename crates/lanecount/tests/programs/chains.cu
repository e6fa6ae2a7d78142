// Chains of tests whose operands change variables, which only the lanes that get to them may do.
#include "gpu.h"

constexpr int THREADS = 96, ROUNDS = 40;

enum { AND_LINE = __LINE__ + 5, OR_LINE = AND_LINE + 2 };
__global__ void chains(Out out, unsigned *results, unsigned rounds) {
  unsigned i = threadIdx.x, kept = i, last = 0;
  ROLLED
  for (unsigned n = 0; n < rounds; ++n) {
    if (((i + n) & 3) != 0 && ((kept = kept * 3 + n) & 1) && (last = i ^ n) > 9 && ((kept ^ last) & 4))
      out[0] = 1; // [all]
    if (n < 3 || ((last += kept & 7) & 2) || i * 3 < n || (i ^ kept) % 8 == 1)
      out[1] = 2; // [any]
  }
  results[i] = kept + 1000 * last;
}

// How often each operand was true and false.
struct Outcomes {
  Count counts[4][2] = {};

  bool note(int operand, bool value) { return ++counts[operand][!value], value; }

  void print(int line) const {
    printf("arms chains.cu:%d ", line);
    for (int operand = 0; operand < 4; ++operand)
      printf("%llu:%llu%c", counts[operand][0], counts[operand][1], operand < 3 ? ',' : '\n');
  }
};

int main() {
  unsigned *results = (unsigned *)zeroed(THREADS), found[THREADS];
  chains<<<1, THREADS>>>(zeroed(), results, ROUNDS);
  finish();
  CHECK(GPU(Memcpy)(found, results, sizeof found, GPU(MemcpyDeviceToHost)));

  Outcomes all, any;
  Count in_all = 0, in_any = 0;
  for (unsigned i = 0; i < THREADS; ++i) {
    unsigned kept = i, last = 0;
    for (unsigned n = 0; n < ROUNDS; ++n) {
      in_all += all.note(0, ((i + n) & 3) != 0) && all.note(1, (kept = kept * 3 + n) & 1) &&
                all.note(2, (last = i ^ n) > 9) && all.note(3, (kept ^ last) & 4);
      in_any += any.note(0, n < 3) || any.note(1, (last += kept & 7) & 2) ||
                any.note(2, i * 3 < n) || any.note(3, (i ^ kept) % 8 == 1);
    }
    CHECK(found[i] != kept + 1000 * last);
  }
  expect_lanes("all", in_all);
  expect_lanes("any", in_any);
  all.print(AND_LINE);
  any.print(OR_LINE);
}
