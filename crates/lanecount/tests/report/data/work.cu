// Each line that is marked is a chain of so many dependent multiply-adds, one instruction each.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#define GPU(name) cuda##name
#endif

#define TIMES_4(x) x x x x
#define FOUR TIMES_4(x = fmaf(x, x, 0.25f);)
#define SIXTEEN TIMES_4(FOUR)
#define SIXTY_FOUR TIMES_4(SIXTEEN)

__device__ float data[1024];

__device__ __noinline__ float called(float x) {
  SIXTY_FOUR  // runs=called
  return x;
}

__device__ float inlined(float x, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    SIXTEEN  // runs=looped
    data[threadIdx.x + 512] = x;
  }
  return x;
}

__global__ void first(int rounds) {
  data[threadIdx.x] = called(inlined(data[threadIdx.x], rounds));
}

__global__ void second() {
  float x = called(called(called(data[threadIdx.x])));
  if (threadIdx.x % 2 == 0) {  // runs=many_lines
    data[threadIdx.x + 128] = 1;
    data[threadIdx.x + 256] = 2;
    data[threadIdx.x + 384] = 3;
    data[threadIdx.x + 512] = 4;
    data[threadIdx.x + 768] = 5;
    data[threadIdx.x + 896] = 6;
  }
  if (threadIdx.x % 4 == 1) {  // runs=one_long_line
    SIXTY_FOUR SIXTY_FOUR  // runs=long
    data[threadIdx.x + 640] = x;
  }
  data[threadIdx.x] = x;
}

__global__ void never_launched(int rounds) { data[0] = inlined(data[1], rounds); }

__global__ void replayed() { data[0] = 1; }

int main() {
  first<<<1, 128>>>(100);
  for (int launch = 0; launch < 5; ++launch) second<<<1, 128>>>();

  // One call launches it twice.
  GPU(Stream_t) stream;
  GPU(Graph_t) graph;
  GPU(GraphExec_t) ready;
  (void)GPU(StreamCreate)(&stream);
  (void)GPU(StreamBeginCapture)(stream, GPU(StreamCaptureModeGlobal));
  replayed<<<1, 1, 0, stream>>>();
  (void)GPU(StreamEndCapture)(stream, &graph);
  (void)GPU(GraphInstantiateWithFlags)(&ready, graph, 0);
  (void)GPU(GraphLaunch)(ready, stream);
  return GPU(GraphLaunch)(ready, stream);
}
