__device__ int weight(int x) {
  int sum = 0;
  for (int i = 0; i < x; i++)
    sum += i * i ^ sum;  // lanes=31
  return sum;
}
