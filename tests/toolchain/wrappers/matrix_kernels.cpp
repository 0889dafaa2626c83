// The expected values are worked out from the tables and formulas of the PTX manual.
#include <nvptx/matrix.hpp>
#include <nvptx/mma.hpp>
#include <nvptx/sreg.h>
#include <nvptx/tcgen05_mma.hpp>
#include <nvptx/wgmma.hpp>

using namespace nvptx;

constexpr wgmma_descriptor WGMMA;
static_assert(WGMMA == 0);
static_assert(WGMMA.address(0x0103fff0) == 0x3fff, "the block's rank in its cluster is dropped");
static_assert(WGMMA.address(0x400).advance(0x20) == 0x42);
static_assert(WGMMA.address(0x400).leading_offset(16).advance(0xffffffe0) == 0x1003e, "a step back carries nowhere");
static_assert(WGMMA.leading_offset(512).stride_offset(1024).base_offset(5) == 0x000a004000200000);
static_assert(WGMMA.swizzle(wgmma_swizzle::bytes32) == 0xc000000000000000);
static_assert(WGMMA.swizzle(wgmma_swizzle::bytes32).swizzle(wgmma_swizzle::bytes128) == 0x4000000000000000);

constexpr tcgen05_descriptor TCGEN05;
static_assert(TCGEN05 == 0x0000400000000000);
static_assert(TCGEN05.address(0x400).leading_offset(16).stride_offset(1024).swizzle(tcgen05_swizzle::bytes128) ==
              0x4000404000010040);
static_assert(TCGEN05.leading_is_address(true).leading_offset(0x1000400) == 0x0010400000400000);
static_assert(TCGEN05.base_offset(7).leading_is_address(true).second_segment(true).swizzle(tcgen05_swizzle::bytes32) ==
              0xc03e400000000000);

constexpr tcgen05_instruction_descriptor PLAIN;
static_assert(PLAIN.m(256).n(8).d_type(tcgen05_accumulator::s32).a_type(tcgen05_type::s8).saturate(true) == 0x100200a8);
static_assert(PLAIN.b_type(tcgen05_type::e2m1).sparse(true).selector(3).negate_a(true).transpose_b(true) == 0x00013407);
static_assert(PLAIN.negate_b(true).transpose_a(true).double_k(true).max_shift(tcgen05_shift::by16) == 0xa000c000);

constexpr tcgen05_mxf8f6f4_descriptor MXF8F6F4;
static_assert(MXF8F6F4.m(256).n(256).a_type(tcgen05_type::e3m2).scale_a_id(3).scale_b_id(1) == 0x70c00210);
static_assert(MXF8F6F4.scale_a_128_lanes(true).double_k(true) == 0x84800000);

constexpr tcgen05_mxf4_descriptor MXF4;
static_assert(MXF4.m(128).n(64).scale_type(tcgen05_scale::ue8m0).k96(true) == 0x88900480);
static_assert(MXF4.double_k(true).sparsity_v1(true).scale_type(tcgen05_scale::ue5m3) == 0x01001488);

template <class Layout> NVPTX_CONSTEXPR bool lies_at(uint32_t thread, uint32_t element, uint32_t row, uint32_t column) {
  return Layout::row(thread, element) == row && Layout::column(thread, element) == column;
}
static_assert(lies_at<layout::mma_a<1>>(30, 3, 15, 6));
static_assert(lies_at<layout::mma_a<4>>(6, 9, 1, 25));
static_assert(lies_at<layout::mma_b<8>>(7, 10, 58, 1));
static_assert(lies_at<layout::mma_c>(13, 3, 11, 3));
static_assert(lies_at<layout::mma_quads_c_f32>(27, 6, 7, 6) && layout::mma_quads_c_f32::matrix(27, 6) == 2);
static_assert(lies_at<layout::wgmma_d>(127, 127, 63, 255));
static_assert(lies_at<layout::matrix_rows<2>>(9, 7, 2, 3) && layout::matrix_rows<2>::matrix(9, 7) == 3);

#if NVPTX_ARCH
// Each kernel is compiled as it stands, and with its twin's arithmetic under `BY_HAND`.
extern "C" __attribute__((global)) void product(float *out, uint32_t stage) {
  __attribute__((shared, aligned(1024))) static char tiles[4][8192];
  uint32_t thread = ptx_sreg_tid_x() % 128;
#ifdef BY_HAND
  uint64_t a = (shared_address(tiles) & 0x3ffff) >> 4 | 0x4000004000000000, b = a + stage % 4 * 512;
#else
  auto a = wgmma_descriptor().swizzle(wgmma_swizzle::bytes128).stride_offset(1024).address(tiles);
  auto b = a.advance(stage % 4 * 8192);
#endif
  float d[8] = {};
  wgmma_fence(d);
  wgmma<mod::mma_async, mod::sync, mod::aligned, mod::m64n16k16, mod::f32, mod::f16, mod::f16, 1, 1, 0, 0>(d, a, b,
                                                                                                           true);
  wgmma<mod::commit_group, mod::sync, mod::aligned>();
  wgmma_wait<0>(d);
#pragma unroll
  for (uint32_t element = 0; element < 8; ++element) {
#ifdef BY_HAND
    uint32_t row = (thread >> 5 << 4) + ((thread & 31) >> 2) + (element & 2) * 4;
    uint32_t column = (thread & 3) * 2 + (element & 1) + (element & 4) * 2;
#else
    uint32_t row = layout::wgmma_d::row(thread, element), column = layout::wgmma_d::column(thread, element);
#endif
    out[row * 16 + column] = d[element];
  }
}
#endif
