__global__ void never_launched(int *out) {
  if (threadIdx.x < 7)
    out[threadIdx.x] = 1;
}

template <class T> __device__ T never_compiled(T x) {
  return x * x;
}

int main() {}
