// The comments say how many threads start each statement.
__global__ void fill(int* values) {  // runs 64
  if (threadIdx.x < 24)  // runs 64
    values[threadIdx.x] = 7;  // runs 24
}

void launch(long values) { fill<<<1, 64>>>((int*)values); }
