#pragma once
#define EACH(i, n) for (int i = 0; i < (n); ++i)
#define ODD_OR_NEGATIVE x % 2 || x < 0

template <int Times> __device__ int repeated(int x) {  // runs 1024
  int sum = 0;
  EACH(i, Times)
    sum += x;  // runs 1024 * 2
#if __CUDA_ARCH__ < 100
  } else {
#else
  if (ODD_OR_NEGATIVE && x > 5000)  // runs 1024
    return sum / Times;  // runs 512
#endif
  return sum - x;  // runs 512
}
