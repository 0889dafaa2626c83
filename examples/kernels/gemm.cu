// C = A × Bᵀ in bfloat16, summed in single precision. A is m×k, B is n×k and C is m×n, all by rows, and each size is a
// multiple of the tile's. One warp keeps a ring of stages filled by TMA; two warpgroups multiply them with wgmma.
//
// Launch a block of 288 threads for each multiprocessor, with sizeof(Ring) bytes of shared memory. The tensor maps lie
// in global memory, and have boxes of TILE_K × TILE_M and TILE_K × TILE_N with the 128-byte swizzle. It needs sm_90a.
#include "nvptx/cvt.h"
#include "nvptx/fence.h"
#include "nvptx/mbarrier.h"
#include "nvptx/mov.h"
#include "nvptx/tma.h"
#include "nvptx/warp.h"
#include "nvptx/wgmma.h"

constexpr uint32_t TILE_M = 128, TILE_N = 256, TILE_K = 64, STAGES = 4, CONSUMER_WARPS = 8;

struct Stage {
  nvptx_bf16 a[TILE_M][TILE_K], b[TILE_N][TILE_K];
};

struct alignas(1024) Ring {
  Stage stages[STAGES];
  uint64_t full[STAGES], empty[STAGES];
};

struct Corner {
  uint32_t row, column;
};

// Tiles are numbered down bands of 16 rows, so that those in progress share their inputs in L2.
__device__ Corner corner(uint32_t tile, uint32_t m, uint32_t n) {
  uint32_t band = 16 * (n / TILE_N), top = tile / band * 16, height = min(16, m / TILE_M - top);
  return {(top + tile % band % height) * TILE_M, tile % band / height * TILE_N};
}

__device__ void wait(uint64_t *barrier, uint32_t round) {
  while (!ptx_mbarrier_try_wait_parity_shared_cta_b64(barrier, round % 2)) {
  }
}

// Rows of 128 swizzled bytes, in groups of eight that lie 1024 bytes apart. A descriptor counts in units of 16 bytes.
__device__ uint64_t descriptor(const nvptx_bf16 *start) {
  return ptx_cvta_to_shared_u64(start) / 16 % (1 << 14) | uint64_t(1024 / 16) << 32 | uint64_t(1) << 62;
}

__device__ void produce(Ring &ring, const void *a_map, const void *b_map, uint32_t m, uint32_t n, uint32_t k) {
  for (uint32_t tile = blockIdx.x, step = 0; tile < m / TILE_M * (n / TILE_N); tile += gridDim.x) {
    auto [row, column] = corner(tile, m, n);
    for (uint32_t depth = 0; depth < k; depth += TILE_K, ++step) {
      uint32_t slot = step % STAGES;
      // A new barrier counts as having ended the round before its first.
      wait(&ring.empty[slot], step / STAGES + 1);
      ptx_mbarrier_arrive_expect_tx_release_cta_shared_cta_b64(&ring.full[slot], sizeof(Stage));
      auto load = [&](void *to, const void *map, uint32_t first) {
        ptx_cp_async_bulk_tensor_2d_shared_cta_global_tile_mbarrier_complete_tx_bytes(
            to, map, {{int32_t(depth), int32_t(first)}}, &ring.full[slot]);
      };
      load(ring.stages[slot].a, a_map, row);
      load(ring.stages[slot].b, b_map, column);
    }
  }
}

// Each warpgroup computes 64 rows of the tile.
__device__ void consume(Ring &ring, nvptx_bf16x2 *c, uint32_t m, uint32_t n, uint32_t k) {
  // The shuffle shows the compiler that a warp's descriptors are the same in all lanes.
  uint32_t warp = ptx_shfl_sync_idx_b32(threadIdx.x / 32, 0, 31, 0xffffffff), lane = threadIdx.x % 32;
  uint64_t a = descriptor(ring.stages[0].a[warp / 4 * 64]), b = descriptor(ring.stages[0].b[0]);
  auto release = [&](uint32_t step) {
    if (lane == 0)
      ptx_mbarrier_arrive_shared_b64(&ring.empty[step % STAGES]);
  };
  nvptx_f32x128 sums = {};
  for (uint32_t tile = blockIdx.x, step = 0; tile < m / TILE_M * (n / TILE_N); tile += gridDim.x) {
    for (uint32_t depth = 0; depth < k; depth += TILE_K, ++step) {
      wait(&ring.full[step % STAGES], step / STAGES);
      ptx_wgmma_fence_sync_aligned_f32x128(&sums);
      for (uint32_t part = 0; part < TILE_K / 16; ++part) {
        uint32_t offset = step % STAGES * sizeof(Stage) / 16 + part * 2;
        ptx_wgmma_mma_async_sync_aligned_m64n256k16_f32_bf16_bf16(&sums, a + offset, b + offset, depth + part > 0, 1, 1,
                                                                  0, 0);
      }
      // This step's products go on while the stage of the one before is handed back.
      ptx_wgmma_commit_group_sync_aligned();
      ptx_wgmma_wait_group_sync_aligned_f32x128(&sums, 1);
      if (depth > 0)
        release(step - 1);
    }
    ptx_wgmma_wait_group_sync_aligned_f32x128(&sums, 0);
    release(step - 1);

    // Of every eight columns a thread holds one pair, in each of two rows that are eight apart.
    auto [row, column] = corner(tile, m, n);
    nvptx_bf16x2 *first = c + (size_t(row + warp * 16 + lane / 4) * n + column) / 2 + lane % 4;
#pragma unroll
    for (uint32_t pair = 0; pair < 64; ++pair)
      first[pair % 2 * size_t(n) * 4 + pair / 2 * 4] = ptx_cvt_rn_bf16x2_f32(sums.v[2 * pair + 1], sums.v[2 * pair]);
  }
}

extern "C" __global__ void __launch_bounds__(CONSUMER_WARPS * 32 + 32)
    gemm(const void *a_map, const void *b_map, nvptx_bf16x2 *c, uint32_t m, uint32_t n, uint32_t k) {
  extern __shared__ Ring ring[];
  if (threadIdx.x < STAGES) {
    ptx_mbarrier_init_shared_b64(&ring->full[threadIdx.x], 1);
    ptx_mbarrier_init_shared_b64(&ring->empty[threadIdx.x], CONSUMER_WARPS);
    ptx_fence_proxy_async_shared_cta();
  }
  __syncthreads();
  if (threadIdx.x < CONSUMER_WARPS * 32)
    consume(*ring, c, m, n, k);
  else if (threadIdx.x == CONSUMER_WARPS * 32)
    produce(*ring, a_map, b_map, m, n, k);
}
