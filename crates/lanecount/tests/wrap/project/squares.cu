#include <thrust/device_vector.h>
#include <thrust/tabulate.h>

struct Square {
  __device__ int operator()(int index) const {
    return index * index; // 100 lanes
  }
};

int main() try {
  thrust::device_vector<int> squares(100);
  thrust::tabulate(squares.begin(), squares.end(), Square());
  return squares[9] == 81 ? 0 : 1;
} catch (const std::exception &) {
  return 2; // There is no GPU.
}
