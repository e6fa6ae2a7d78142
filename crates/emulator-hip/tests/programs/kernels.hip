// Whole kernels: indices, address spaces, atomics, work across lanes, and calls.
#include "check.h"

#include <hip/hip_cooperative_groups.h>

#include <numeric>

__global__ void number(int *out) {
  const int group = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int lane = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const int index = group * blockDim.x * blockDim.y * blockDim.z + lane;
  out[index] += index;
}

void indices() {
  std::vector<int> expected(2 * 3 * 4 * 5 * 7 * 3);
  std::iota(expected.begin(), expected.end(), 0);
  OnDevice<int> out(expected.size());
  number<<<dim3(2, 3, 4), dim3(5, 7, 3)>>>(out.data);
  EXPECT(out.read() == expected);
}

struct __attribute__((packed)) Record {
  int8_t tag;
  int32_t word;
  int16_t pair[2];
  int64_t wide;
};

__host__ __device__ __noinline__ int64_t through_pointer(Record *records, int i) {
  for (int k = 0; k < 4; k++)
    records[k] = {int8_t(-i - k), i * 100003 + k, {int16_t(-k), int16_t(i)}, int64_t(i) << 33};
  const Record &chosen = records[i % 4];
  return chosen.tag + chosen.word + chosen.pair[i % 2] + chosen.wide;
}

// Neighbouring lanes of one instruction go to private, shared and global memory.
__global__ void use_each_space(Record *global, int64_t *out) {
  extern __shared__ Record shared[];
  Record own[4];
  const int i = threadIdx.x;
  out[i] = through_pointer(i % 3 == 0 ? own : i % 3 == 1 ? shared + 4 * i : global + 4 * i, i);
}

void address_spaces() {
  OnDevice<Record> global(400);
  OnDevice<int64_t> out(100);
  use_each_space<<<1, 100, 400 * sizeof(Record)>>>(global.data, out.data);
  Record records[4];
  for (int i = 0; int64_t actual : out.read())
    EXPECT(actual == through_pointer(records, i++));
}

template <typename T> __global__ void reverse(const T *in, T *out) {
  __shared__ T tile[512];
  tile[threadIdx.x] = in[blockIdx.x * 256 + threadIdx.x];
  tile[threadIdx.x + 256] = 1;
  __syncthreads();
  out[blockIdx.x * 256 + threadIdx.x] = tile[255 - threadIdx.x] + tile[511 - threadIdx.x];
}

template <typename T> void shared_memory() {
  std::vector<T> values(9 * 256);
  for (size_t i = 0; i < values.size(); i++)
    values[i] = T(i * 7);
  OnDevice<T> in(values), out(values.size());
  reverse<<<9, 256>>>(in.data, out.data);
  for (int i = 0; T actual : out.read())
    EXPECT(actual == T(values[i++ ^ 255] + 1));
}

struct Totals {
  unsigned sum, bits, wrapped, swaps, exchanged;
  int least, most;
  unsigned long long wide, wide_bits;
  float single;
  double twice;
};

__device__ void add_to(Totals &totals) {
  const int i = threadIdx.x;
  atomicExch(&totals.exchanged, 7);
  atomicAdd(&totals.sum, i);
  atomicXor(&totals.bits, i * i);
  __builtin_amdgcn_atomic_inc32(&totals.wrapped, 16, __ATOMIC_RELAXED, "");
  atomicMin(&totals.least, 5 - i);
  atomicMax(&totals.most, i - 5);
  atomicAdd(&totals.wide, 0xf0000000ull + i);
  atomicOr(&totals.wide_bits, 1ull << i % 50);
  atomicAdd(&totals.single, 0.5f);
  atomicAdd(&totals.twice, double(i));
  for (unsigned seen = 0, old; (old = atomicCAS(&totals.swaps, seen, seen + 2)) != seen;)
    seen = old;
}

__global__ void accumulate(Totals *out) {
  __shared__ Totals shared;
  if (threadIdx.x == 0)
    shared = {};
  __syncthreads();
  add_to(shared);
  add_to(out[0]);
  __syncthreads();
  out[1] = shared;
}

void atomics() {
  constexpr int N = 201, SUM = N * (N - 1) / 2;
  OnDevice<Totals> out(2);
  accumulate<<<1, N>>>(out.data);
  unsigned bits = 0;
  for (int i = 0; i < N; i++)
    bits ^= i * i;
  for (const Totals &got : out.read()) {
    EXPECT(got.sum == SUM && got.bits == bits && got.wrapped == N % 17 && got.swaps == 2 * N);
    EXPECT(got.exchanged == 7 && got.least == 6 - N && got.most == N - 6);
    EXPECT(got.wide == N * 0xf0000000ull + SUM && got.wide_bits == (1ull << 50) - 1);
    EXPECT(got.single == N / 2.0f && got.twice == SUM);
  }
}

struct Seen {
  int shuffled, down, shifted, mirrored, quad, swizzled, first, rank, ticket;
  uint64_t votes;
};

