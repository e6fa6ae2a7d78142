// A product on the matrix cores, with the elements placed as AMD's instruction set manuals say.
#include "check.h"

constexpr int size = 16, depth = 32;

template <typename T, int N> using Vector = T __attribute__((ext_vector_type(N)));

// Each lane has `inputs` elements of A and of B, and `outputs` of the result.
#if defined(__GFX12__)
constexpr int inputs = 8, outputs = 8, step = 16;
#define MULTIPLY(...) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(__VA_ARGS__)
#elif defined(__GFX11__)
constexpr int inputs = 16, outputs = 8, step = 16;
#define MULTIPLY(...) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(__VA_ARGS__)
#elif defined(__gfx950__)
constexpr int inputs = 8, outputs = 4, step = 32;
#define MULTIPLY(...) __builtin_amdgcn_mfma_f32_16x16x32_f16(__VA_ARGS__, 0, 0, 0)
#else
constexpr int inputs = 4, outputs = 4, step = 16;
#define MULTIPLY(...) __builtin_amdgcn_mfma_f32_16x16x16f16(__VA_ARGS__, 0, 0, 0)
#endif

__device__ int row_of(int group, int position) {
  return inputs == 16 ? 2 * position + group : group * outputs + position;
}

__global__ void multiply(const float *a, const float *b, float *c) {
  const int index = threadIdx.x % size, group = threadIdx.x / size;
  Vector<float, outputs> sum;
  for (int i = 0; i < outputs; i++) sum[i] = c[row_of(group, i) * size + index];
  for (int first = 0; first < depth; first += step) {
    Vector<_Float16, inputs> left, right;
    for (int i = 0; i < inputs; i++) {
      const int k = first + (group * inputs + i) % step;
      left[i] = a[index * depth + k];
      right[i] = b[k * size + index];
    }
    sum = MULTIPLY(left, right, sum);
  }
  for (int i = 0; i < outputs; i++) c[row_of(group, i) * size + index] = sum[i];
}

// Quarters, so that every sum is exact.
std::vector<float> random_matrix(int count) {
  std::vector<float> values(count);
  for (float &value : values) value = (std::rand() % 65 - 32) / 4.0f;
  return values;
}

int main() {
  const auto a = random_matrix(size * depth), b = random_matrix(depth * size);
  auto c = random_matrix(size * size);
  OnDevice<float> left(a), right(b), sum(c);
  multiply<<<1, wave_size()>>>(left.data, right.data, sum.data);
  for (int i = 0; i < size * size; i++)
    for (int k = 0; k < depth; k++) c[i] += a[i / size * depth + k] * b[k * size + i % size];
  EXPECT(sum.read() == c);
  return verdict();
}
