// C = A × Bᵀ in half or bfloat16, summed and stored in single precision. A is m×k, B is n×k and C is m×n, all by rows.
// k is a multiple of 8, and m and n are any. `cp.async` keeps a ring of stages filled; four warps multiply them.
//
// Launch a block of 128 threads for each tile of 128×128, with m along x and n along y. It needs sm_80.
#include "nvptx.hpp"
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace mod = nvptx::mod;

constexpr uint32_t TILE = 128, TILE_K = 32, STAGES = 3, THREADS = 128;

template <class Element> struct Matrix {
  Element *elements;
  uint32_t rows, columns;

  __device__ Element *row(uint32_t index) const { return elements + size_t(index) * columns; }
};

template <class Element> struct alignas(16) Tile {
  Element rows[TILE][TILE_K];

  // The chunks of 16 bytes in a row are permuted, so that those of eight rows lie in different banks.
  __device__ Element *chunk(uint32_t row, uint32_t column) { return &rows[row][column ^ (row / 2 % 4 * 8)]; }

  // Rows past the edge are skipped, since their products are never stored. Columns past the edge become zeros.
  __device__ void fetch(Matrix<const Element> matrix, uint32_t top, uint32_t left) {
#pragma unroll
    for (uint32_t pass = 0; pass < TILE; pass += THREADS / 4) {
      uint32_t row = pass + threadIdx.x / 4, column = threadIdx.x % 4 * 8;
      bool has_row = top + row < matrix.rows, is_padding = left + column >= matrix.columns;
      const Element *source = matrix.row(top + row) + left + column;
      nvptx::cp<mod::async, mod::cg, mod::shared, mod::global, 16, mod::ignore, mod::src>(has_row, chunk(row, column),
                                                                                          source, is_padding);
    }
  }

  // Each lane names one row of one of four 8×8 matrices.
  template <class Fragment> __device__ void load(Fragment &fragment, uint32_t row, uint32_t column) {
    nvptx::ldmatrix<mod::sync, mod::aligned, mod::m8n8, mod::x4, mod::shared>(fragment, chunk(row, column));
  }
};

// A warp's quarter of a tile of C, as 4×8 matrices of 16×8.
struct Quarter {
  uint32_t lane = threadIdx.x % 32, top = threadIdx.x / 64 * 64, left = threadIdx.x / 32 % 2 * 64;
  float sums[4][8][4] = {};

  template <class Element> __device__ __forceinline__ void add(Tile<Element> &a_tile, Tile<Element> &b_tile) {
#pragma unroll
    for (uint32_t depth = 0; depth < TILE_K; depth += 16) {
      Element a[4][8], b[4][2][4];
#pragma unroll
      for (uint32_t i = 0; i < 4; ++i) {
        a_tile.load(a[i], top + i * 16 + lane % 16, depth + lane / 16 * 8);
        b_tile.load(b[i], left + i * 16 + lane / 16 * 8 + lane % 8, depth + lane / 8 % 2 * 8);
      }
#pragma unroll
      for (uint32_t i = 0; i < 4; ++i)
#pragma unroll
        for (uint32_t j = 0; j < 8; ++j) {
          auto &sum = sums[i][j];
          nvptx::mma<mod::sync, mod::aligned, mod::m16n8k16, mod::row, mod::col>(sum, a[i], b[j / 2][j % 2], sum);
        }
    }
  }

  __device__ __forceinline__ void store(Matrix<float> c, uint32_t tile_top, uint32_t tile_left) const {
    using Layout = nvptx::layout::mma_c;
#pragma unroll
    for (uint32_t i = 0; i < 4; ++i)
#pragma unroll
      for (uint32_t j = 0; j < 8; ++j)
#pragma unroll
        for (uint32_t element = 0; element < 4; ++element) {
          uint32_t row = tile_top + top + i * 16 + Layout::row(lane, element);
          uint32_t column = tile_left + left + j * 8 + Layout::column(lane, element);
          nvptx::st<mod::global>(row < c.rows && column < c.columns, c.row(row) + column, sums[i][j][element]);
        }
  }
};

template <class Element>
__device__ __forceinline__ void multiply(Matrix<const Element> a, Matrix<const Element> b, Matrix<float> c) {
  __shared__ Tile<Element> a_tiles[STAGES], b_tiles[STAGES];
  uint32_t top = blockIdx.x * TILE, left = blockIdx.y * TILE;
  auto fetch = [&](uint32_t step) {
    a_tiles[step % STAGES].fetch(a, top, step * TILE_K);
    b_tiles[step % STAGES].fetch(b, left, step * TILE_K);
    nvptx::cp<mod::async, mod::commit_group>();
  };
  for (uint32_t step = 0; step < STAGES - 1; ++step)
    fetch(step);

  Quarter quarter;
  for (uint32_t step = 0; step * TILE_K < a.columns; ++step) {
    // After the barrier this step's stage is full, and no warp still reads that of the step before.
    nvptx::cp<mod::async, mod::wait_group, STAGES - 2>();
    __syncthreads();
    fetch(step + STAGES - 1);
    quarter.add(a_tiles[step % STAGES], b_tiles[step % STAGES]);
  }
  quarter.store(c, top, left);
}

extern "C" __global__ void __launch_bounds__(THREADS)
    gemm_sm80(const __nv_bfloat16 *a, const __nv_bfloat16 *b, float *c, uint32_t m, uint32_t n, uint32_t k) {
  multiply<__nv_bfloat16>({a, m, k}, {b, n, k}, {c, m, n});
}

extern "C" __global__ void __launch_bounds__(THREADS)
    gemm_sm80_half(const __half *a, const __half *b, float *c, uint32_t m, uint32_t n, uint32_t k) {
  multiply<__half>({a, m, k}, {b, n, k}, {c, m, n});
}
