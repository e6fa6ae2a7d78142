__device__ int result;

__global__ void sign_of(int x) {
  if (x == 13) __trap();
  if (x < 0) {
    result = -1;
  } else if (x == 0) {
    result = 0;
  } else {
    result = (x > 100 || x == 7) && x != 1000 ? 2 : 1;
  }
}

int sign(int x) {
  int found = 99;
  sign_of<<<1, 40>>>(x);
  cudaMemcpyFromSymbol(&found, result, sizeof found);
  return found;
}
