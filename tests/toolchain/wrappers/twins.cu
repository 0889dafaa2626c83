// Short kernels on generic calls, each followed by its twin in hand-written asm.
#include <nvptx.hpp>

namespace mod = nvptx::mod;

#define KERNEL extern "C" __global__ void
#define SHARED(pointer) "r"(uint32_t(__cvta_generic_to_shared(pointer)))

// A result of several registers is stored at once, whichever type holds it.

KERNEL own_vector(const uint32_t *in, nvptx::vector<uint32_t, 4> *out) {
  out[threadIdx.x] = nvptx::ld<mod::global, mod::nc, mod::L1_no_allocate, mod::v4>(in + threadIdx.x * 4);
}

KERNEL converted_vector(const uint32_t *in, uint4 *out) {
  out[threadIdx.x] = nvptx::ld<mod::global, mod::nc, mod::L1_no_allocate, mod::v4>(in + threadIdx.x * 4);
}

KERNEL deduced_vector(const uint4 *in, uint4 *out) {
  out[threadIdx.x] = nvptx::ld<mod::global, mod::nc, mod::L1_no_allocate>(in + threadIdx.x);
}

KERNEL vector_by_hand(const uint32_t *in, uint4 *out) {
  uint4 words;
  asm volatile("ld.global.nc.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "l"(in + threadIdx.x * 4));
  out[threadIdx.x] = words;
}

KERNEL own_pair(const uint16_t *in, nvptx::vector<uint16_t, 2> *out) {
  out[threadIdx.x] = nvptx::ld<mod::global, mod::nc, mod::v2>(in + threadIdx.x * 2);
}

KERNEL pair_by_hand(const uint16_t *in, ushort2 *out) {
  ushort2 pair;
  asm volatile("ld.global.nc.v2.u16 {%0, %1}, [%2];" : "=h"(pair.x), "=h"(pair.y) : "l"(in + threadIdx.x * 2));
  out[threadIdx.x] = pair;
}

// An address in another block never becomes a generic pointer.

KERNEL pointer_arrival(int slot) {
  __shared__ uint64_t barriers[4];
  nvptx::cluster_pointer<uint64_t> remote = nvptx::mapa<mod::shared_cluster>(&barriers[slot], threadIdx.x);
  nvptx::mbarrier<mod::arrive, mod::shared_cluster>(remote);
}

KERNEL address_arrival(int slot) {
  __shared__ uint64_t barriers[4];
  uint32_t remote = nvptx::mapa<mod::shared_cluster>(nvptx::shared_address(&barriers[slot]), threadIdx.x);
  nvptx::mbarrier<mod::arrive, mod::shared_cluster>(remote);
}

KERNEL arrival_by_hand(int slot) {
  __shared__ uint64_t barriers[4];
  asm volatile("{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
               "mbarrier.arrive.shared::cluster.b64 _, [remote]; }"
               :
               : SHARED(&barriers[slot]), "r"(threadIdx.x)
               : "memory");
}

// Two accumulators share one fence and one wait.

template <class Step> __device__ __forceinline__ void accumulate(float *out, int steps, Step step) {
  float upper[8] = {}, lower[8] = {};
#pragma unroll 1
  for (int index = 0; index < steps; ++index)
    step(upper, lower, index);
  for (int index = 0; index < 8; ++index)
    out[index * 128 + threadIdx.x] = upper[index] + lower[index];
}

KERNEL held_products(uint64_t a, uint64_t b, float *out, int steps) {
  accumulate(out, steps, [=](auto &upper, auto &lower, int index) {
    auto multiply = [](auto &sums, uint64_t rows, uint64_t columns) {
      nvptx::wgmma<mod::mma_async, mod::sync, mod::aligned, mod::m64n16k16, mod::f32, mod::f16, mod::f16, 1, 1, 0, 0>(
          sums, rows, columns, true);
    };
    nvptx::wgmma_fence(upper, lower);
    multiply(upper, a + index, b);
    multiply(lower, a + index + 64, b);
    nvptx::wgmma<mod::commit_group, mod::sync, mod::aligned>();
    nvptx::wgmma_wait<0>(upper, lower);
  });
}

#define SUMS(d) "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7])

KERNEL products_by_hand(uint64_t a, uint64_t b, float *out, int steps) {
  accumulate(out, steps, [=](auto &upper, auto &lower, int index) {
    auto multiply = [](auto &sums, uint64_t rows, uint64_t columns) {
      asm volatile("wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 "
                   "{%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1, 1, 1, 0, 0;"
                   : SUMS(sums)
                   : "l"(rows), "l"(columns));
    };
    asm volatile("wgmma.fence.sync.aligned;" : SUMS(upper), SUMS(lower) : : "memory");
    multiply(upper, a + index, b);
    multiply(lower, a + index + 64, b);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS(upper), SUMS(lower) : : "memory");
  });
}

// A guard is a predicate of the instruction, and no branch.

template <class Copy>
__device__ __forceinline__ void fetch(const int4 *matrix, int stride, int rows, int tiles, Copy copy) {
  __shared__ int4 tile[8][128];
  matrix += threadIdx.x;
#pragma unroll 1
  for (int step = 0; step < tiles; ++step, matrix += 128) {
#pragma unroll
    for (int part = 0; part < 8; ++part)
      copy(int(threadIdx.x) / 8 + part * 16 < rows, &tile[part][threadIdx.x], matrix + size_t(part) * stride);
    nvptx::cp<mod::async, mod::wait_all>();
    __syncthreads();
  }
}

KERNEL guarded_copy(const int4 *matrix, int stride, int rows, int tiles) {
  fetch(matrix, stride, rows, tiles, [](bool inside, int4 *to, const int4 *from) {
    nvptx::cp<mod::async, mod::cg, mod::shared, mod::global, 16>(inside, to, from);
  });
}

KERNEL copy_by_hand(const int4 *matrix, int stride, int rows, int tiles) {
  fetch(matrix, stride, rows, tiles, [](bool inside, int4 *to, const int4 *from) {
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p cp.async.cg.shared.global [%1], [%2], 16; }"
                 :
                 : "r"(int(inside)), SHARED(to), "l"(from)
                 : "memory");
  });
}

KERNEL guarded_load(const float4 *in, float4 *out, uint32_t count) {
  float4 values = {};
  nvptx::ld<mod::global, mod::cg>(threadIdx.x < count, values, in + threadIdx.x);
  out[threadIdx.x] = values;
}

KERNEL load_by_hand(const float4 *in, float4 *out, uint32_t count) {
  float4 values = {};
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %4, 0; @p ld.global.cg.v4.f32 {%0, %1, %2, %3}, [%5]; }"
               : "+f"(values.x), "+f"(values.y), "+f"(values.z), "+f"(values.w)
               : "r"(int(threadIdx.x < count)), "l"(in + threadIdx.x)
               : "memory");
  out[threadIdx.x] = values;
}
