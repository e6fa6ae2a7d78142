// A grey picture of shiny spheres in fog, in double precision, with shadows and reflections. Many
// small functions, and calls into the maths library. The host traces sampled pixels again.
// A ray that grazes a sphere may hit it on one machine and miss it on another:
// bench: rounding
#include "harness.h"

constexpr int SIDE = 16;
constexpr int SPHERES = 24;
constexpr int MOST_BOUNCES = 3;
constexpr double NEAREST = 1e-6; // Keeps a ray from hitting the surface that it leaves.
constexpr double FARTHEST = 1e3;

struct Vector {
  double x, y, z;
};

__host__ __device__ Vector operator+(Vector a, Vector b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

__host__ __device__ Vector operator-(Vector a, Vector b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

__host__ __device__ Vector operator*(double factor, Vector a) {
  return {factor * a.x, factor * a.y, factor * a.z};
}

__host__ __device__ double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

__host__ __device__ Vector unit(Vector a) { return 1 / sqrt(dot(a, a)) * a; }

struct Ray {
  Vector origin, direction;
};

struct Sphere {
  Vector centre;
  double radius, albedo, reflectance;
};

struct Hit {
  int sphere; // Negative for none.
  double distance;
};

__host__ __device__ Hit first_hit(const Sphere *spheres, Ray ray) {
  Hit hit = {-1, FARTHEST};
  for (int i = 0; i < SPHERES; i++) {
    const Vector to_centre = spheres[i].centre - ray.origin;
    const double along = dot(to_centre, ray.direction);
    const double squared_miss = dot(to_centre, to_centre) - along * along;
    const double squared_half_chord = spheres[i].radius * spheres[i].radius - squared_miss;
    if (squared_half_chord <= 0)
      continue;
    const double distance = along - sqrt(squared_half_chord);
    if (distance > NEAREST && distance < hit.distance)
      hit = {i, distance};
  }
  return hit;
}

// The light that leaves a surface towards the eye, without reflections of other spheres.
__host__ __device__ double shade(const Sphere *spheres, int sphere, Vector normal, Ray reflected) {
  const Vector to_sun = unit({-0.5, 1, -0.4});
  const double stripes = 0.8 + 0.2 * sin(6 * reflected.origin.x + 4 * reflected.origin.z);
  const double albedo = spheres[sphere].albedo * stripes;
  const double ambient = 0.1 * albedo;
  const double facing = dot(normal, to_sun);
  if (facing <= 0 || first_hit(spheres, {reflected.origin, to_sun}).sphere >= 0)
    return ambient;
  const double glint = dot(reflected.direction, to_sun);
  if (glint <= 0)
    return ambient + albedo * facing;
  return ambient + albedo * facing + 0.5 * pow(glint, 12.5);
}

__host__ __device__ double trace(const Sphere *spheres, int x, int y, int width, int height) {
  const Vector eye = {0, 1, 0};
  Ray ray = {eye, unit({(x + 0.5 - 0.5 * width) / height, 0.4 - (y + 0.5) / height, 1})};
  double light = 0;
  double weight = 1;
  for (int bounce = 0; bounce <= MOST_BOUNCES && weight > 0.02; bounce++) {
    const Hit hit = first_hit(spheres, ray);
    if (hit.sphere < 0)
      return light + weight * (0.6 + 0.3 * ray.direction.y);
    const Vector point = ray.origin + hit.distance * ray.direction;
    const Vector normal = unit(point - spheres[hit.sphere].centre);
    ray = {point, ray.direction - 2 * dot(ray.direction, normal) * normal};
    weight *= exp(-0.02 * hit.distance);
    light += weight * shade(spheres, hit.sphere, normal, ray);
    weight *= spheres[hit.sphere].reflectance;
  }
  return light;
}

__global__ void render(const Sphere *spheres, double *picture, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height)
    picture[y * width + x] = trace(spheres, x, y, width, height);
}

std::vector<Sphere> random_scene() {
  Random random(10);
  const Sphere ground = {{0, -101.5, 8}, 100, 0.6, 0.2};
  std::vector<Sphere> spheres = {ground};
  while (spheres.size() < SPHERES) {
    const Vector centre = {12.0 * random.fraction() - 6, 4.0 * random.fraction() - 1,
                           6.0 * random.fraction() + 5};
    const double radius = 0.4 + 0.7 * random.fraction();
    spheres.push_back({centre, radius, random.fraction(), random.fraction()});
  }
  return spheres;
}

int main(int argc, char **argv) {
  Benchmark bench(argc, argv);
  const int width = bench.size(44, 1'600);
  const int height = bench.size(27, 900);
  const std::vector<Sphere> spheres = random_scene();
  DeviceArray<Sphere> device_spheres(spheres);
  DeviceArray<double> device_picture(width * height);

  const dim3 grid(divide_up(width, SIDE), divide_up(height, SIDE));
  bench.time(1, [&] {
    render<<<grid, dim3(SIDE, SIDE)>>>(device_spheres.data(), device_picture.data(), width, height);
    check_launch();
  });

  const std::vector<double> picture = device_picture.download();
  bench.record(picture);
  for (int i : bench.sample(width * height, 5'000)) {
    const double expected = trace(spheres.data(), i % width, i / width, width, height);
    bench.expect_near(i, picture[i], expected, 1e-5);
  }
  return bench.finish();
}
