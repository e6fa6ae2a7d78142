// Has something for every part of a host profile. The first argument is the number of rounds.
#include <stdlib.h>
#include <string.h>

#define OUT_OF_LINE __attribute__((noinline))

struct Shape {
  virtual int area(int side) const = 0;
};

struct Square : Shape {
  int area(int side) const override { return side * side; }
};

struct Triangle : Shape {
  int area(int side) const override { return side * side / 2; }
};

OUT_OF_LINE static int twice(int n) { return 2 * n; }

OUT_OF_LINE int never_called(int n) { return n > 3 ? n : 4; }

OUT_OF_LINE int decide(bool a, bool b, bool c) {
  if ((a && b) || c) return 1;
  return 0;
}

// `abs` is not instrumented, so its calls have no name in the profile.
int (*volatile functions[])(int) = {twice, abs};
volatile int sink;

int main(int, char **arguments) {
  Square square;
  Triangle triangle;
  Shape *volatile shapes[] = {&square, &triangle, &triangle};
  char from[16] = {}, to[16] = {};
  for (int round = 0, rounds = atoi(arguments[1]); round < rounds; ++round) {
    sink = shapes[round % 3]->area(round);
    sink = functions[round % 4 == 3](round);
    memcpy(to, from, round % 7);
    sink = to[0] + decide(round & 1, round & 2, round & 4);
  }
}
