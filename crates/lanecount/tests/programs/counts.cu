// Control flow of every kind, with the counts that it must give.
#include "gpu.h"
#include "inlined.h"

__global__ void second_workgroup(Out out) {
  out[0] = 1; // [workgroup_entry]
  if (blockIdx.x + blockIdx.y == 1)
    out[1] = 2; // [workgroup_taken]
}

void workgroups(int *out) {
  const dim3 grids[] = {dim3(3), dim3(1, 3, 1)};
  for (dim3 grid : grids) {
    second_workgroup<<<grid, 64>>>(out);
    expect("workgroup_entry", 3, 64, always);
    expect("workgroup_taken", 3, 64, [](int i) { return i / 64 == 1; });
  }
}

__global__ void choose(Out out) {
  out[0] = threadIdx.x % 2 ? 7 : 9; // [choice]
}

__global__ void split(Out out, int count) {
  const int i = threadIdx.x;
  out[0] = i; // [split_entry]
  if (i >= count) {
    out[1] = 1; // [leaves]
    return;
  }
  out[2] = 2; // [after_return]
  if (i % 3 == 0) {
    out[3] = 3; // [then]
  } else {
    out[4] = 4; // [else]
    out[5] = 5;
  }
  if (count == 12345)
    out[6] = 6; // [untaken]
}

void partial_waves(int *out) {
  const int sizes[] = {1, 33, 100};
  for (int threads : sizes) {
    split<<<1, threads>>>(out, 70);
    expect("split_entry", 1, threads, always);
    expect("leaves", 1, threads, [](int i) { return i >= 70; });
    expect("after_return", 1, threads, [](int i) { return i < 70; });
    expect("then", 1, threads, [](int i) { return i < 70 && i % 3 == 0; });
    expect("else", 1, threads, [](int i) { return i < 70 && i % 3 != 0; });
    expect("untaken", 1, threads, never);
  }
}

__global__ void rejoin(Out out) {
  if (threadIdx.x & 1)
    out[0] = 1;
  out[1] = 2; // [rejoined]
  if (threadIdx.x & 1)
    out[2] = 3; // [split_again]
}

__global__ void loops(Out out, int rounds) {
  const int i = threadIdx.x;
  int sum = 0;
#pragma unroll 1
  for (int round = 0; round < rounds + i; ++round) {
    out[0] = round; // [round]
    if ((round + i) % 3 == 0)
      out[1] = round; // [third]
    if (round % 5 == 0)
      out[2] = round; // [fifth]
    ROLLED
    for (int inner = 0; inner < round % 4; ++inner)
      out[3] = sum += inner; // [inner]
    if (round == 290)
      break;
  }
  out[4] = sum; // [after_loop]
  switch (i % 4) {
  case 0:
    out[5] = 1; // [case_0]
  case 1:
    out[6] = 2; // [fallen_into]
    break;
  default:
    out[7] = 3; // [default]
  }
}

// The rounds pass what eight bits hold, and differ by lane.
void long_loops(int *out) {
  loops<<<1, 64>>>(out, 260);
  Count rounds = 0, thirds = 0, fifths = 0, inner = 0;
  for (int i = 0; i < 64; ++i) {
    for (int round = 0; round < 260 + i && round <= 290; ++round) {
      rounds += 1;
      thirds += (round + i) % 3 == 0;
      fifths += round % 5 == 0;
      inner += round % 4;
    }
  }
  expect_lanes("round", rounds);
  expect_lanes("third", thirds);
  expect_lanes("fifth", fifths);
  expect_lanes("inner", inner);
  expect_lanes("after_loop", 64);
  expect_lanes("case_0", 16);
  expect_lanes("fallen_into", 32);
  expect_lanes("default", 32);
}

__global__ void staircase(Out out) {
#pragma unroll 1
  for (int step = 0; step < 200 + int(threadIdx.x); ++step)
    out[0] = step; // [stair]
}

// Here the count of waves in a loop has to be taken round by round.
__global__ void nested_stairs(Out out) {
#pragma unroll 1
  for (int flight = 0; flight < 3; ++flight) {
#pragma unroll 1
    for (int step = 0; step < 100 + int(threadIdx.x); ++step) {
      out[0] = step; // [nested_stair]
      if (threadIdx.x % 2 == 0 || threadIdx.x > 63)
        out[1] = step;
    }
  }
}

__device__ inline void count_down(Out out, int left) {
  do
    out[0] = left;
  while (--left > 0);
}

__global__ void inlined_loop(Out out) {
  count_down(out, threadIdx.x); // [calls_a_loop]
}

// Threads that have returned must not hold up the barrier.
__global__ void barrier_after_return(Out out, int count) {
  if (int(threadIdx.x) >= count)
    return;
  out[0] = 1;
  __syncthreads();
  out[1] = 2; // [after_barrier]
}

template <class T> __global__ void instance(Out out) {
  if (T(0.5) == 0)
    out[0] = 1; // [integer_instance]
  else
    out[1] = 2; // [float_instance]
}

#define KERNEL(name) \
  __global__ void name(Out out) { from_header(out, threadIdx.x); }
KERNEL(from_macro)

int main(int argc, char **) {
  int *out = zeroed();
  workgroups(out);
  partial_waves(out);
  long_loops(out);

  choose<<<1, 64>>>(out);
  expect("choice", 1, 64, always);

  rejoin<<<1, 64>>>(out);
  // Profile mode counts the optimised code, in which both arms may have a copy of this line.
  if (argc > 1)
    expect_lanes("rejoined", 64);
  else
    expect("rejoined", 1, 64, always);
  expect("split_again", 1, 64, [](int i) { return i & 1; });

  staircase<<<1, 80>>>(out);
  expect("stair", 1, 80, [](int i) { return 200 + i; });

  nested_stairs<<<1, 80>>>(out);
  expect("nested_stair", 1, 80, [](int i) { return 3 * (100 + i); });

  inlined_loop<<<1, 64>>>(out);
  expect("calls_a_loop", 1, 64, always);

  barrier_after_return<<<2, 128>>>(out, 70);
  expect_lanes("after_barrier", 2 * 70);

  instance<int><<<1, 64>>>(out);
  instance<float><<<1, 10>>>(out);
  expect("integer_instance", 1, 64, always);
  expect("float_instance", 1, 10, always);

  from_macro<<<1, 64>>>(out);
  expect("in_header", 1, 64, [](int i) { return i < 5; });
  finish();
}
