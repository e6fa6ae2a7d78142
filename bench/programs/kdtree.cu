// Nearest neighbours through a k-d tree. Each thread walks its own way with a stack in local
// memory: nested divergent loops and scattered loads. Integer coordinates keep the walk exact.
#include "harness.h"

#include <climits>

constexpr int BLOCK = 128;
constexpr int EXTENT = 1 << 14; // Squared distances fit an int.
constexpr int MOST_LEVELS = 24;

struct Point {
  int x, y, z;

  __host__ __device__ int along(int axis) const {
    switch (axis) {
    case 0:
      return x;
    case 1:
      return y;
    default:
      return z;
    }
  }
};

__host__ __device__ int squared_distance(Point a, Point b) {
  const int x = a.x - b.x, y = a.y - b.y, z = a.z - b.z;
  return x * x + y * y + z * z;
}

// A range of the points. Its root is in the middle, and splits the others along `axis`.
struct Subtree {
  int begin, end, axis;
  int least_distance; // Squared, from the query to any point inside.
};

__global__ void find_nearest(const Point *tree, int points, const Point *queries, int *distances,
                             int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count)
    return;
  const Point query = queries[i];
  int best = INT_MAX;
  Subtree postponed[MOST_LEVELS];
  int depth = 0;
  postponed[depth++] = {0, points, 0, 0};

  while (depth > 0) {
    Subtree near = postponed[--depth];
    if (near.least_distance >= best)
      continue;
    while (near.begin < near.end) {
      const int middle = (near.begin + near.end) / 2;
      const Point root = tree[middle];
      const int distance = squared_distance(query, root);
      if (distance < best)
        best = distance;

      const int offset = query.along(near.axis) - root.along(near.axis);
      near.axis = near.axis == 2 ? 0 : near.axis + 1;
      Subtree far = {near.begin, near.end, near.axis, offset * offset};
      if (offset < 0) {
        near.end = middle;
        far.begin = middle + 1;
      } else {
        near.begin = middle + 1;
        far.end = middle;
      }
      if (far.begin < far.end && far.least_distance < best)
        postponed[depth++] = far;
    }
  }
  distances[i] = best;
}

void build_tree(Point *begin, Point *end, int axis) {
  if (end - begin < 2)
    return;
  // A total order, so that every standard library builds the same tree.
  const auto place = [axis](Point point) {
    const int64_t first = point.along(axis);
    return ((first * EXTENT + point.x) * EXTENT + point.y) * EXTENT + point.z;
  };
  Point *middle = begin + (end - begin) / 2;
  std::nth_element(begin, middle, end, [&](Point a, Point b) { return place(a) < place(b); });
  build_tree(begin, middle, (axis + 1) % 3);
  build_tree(middle + 1, end, (axis + 1) % 3);
}

std::vector<Point> random_points(Random &random, int count) {
  std::vector<Point> points(count);
  for (Point &point : points)
    point = {random.below(EXTENT), random.below(EXTENT), random.below(EXTENT)};
  return points;
}

int main(int argc, char **argv) {
  Benchmark bench(argc, argv);
  const int points = bench.size(500, 50'000);
  const int count = bench.size(603, 500'003);
  Random random(9);
  std::vector<Point> tree = random_points(random, points);
  const std::vector<Point> queries = random_points(random, count);
  build_tree(tree.data(), tree.data() + points, 0);
  DeviceArray<Point> device_tree(tree), device_queries(queries);
  DeviceArray<int> device_distances(count);

  bench.time(1, [&] {
    find_nearest<<<divide_up(count, BLOCK), BLOCK>>>(
        device_tree.data(), points, device_queries.data(), device_distances.data(), count);
    check_launch();
  });

  const std::vector<int> distances = device_distances.download();
  bench.record(distances);
  for (int i : bench.sample(count, 300)) {
    int expected = INT_MAX;
    for (Point point : tree)
      expected = std::min(expected, squared_distance(queries[i], point));
    bench.expect_equal(i, distances[i], expected);
  }
  return bench.finish();
}
