// 50,000 functions of ten counters each. The first argument seeds which of them run, and how often.
#include <stdlib.h>

#define TEN(each, prefix)                                                         \
  each(prefix##0) each(prefix##1) each(prefix##2) each(prefix##3) each(prefix##4) \
  each(prefix##5) each(prefix##6) each(prefix##7) each(prefix##8) each(prefix##9)

// A macro cannot use itself, so each digit of a function's number has a copy of TEN.
#define HUNDRED(each, prefix)                                                                  \
  TEN(each, prefix##0) TEN(each, prefix##1) TEN(each, prefix##2) TEN(each, prefix##3)          \
  TEN(each, prefix##4) TEN(each, prefix##5) TEN(each, prefix##6) TEN(each, prefix##7)          \
  TEN(each, prefix##8) TEN(each, prefix##9)
#define THOUSAND(each, prefix)                                                                 \
  HUNDRED(each, prefix##0) HUNDRED(each, prefix##1) HUNDRED(each, prefix##2)                   \
  HUNDRED(each, prefix##3) HUNDRED(each, prefix##4) HUNDRED(each, prefix##5)                   \
  HUNDRED(each, prefix##6) HUNDRED(each, prefix##7) HUNDRED(each, prefix##8)                   \
  HUNDRED(each, prefix##9)
#define TEN_THOUSAND(each, prefix)                                                             \
  THOUSAND(each, prefix##0) THOUSAND(each, prefix##1) THOUSAND(each, prefix##2)                \
  THOUSAND(each, prefix##3) THOUSAND(each, prefix##4) THOUSAND(each, prefix##5)                \
  THOUSAND(each, prefix##6) THOUSAND(each, prefix##7) THOUSAND(each, prefix##8)                \
  THOUSAND(each, prefix##9)
#define ALL(each)                                                                              \
  TEN_THOUSAND(each, 1) TEN_THOUSAND(each, 2) TEN_THOUSAND(each, 3) TEN_THOUSAND(each, 4)      \
  TEN_THOUSAND(each, 5)

#define BRANCH(bit) if (bits & 1 << bit) {}
#define DEFINE(number)                                                                         \
  void function_##number(int bits) {                                                           \
    BRANCH(0) BRANCH(1) BRANCH(2) BRANCH(3) BRANCH(4) BRANCH(5) BRANCH(6) BRANCH(7) BRANCH(8)  \
  }
#define ADDRESS(number) application::function_##number,

namespace application {
ALL(DEFINE)
}

void (*const functions[])(int) = {ALL(ADDRESS)};

int main(int, char **arguments) {
  srand(atoi(arguments[1]) + 1);
  for (auto function : functions) {
    for (int calls = rand() % (1 << rand() % 10); calls > 0; --calls) function(rand());
  }
}
