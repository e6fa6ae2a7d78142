// Heat spreading over a plate whose rim keeps its temperature: a five-point stencil, with each
// block's tile and halo in shared memory. Many short branches, taken by the threads at the edges.
#include "harness.h"

constexpr int TILE_WIDTH = 32;
constexpr int TILE_HEIGHT = 8;
constexpr float RATE = 0.2f;

__global__ void diffuse(const float *before, float *after, int width, int height) {
  __shared__ float tile[TILE_HEIGHT + 2][TILE_WIDTH + 2];
  const int x = blockIdx.x * TILE_WIDTH + threadIdx.x;
  const int y = blockIdx.y * TILE_HEIGHT + threadIdx.y;
  const int cell = y * width + x;
  const int column = threadIdx.x + 1;
  const int row = threadIdx.y + 1;
  const bool on_plate = x < width && y < height;

  if (on_plate) {
    tile[row][column] = before[cell];
    if (column == 1 && x > 0)
      tile[row][0] = before[cell - 1];
    if (column == TILE_WIDTH && x + 1 < width)
      tile[row][column + 1] = before[cell + 1];
    if (row == 1 && y > 0)
      tile[0][column] = before[cell - width];
    if (row == TILE_HEIGHT && y + 1 < height)
      tile[row + 1][column] = before[cell + width];
  }
  __syncthreads();
  if (!on_plate)
    return;

  const float centre = tile[row][column];
  if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
    after[cell] = centre;
  } else {
    const float across = tile[row][column - 1] + tile[row][column + 1];
    const float along = tile[row - 1][column] + tile[row + 1][column];
    after[cell] = centre + RATE * (across + along - 4 * centre);
  }
}

struct Plate {
  int width, height;
  std::vector<float> start;

  double temperature(int x, int y, int steps) const {
    if (steps == 0 || x == 0 || y == 0 || x == width - 1 || y == height - 1)
      return start[y * width + x];
    const double centre = temperature(x, y, steps - 1);
    const double around = temperature(x - 1, y, steps - 1) + temperature(x + 1, y, steps - 1) +
                          temperature(x, y - 1, steps - 1) + temperature(x, y + 1, steps - 1);
    return centre + RATE * (around - 4 * centre);
  }
};

int main(int argc, char **argv) {
  Benchmark bench(argc, argv);
  const int width = bench.size(70, 4'010);
  const int height = bench.size(43, 3'003);
  const int steps = 4;
  const Plate plate{width, height, Random(3).fractions(width * height)};
  DeviceArray<float> start(plate.start), odd(width * height), even(width * height);

  const dim3 grid(divide_up(width, TILE_WIDTH), divide_up(height, TILE_HEIGHT));
  bench.time(1, [&] {
    const float *before = start.data();
    for (int step = 1; step <= steps; step++) {
      float *after = step % 2 == 0 ? even.data() : odd.data();
      diffuse<<<grid, dim3(TILE_WIDTH, TILE_HEIGHT)>>>(before, after, width, height);
      check_launch();
      before = after;
    }
  });

  const std::vector<float> end = even.download();
  bench.record(end);
  for (int i : bench.sample(width * height, 5'000))
    bench.expect_near(i, end[i], plate.temperature(i % width, i / width, steps), 1e-5);
  return bench.finish();
}
