// Every construct to which clang gives regions of its own.
#include <algorithm>
#include <map>
#include <string>

#define REQUIRE(condition) \
  do {                     \
    if (!(condition))      \
      return -1;           \
  } while (0)
#define BOTH(a, b) REQUIRE(a); REQUIRE(b)
#define DEFINE_SIGN(name) int name(int x) { return x < 0 ? -1 : x > 0; }

DEFINE_SIGN(sign)

inline int never_emitted(int x) { return x ? 1 : 2; }
int never_called(int x) { return x && sign(x); }

static int classify(int x) {
  switch (x % 5) {
    case 0:
    case 1:
      x++;
      [[fallthrough]];
    case 2:
      break;

    case 7:
      return 7;
  }
#if 0
  x = 0;
#endif
  if (sizeof(int) == 4 || x > 100) x--; else x++;
  return x;
}

static int search(int limit) {
  BOTH(limit > 0, limit < 9 || limit == 12);
  for (int i = 0;; i++) {
    // A comment, which is no code.
    if (i == 2) continue;
    while (i > limit)
      goto found;
  }
found:
  try {
    if (limit == 3) throw limit;
  } catch (int) {
    return 3;
  }
  return 0;
}

int main() {
  std::map<std::string, int> results;
  for (int i = 0; i < 14; i++) results[std::to_string(i)] = classify(i) + search(i) + sign(i);
  auto is_odd = [](auto& entry) {
    return entry.second % 2 != 0;
  };
  return std::count_if(results.begin(), results.end(), is_odd) == 99;
}
