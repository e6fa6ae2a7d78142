// The nearest sites of another group for each query, kept as a sorted list in registers.
//
// A block of 1024 threads can have 64 registers a thread. NEIGHBOURS is chosen so that the kernel,
// built by clang 22 at -O3 for sm_90, is at that limit, and it has no __launch_bounds__: if
// counters take more registers, the launch fails.
#include "harness.h"

#include <climits>

constexpr int BLOCK = 1024;
constexpr int NEIGHBOURS = 24;
constexpr int EXTENT = 1 << 14; // Squared distances fit an int.

struct Site {
  int x, y, group;
};

__host__ __device__ int squared_distance(Site a, Site b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

__global__ void find_neighbours(const Site *sites, int site_count, const Site *queries,
                                int *neighbours, int count) {
  const int query_index = blockIdx.x * blockDim.x + threadIdx.x;
  if (query_index >= count)
    return;
  const Site query = queries[query_index];
  int distances[NEIGHBOURS];
  int nearest[NEIGHBOURS];
#pragma unroll
  for (int rank = 0; rank < NEIGHBOURS; rank++) {
    distances[rank] = INT_MAX;
    nearest[rank] = -1;
  }

  for (int site = 0; site < site_count; site++) {
    if (sites[site].group == query.group)
      continue;
    const int distance = squared_distance(query, sites[site]);
    if (distance >= distances[NEIGHBOURS - 1])
      continue;
#pragma unroll
    for (int rank = NEIGHBOURS - 1; rank >= 0; rank--) {
      if (rank > 0 && distance < distances[rank - 1]) {
        distances[rank] = distances[rank - 1];
        nearest[rank] = nearest[rank - 1];
      } else if (distance < distances[rank]) {
        distances[rank] = distance;
        nearest[rank] = site;
      }
    }
  }

#pragma unroll
  for (int rank = 0; rank < NEIGHBOURS; rank++)
    neighbours[rank * count + query_index] = nearest[rank];
}

std::vector<Site> random_sites(Random &random, int count) {
  std::vector<Site> sites(count);
  for (Site &site : sites)
    site = {random.below(EXTENT), random.below(EXTENT), random.below(8)};
  return sites;
}

int main(int argc, char **argv) {
  Benchmark bench(argc, argv);
  const int site_count = bench.size(48, 200);
  const int count = bench.size(2'103, 270'003);
  Random random(13);
  const std::vector<Site> sites = random_sites(random, site_count);
  const std::vector<Site> queries = random_sites(random, count);
  DeviceArray<Site> device_sites(sites), device_queries(queries);
  DeviceArray<int> device_neighbours(NEIGHBOURS * count);

  bench.time(1, [&] {
    find_neighbours<<<divide_up(count, BLOCK), BLOCK>>>(
        device_sites.data(), site_count, device_queries.data(), device_neighbours.data(), count);
    check_launch();
  });

  const std::vector<int> neighbours = device_neighbours.download();
  bench.record(neighbours);
  for (int i : bench.sample(count, 2'000)) {
    std::vector<std::pair<int, int>> by_distance(NEIGHBOURS, {INT_MAX, -1});
    for (int site = 0; site < site_count; site++) {
      if (sites[site].group != queries[i].group)
        by_distance.emplace_back(squared_distance(queries[i], sites[site]), site);
    }
    std::sort(by_distance.begin(), by_distance.end());
    for (int rank = 0; rank < NEIGHBOURS; rank++)
      bench.expect_equal(i, neighbours[rank * count + i], by_distance[rank].second);
  }
  return bench.finish();
}
