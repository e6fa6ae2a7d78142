__device__ __forceinline__ void keep(int x) {
  asm volatile(".reg .b32 kept; mov.b32 kept, %0;" ::"r"(x));
}

__global__ void kernel(int *out) {
  keep(*out);
  asm volatile("mov.b32 %0, kept;" : "=r"(out[1]));
}

int main() {}
