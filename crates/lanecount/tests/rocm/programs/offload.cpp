// Templates, lambdas and a second unit under OpenMP.
#include <cmath>
#include <cstdio>
#include <vector>

#pragma omp declare target
int halve(int x);
#pragma omp end declare target

template <typename T, typename F> T sum_of(const std::vector<T> &values, F weigh) {
  const T *data = values.data();
  const int count = values.size();
  T sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(to : data[:count])
  for (int i = 0; i < count; i++)  // lanes=500
    sum += weigh(data[i], i);  // lanes=500
  return sum;
}

int main() {
  const double roots = sum_of(std::vector<double>(200, 9), [](double x, int) {
    return std::sqrt(x);  // lanes=200
  });
  const int halves = sum_of(std::vector<int>(300, 8), [](int x, int i) {
    if (i % 3)  // lanes=300
      return halve(x);  // lanes=200
    return x;  // lanes=100
  });
  std::printf("%g %d\n", roots, halves);
}
