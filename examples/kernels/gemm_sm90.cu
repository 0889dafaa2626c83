// C = A × Bᵀ, summed in single precision: gemm.cu as a template over half or bfloat16 and over the width of a tile.
// A is m×k, B is n×k and C is m×n, all by rows, and each size is a multiple of the tile's. One warp keeps a ring of
// stages filled by TMA; two warpgroups multiply them with wgmma.
//
// Launch a block of 288 threads for each multiprocessor, with sizeof(Ring) bytes of shared memory. The tensor maps lie
// in global memory, and have boxes of TILE_K × TILE_M and TILE_K × TILE_N with the 128-byte swizzle. It needs sm_90a.
#include "nvptx.hpp"
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace mod = nvptx::mod;
using Descriptor = nvptx::wgmma_descriptor;
using Layout = nvptx::layout::wgmma_d;

constexpr uint32_t TILE_M = 128, TILE_K = 64, STAGES = 4, CONSUMER_WARPS = 8, THREADS = CONSUMER_WARPS * 32 + 32;

struct Barrier {
  uint64_t state;

  __device__ void init(uint32_t arrivals) { nvptx::mbarrier<mod::init, mod::shared>(&state, arrivals); }
  __device__ void arrive() { nvptx::mbarrier<mod::arrive, mod::shared>(&state); }
  __device__ void arrive_expecting(uint32_t bytes) {
    nvptx::mbarrier<mod::arrive, mod::expect_tx, mod::shared>(&state, bytes);
  }
  __device__ void wait(uint32_t round) {
    nvptx::mbarrier<mod::try_wait, mod::parity, mod::shared, mod::loop>(&state, round % 2);
  }
};

// Rows of 128 swizzled bytes, in groups of eight that lie 1024 bytes apart.
__device__ Descriptor describe(const void *start) {
  return Descriptor().address(start).swizzle(nvptx::wgmma_swizzle::bytes128).stride_offset(1024);
}

