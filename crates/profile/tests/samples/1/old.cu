template <int N> __device__ int never_instantiated(int x) {
  return x * N;
}

__device__ int clamped(int x) {
  if (x > 40)
    return 40;
  return x;
}

__global__ void sum(int *out) {
  int total = 0;
  for (int i = 0; i < threadIdx.x % 4; ++i)
    total += clamped(threadIdx.x + i);
  out[threadIdx.x] = total;
}

int main() {
  int *out;
  cudaMalloc(&out, 400);
  sum<<<2, 50>>>(out);
  return cudaDeviceSynchronize();
}
