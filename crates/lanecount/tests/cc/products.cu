// A sum of two products, of which one is rounded and the other fused. Which decides the last bits.
struct Point {
  float x, y;
};

__device__ int steps_within(float radius, int most) {
  Point at = {0, 0};
  int steps = 0;
  for (; steps < most; ++steps) {
    const float x = at.x, y = at.y;
    if (x * x + y * y >= radius) break;
    at.x = x + 3;
    at.y = y + 5;
  }
  return steps;
}

__global__ void escape(int *steps, float radius, int most) {
  if (threadIdx.x < most) steps[threadIdx.x] = steps_within(radius, most);
}
