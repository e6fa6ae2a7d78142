// Runs each line of a list of PTX on the same inputs, and prints the list with a hash of each line's
// results. A second argument names a file for the results themselves.
#include <cuda.h>

#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "gpu.h"

using std::string;
typedef unsigned long long Word;
constexpr int THREADS = 512, INPUTS = 9, OUTPUTS = 4, SCRATCH = 8;

// A, B and C have 64 bits, a to c have 32, x to z have 16, and r is a predicate. G points to the
// thread's 64 bytes of global memory, and S to its 16 of shared. The results are D, d to h, w, p and q.
const char *const HEAD = R"(
.version 8.4
.target sm_90
.address_size 64
.entry run(.param .u64 in, .param .u64 out, .param .u64 scratch) {
.reg .b64 A, B, C, D, G, I, O, T;
.reg .b32 a, b, c, d, e, f, g, h, i, S;
.reg .b16 x, y, z, w;
.reg .pred p, q, r;
.shared .align 128 .b8 shared[8192];
mov.u32 i, %tid.x;
ld.param.u64 I, [in]; mad.wide.u32 I, i, 72, I;
ld.param.u64 O, [out]; mad.wide.u32 O, i, 32, O;
ld.param.u64 G, [scratch]; mad.wide.u32 G, i, 64, G;
ld.b64 A, [I]; ld.b64 B, [I+8]; ld.b64 C, [I+16];
ld.b32 a, [I+24]; ld.b32 b, [I+32]; ld.b32 c, [I+40];
ld.b16 x, [I+48]; ld.b16 y, [I+56]; ld.b16 z, [I+64];
mov.u32 S, shared; mad.lo.u32 S, i, 16, S;
st.shared.v2.b64 [S], {A, B}; st.v2.b64 [G], {A, B}; st.v2.b64 [G+16], {C, A}; bar.sync 0;
and.b32 d, c, 1; setp.ne.u32 r, d, 0; setp.ne.u32 p, i, i; mov.pred q, p;
mov.b64 D, 0; mov.b64 {d, e}, D; mov.b64 {f, g}, D; mov.b32 h, 0; mov.b16 w, 0;
)";
const char *const TAIL = R"(;
st.b64 [O], D; st.v2.b32 [O+8], {d, e}; st.v2.b32 [O+16], {f, g}; st.b32 [O+24], h; st.b16 [O+28], w;
selp.b16 w, 1, 0, p; @q or.b16 w, w, 2; st.b16 [O+30], w;
})";

Word state = 1;

Word any_bits() {
  state = state * 6364136223846793005ull + 1442695040888963407ull;
  return state ^ state >> 29;
}

Word one_of(std::initializer_list<Word> all) { return all.begin()[(any_bits() >> 33) % all.size()]; }

// As an integer, or as a number with so many bits of exponent: an edge, a near tie, or anything.
Word telling(int bits, int exponent_bits) {
  const int fraction = bits - 1 - exponent_bits;
  const Word top = 1ull << (bits - 1), unit = 1ull << fraction, sign = one_of({0, top});
  const Word infinity = top - unit, one = (top / 2 - unit), noise = any_bits();
  switch (one_of({0, 1, 2, 3, 4, 5})) {
  case 0: return one_of({0, 1, 2, 3, 7, 8, 16, 31, 32, 33, 63, 64, 255, 256, ~0ull, ~1ull, top, top - 1});
  case 1: return sign | one_of({0, 1, unit - 1, unit, one, one + 1, one - unit, one + unit / 2, infinity - 1, infinity, infinity + unit / 2});
  case 2: return sign | (one + noise % (8 * unit));
  case 3: return sign | (one + noise % (bits > 16 ? 70 : 12) * unit + (noise >> 20) % 8 * (unit / 8));
  case 4: return noise >> 58;
  default: return noise;
  }
}

// `(a|b)` stands for each of its words in turn.
void expand(const string &text, std::vector<string> &all) {
  const size_t open = text.find('('), close = text.find(')');
  if (open == string::npos)
    return all.push_back(text);
  std::istringstream words(text.substr(open + 1, close - open - 1) + "|");
  for (string word; getline(words, word, '|');)
    expand(text.substr(0, open) + word + text.substr(close + 1), all);
}

// Which NaN an instruction gives is not specified.
void forget_payloads(const string &text, Word *results) {
  if (text.find(".f64") != string::npos && results[0] << 1 > 0xffeull << 52)
    results[0] = ~0ull;
  if (text.find(".f32") != string::npos && unsigned(results[1] << 1) > 0xff000000)
    results[1] |= ~0u;
}

int main(int count, char **arguments) {
  std::vector<Word> inputs, results(THREADS * OUTPUTS);
  const auto half = [] { return telling(16, int(one_of({5, 8}))) & 0xffff; };
  for (int index = 0; index < THREADS * INPUTS; ++index) {
    const Word halves = half() << 16, pair = halves | half(), single = telling(32, 8);
    const Word word[] = {telling(64, 11), one_of({single, single, pair}), half()};
    inputs.push_back(word[index % INPUTS / 3]);
  }
  void *in = zeroed(2 * inputs.size()), *out = zeroed(2 * results.size()), *scratch = zeroed(2 * THREADS * SCRATCH);
  CHECK(cudaMemcpy(in, inputs.data(), inputs.size() * 8, cudaMemcpyDefault));
  std::ifstream list(arguments[1]);
  std::ofstream dump(count > 2 ? arguments[2] : "/dev/null");
  dump.write((char *)inputs.data(), inputs.size() * 8);

  for (string line; getline(list, line);) {
    if (line.empty() || line[0] == '#') {
      puts(line.c_str());
      continue;
    }
    std::vector<string> all;
    expand(line = line.substr(9), all);
    Word hash = 0;
    for (const string &text : all) {
      CUmodule module;
      CUfunction kernel;
      void *given[] = {&in, &out, &scratch};
      check(cuModuleLoadData(&module, (HEAD + text + TAIL).c_str()), text.c_str());
      CHECK(cuModuleGetFunction(&kernel, module, "run"));
      CHECK(cuLaunchKernel(kernel, 1, 1, 1, THREADS, 1, 1, 0, 0, given, nullptr));
      check(cudaMemcpy(results.data(), out, results.size() * 8, cudaMemcpyDefault), text.c_str());
      CHECK(cuModuleUnload(module));
      for (int thread = 0; thread < THREADS; ++thread)
        forget_payloads(text, &results[thread * OUTPUTS]);
      for (Word word : results)
        hash = ((hash ^ word) * 0x9e3779b97f4a7c15ull) ^ (hash ^ word) >> 32;
      (dump << text << '\n').write((char *)results.data(), results.size() * 8);
    }
    printf("%08x %s\n", unsigned(hash >> 32), line.c_str());
  }
}
