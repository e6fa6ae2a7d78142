__device__ int out[8];

__global__ void decide(int first) {
  int i = first + threadIdx.x;
  if (i > 0 && i < 3) out[i] = 1;
  if ((i == 0 || i == 5) && i != 5) out[i] = 2;
}

int main(int count, char **) { decide<<<1, 2>>>(count == 1 ? 0 : 4); }
