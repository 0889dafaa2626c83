// Finds the best weighted dot product between a block's 16 queries and all keys. Each is a vector of 16 bytes.
//
// Launch a block of whole warps for each tile of 16 queries, with `best` zeroed. It needs sm_80.
#include "nvptx/atom.h"
#include "nvptx/ldg.h"
#include "nvptx/wmma.h"

struct alignas(32) Tile {
  uint8_t vectors[16 * 16];
};

extern "C" __global__ void best_match(const Tile *queries, const Tile *keys, const uint32_t *weights,
                                      uint32_t key_tiles, uint32_t *best) {
  auto a = ptx_wmma_load_a_sync_aligned_row_m16n16k16_global_u8(queries[blockIdx.x].vectors);
  uint32_t score = 0;
  for (uint32_t tile = threadIdx.x / 32; tile < key_tiles; tile += blockDim.x / 32) {
    auto b = ptx_wmma_load_b_sync_aligned_col_m16n16k16_global_u8(keys[tile].vectors);
    auto products = ptx_wmma_mma_sync_aligned_row_col_m16n16k16_s32_u8_u8_s32(a, b, nvptx_s32x8{});
    uint32_t weight = nvptx::ldg(&weights[tile]);
    for (uint32_t product : products.v)
      score = max(score, product * weight);
  }
  // Only this block touches its result, so the narrowest scope will do.
  ptx_atom_relaxed_cta_global_max_u32(&best[blockIdx.x], score);
}
