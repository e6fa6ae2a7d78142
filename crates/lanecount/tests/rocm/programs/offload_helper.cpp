#pragma omp declare target
int halve(int x) {
  return x / 2;  // lanes=200
}
#pragma omp end declare target