__global__ void look_around(Seen *out, int *counter) {
  const int lane = threadIdx.x, value = 100 + lane;
  Seen &seen = out[lane];
  seen.shuffled = __shfl_xor(value, 21);
  seen.down = __shfl_down(value, 3);
  seen.shifted = __builtin_amdgcn_update_dpp(-1, value, /*row_shr:2*/ 0x112, 0xf, 0x7, false);
  seen.mirrored = 1 + __builtin_amdgcn_update_dpp(0, value, /*row_mirror*/ 0x140, 0xf, 0xf, true);
  seen.quad = __builtin_amdgcn_mov_dpp(value, /*quad_perm:[3,2,1,0]*/ 0x1b, 0xf, 0xf, false);
  seen.swizzled = __builtin_amdgcn_ds_swizzle(value, /*exclusive or with 4*/ 0x101f);
  if (lane % 3 == 2) {
    seen.votes = __builtin_amdgcn_ballot_w64(lane % 2 == 0);
    seen.first = __builtin_amdgcn_readfirstlane(value);
    const uint64_t active = __builtin_amdgcn_ballot_w64(true);
    seen.rank = __builtin_amdgcn_mbcnt_hi(active >> 32, __builtin_amdgcn_mbcnt_lo(active, 0));
    // The compiler turns this into one add a wave, and a scan across the lanes.
    seen.ticket = atomicAdd(counter, lane);
  }
}

void lanes() {
  const int size = wave_size();
  OnDevice<Seen> out(size);
  OnDevice<int> counter(1);
  look_around<<<1, size>>>(out.data, counter.data);
  int lane = 0, tickets = 0;
  for (const Seen &seen : out.read()) {
    const int value = 100 + lane;
    EXPECT(seen.shuffled == 100 + (lane ^ 21) && seen.down == (lane + 3 < size ? value + 3 : value));
    EXPECT(seen.shifted == (lane % 16 >= 2 && lane % 16 < 12 ? value - 2 : -1));
    EXPECT(seen.mirrored == 101 + (lane ^ 15) && seen.quad == 100 + (lane ^ 3));
    EXPECT(seen.swizzled == 100 + (lane ^ 4));
    if (lane % 3 == 2) {
      EXPECT(seen.votes == (0x4104104104104104 & ~0ull >> (64 - size)));
      EXPECT(seen.first == 102 && seen.rank == lane / 3 && seen.ticket == tickets);
      tickets += lane;
    }
    lane++;
  }
}

__host__ __device__ __noinline__ int fibonacci(int n) {
  volatile int frame[5];
  frame[n % 5] = n;
  return n < 2 ? frame[n % 5] : fibonacci(n - 1) + fibonacci(frame[n % 5] - 2);
}

__device__ int square(int n) { return n * n; }
__device__ int (*functions[])(int) = {fibonacci, square};

struct Shape {
  __device__ virtual int sides() const { return 0; }
};
struct Triangle : Shape {
  __device__ int sides() const override { return 3; }
};

__global__ void call_everything(int *out) {
  const int i = threadIdx.x;
  const Shape circle;
  const Triangle triangle;
  const Shape *volatile shape = i % 5 == 0 ? &triangle : &circle;
  out[i] = functions[i % 2](i % 13) + 1000 * shape->sides();
}

void calls() {
  OnDevice<int> out(70);
  call_everything<<<1, 70>>>(out.data);
  for (int i = 0; int actual : out.read()) {
    EXPECT(actual == (i % 2 ? i % 13 * (i % 13) : fibonacci(i % 13)) + (i % 5 ? 0 : 3000));
    i++;
  }
}

// The first wave can only end after the last one has run.
__global__ void wait_for_last_wave(volatile int *flag) {
  if (threadIdx.x == 255)
    flag[0] = 42;
  if (threadIdx.x == 0) {
    while (flag[0] == 0) {
    }
    flag[1] = flag[0];
  }
}

__global__ void pass_round_the_grid(int *values, int *out) {
  values[blockIdx.x] = blockIdx.x + 1;
  cooperative_groups::this_grid().sync();
  out[blockIdx.x] = values[(blockIdx.x + 7) % gridDim.x];
}

void waiting() {
  OnDevice<int> flag(2), values(12), out(12);
  wait_for_last_wave<<<1, 256>>>(flag.data);
  EXPECT(flag.read()[1] == 42);

  void *arguments[] = {&values.data, &out.data};
  OK(hipLaunchCooperativeKernel(pass_round_the_grid, 12, 128, arguments, 0, nullptr));
  for (int i = 0; int actual : out.read())
    EXPECT(actual == (i++ + 7) % 12 + 1);
}

int main() {
  indices();
  address_spaces();
  shared_memory<int8_t>();
  shared_memory<uint16_t>();
  shared_memory<float>();
  shared_memory<double>();
  atomics();
  lanes();
  calls();
  waiting();
  return verdict();
}
