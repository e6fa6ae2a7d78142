__device__ float data[64];
__global__ void square(int rounds) {
  float x = data[threadIdx.x];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round)
    x = fmaf(x, x, 0.25f);
  data[threadIdx.x] = x;
}
int main() {
  for (int launch = 0; launch < 3; ++launch) square<<<1, 64>>>(100);
}
