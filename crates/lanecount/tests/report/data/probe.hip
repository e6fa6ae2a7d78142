// With no headers. The argument is how many threads to launch, or a way to go wrong.
extern "C" {
int atoi(const char *), lanecount_dump(), usleep(unsigned), access(const char *, int);
void abort();
struct dim3 { unsigned x, y, z; constexpr dim3(unsigned x) : x(x), y(1), z(1) {} };
int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = 0), hipDeviceSynchronize();
int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
}
#include "limit.h"

__attribute__((device)) volatile int sink;

__attribute__((global)) void probe() {
  sink = 1;
  if (LIMIT > 0)
    sink = 2;
}

int main(int, char **argv) {
  probe<<<1, atoi(argv[1])>>>();
  hipDeviceSynchronize();
  if (argv[2] && argv[2][0] == 'a')
    abort();
  if (argv[2] && lanecount_dump() == 0)
    while (access(argv[2], 0) != 0)
      usleep(10000);
}
