// Threads of each kind run one function at once.
#include <thread>
#include <vector>

extern "C" int from_c(int);
int from_cpp(int);

static volatile int never;
__attribute__((noinline)) int step(int i) {
  if (never)  // host=8000000
    return -1;  // host=0
  return i + 1;  // host=8000000
}

struct Last {
  ~Last() {
    never = 0;  // host=1
  }
} last;

int main() {
  std::vector<std::thread> pool;
  for (int t = 0; t < 4; ++t)
    pool.emplace_back([] {
      for (int i = 0; i < 1000000;)
        i = step(i);  // host=4000000
    });
  for (auto &thread : pool) thread.join();

  long sum = 0;
#pragma omp parallel for collapse(2) reduction(+ : sum) num_threads(3)
  for (int row = 0; row < 2000; ++row) {
    for (int column = 0; column < 2000; ++column)
      sum += step(column) > 0;  // host=4000000
  }
#pragma omp parallel num_threads(3)
  {
#pragma omp atomic
    sum += 1;  // host=3
#pragma omp single
    sum += 0;  // host=1
  }
  return sum != 4000003 || from_c(3) + from_cpp(3) != 7;
}