template <class Element, uint32_t TILE_N> struct Gemm {
  using Pair = nvptx::vector<Element, 2>;
  using Sums = float[TILE_N / 2];

  struct Stage {
    Element a[TILE_M][TILE_K], b[TILE_N][TILE_K];
  };

  struct alignas(1024) Ring {
    Stage stages[STAGES];
    Barrier full[STAGES], empty[STAGES];
  };

  uint32_t m, n, k;

  __device__ uint32_t tiles() const { return m / TILE_M * (n / TILE_N); }

  // Tiles are numbered down bands of 16 rows, so that those in progress share their inputs in L2.
  __device__ uint2 corner(uint32_t tile) const {
    uint32_t band = 16 * (n / TILE_N), top = tile / band * 16, height = min(16u, m / TILE_M - top);
    return {(top + tile % band % height) * TILE_M, tile % band / height * TILE_N};
  }

  __device__ void produce(Ring &ring, const void *a_map, const void *b_map) const {
    for (uint32_t tile = blockIdx.x, step = 0; tile < tiles(); tile += gridDim.x) {
      auto [top, left] = corner(tile);
      for (uint32_t depth = 0; depth < k; depth += TILE_K, ++step) {
        uint32_t slot = step % STAGES;
        // A new barrier counts as having ended the round before its first.
        ring.empty[slot].wait(step / STAGES + 1);
        ring.full[slot].arrive_expecting(sizeof(Stage));
        auto load = [&](void *to, const void *map, uint32_t row) {
          nvptx::cp<mod::async, mod::bulk, mod::tensor, mod::_2d, mod::shared_cta, mod::global,
                    mod::mbarrier_complete_tx_bytes>(to, map, uint2{depth, row}, &ring.full[slot].state);
        };
        load(ring.stages[slot].a, a_map, top);
        load(ring.stages[slot].b, b_map, left);
      }
    }
  }

  // Starts the products of one stage, as one group. The immediates neither negate nor transpose A and B.
  static __device__ __forceinline__ void multiply(Sums &sums, Descriptor a, Descriptor b, bool accumulate) {
    constexpr nvptx::modifier shape = mod::shape<64, TILE_N, 16>, type = mod::type<Element>;
    nvptx::wgmma_fence(sums);
    for (uint32_t bytes = 0; bytes < TILE_K * sizeof(Element); bytes += 16 * sizeof(Element))
      nvptx::wgmma<mod::mma_async, mod::sync, mod::aligned, shape, mod::f32, type, type, 1, 1, 0, 0>(
          sums, a.advance(bytes), b.advance(bytes), accumulate || bytes > 0);
    nvptx::wgmma<mod::commit_group, mod::sync, mod::aligned>();
  }

  // Each warpgroup computes 64 rows of the tile.
  __device__ __forceinline__ void consume(Ring &ring, Pair *c) const {
    // The shuffle shows the compiler that a warp's descriptors are the same in all lanes.
    uint32_t first_row = __shfl_sync(0xffffffff, threadIdx.x / 128 * 64, 0), thread = threadIdx.x % 128;
    Descriptor a = describe(ring.stages[0].a[first_row]), b = describe(ring.stages[0].b);
    bool is_leader = nvptx::elect<mod::sync>(0xffffffff).elected;
    auto release = [&](uint32_t step) {
      if (is_leader)
        ring.empty[step % STAGES].arrive();
    };
    Sums sums = {};
    for (uint32_t tile = blockIdx.x, step = 0; tile < tiles(); tile += gridDim.x) {
      for (uint32_t depth = 0; depth < k; depth += TILE_K, ++step) {
        uint32_t slot = step % STAGES;
        ring.full[slot].wait(step / STAGES);
        multiply(sums, a.advance(slot * sizeof(Stage)), b.advance(slot * sizeof(Stage)), depth > 0);
        // This step's products go on while the stage of the one before is handed back.
        nvptx::wgmma_wait<1>(sums);
        if (depth > 0)
          release(step - 1);
      }
      nvptx::wgmma_wait<0>(sums);
      release(step - 1);

      auto [top, left] = corner(tile);
      store(sums, c, top + first_row + Layout::row(thread, 0), left + Layout::column(thread, 0));
    }
  }

  // A thread's sums lie around its first as those of thread 0 do, which makes their offsets constants.
  __device__ __forceinline__ void store(const Sums &sums, Pair *c, uint32_t row, uint32_t column) const {
    size_t pairs_in_row = n / 2;
    Pair *first = c + row * pairs_in_row + column / 2;
#pragma unroll
    for (uint32_t i = 0; i < TILE_N / 2; i += 2)
      first[Layout::row(0, i) * pairs_in_row + Layout::column(0, i) / 2] =
          nvptx::cvt<mod::rn, mod::as<Pair>>(sums[i + 1], sums[i]);
  }

  __device__ __forceinline__ void run(Ring &ring, const void *a_map, const void *b_map, Pair *c) const {
    if (threadIdx.x < STAGES) {
      ring.full[threadIdx.x].init(1);
      ring.empty[threadIdx.x].init(CONSUMER_WARPS);
      nvptx::fence<mod::proxy, mod::async, mod::shared_cta>();
    }
    __syncthreads();
    if (threadIdx.x < CONSUMER_WARPS * 32)
      consume(ring, c);
    else if (threadIdx.x == CONSUMER_WARPS * 32)
      produce(ring, a_map, b_map);
  }
};

using Wide = Gemm<__nv_bfloat16, 256>;
extern "C" __global__ void __launch_bounds__(THREADS)
    gemm_sm90(const void *a_map, const void *b_map, Wide::Pair *c, uint32_t m, uint32_t n, uint32_t k) {
  extern __shared__ Wide::Ring wide_ring[];
  Wide{m, n, k}.run(*wide_ring, a_map, b_map, c);
}

using Narrow = Gemm<__half, 128>;
extern "C" __global__ void __launch_bounds__(THREADS)
    gemm_sm90_half(const void *a_map, const void *b_map, Narrow::Pair *c, uint32_t m, uint32_t n, uint32_t k) {
  extern __shared__ Narrow::Ring narrow_ring[];
  Narrow{m, n, k}.run(*narrow_ring, a_map, b_map, c);
}
