// Kernels on wgmma's fence and wait with several operands, in C and C++. With BY_HAND they are the twins in plain asm.
#include <nvptx/sreg.h>
#include <nvptx/wgmma.h>
#ifdef WITH_TOOLKIT
#include <cuda/std/array>
#include <cuda_fp16.h>
#endif

#ifdef __cplusplus
#define KERNEL extern "C" __attribute__((global))
#else
#define KERNEL __attribute__((nvptx_kernel))
#endif

#define HOLD_BY_HAND(constraint, array, length)                                                                        \
  _Pragma("unroll") for (int i = 0; i < length; ++i) NVPTX_ASM volatile("" : constraint((array)[i])::"memory")
#define FENCE_BY_HAND NVPTX_ASM volatile("wgmma.fence.sync.aligned;" :: : "memory")
#define WAIT_BY_HAND NVPTX_ASM volatile("wgmma.wait_group.sync.aligned 0;" :: : "memory")

// Left alone, a compiler sinks the arithmetic for `b` into the branch that uses it.
KERNEL void a_from_registers(const uint32_t *in, float *out, uint64_t desc, int twice) {
  nvptx_f32x4 d = {{0}};
  uint32_t thread = ptx_sreg_tid_x(), q = in[thread], r = in[thread + 128];
  nvptx_b32x4 a, b;
  for (int i = 0; i < 4; ++i) {
    a.v[i] = (q >> 4 * i & 0x000f000f) | 0x64006400;
    b.v[i] = (r >> 4 * i & 0x000f000f) | 0x64006400;
  }
#if defined(BY_HAND)
  HOLD_BY_HAND("+f", d.v, 4);
  HOLD_BY_HAND("+r", a.v, 4);
  HOLD_BY_HAND("+r", b.v, 4);
  FENCE_BY_HAND;
#elif defined(WITHOUT_A)
  ptx_wgmma_fence_sync_aligned_f32x4(&d);
#elif defined(__cplusplus)
  nvptx::wgmma_fence(d, a, b.v);
#else
  nvptx_wgmma_hold(a.v);
  nvptx_wgmma_hold(b.v);
  ptx_wgmma_fence_sync_aligned_f32x4(&d);
#endif
  ptx_wgmma_mma_async_sync_aligned_m64n8k16_f32_f16_f16_a_regs(&d, a, desc, true, 1, 1, 0);
  if (twice)
    ptx_wgmma_mma_async_sync_aligned_m64n8k16_f32_f16_f16_a_regs(&d, b, desc + 2, true, 1, 1, 0);
  ptx_wgmma_commit_group_sync_aligned();
#if defined(BY_HAND)
  WAIT_BY_HAND;
  HOLD_BY_HAND("+f", d.v, 4);
#elif defined(__cplusplus)
  nvptx::wgmma_wait<0>(d);
#else
  ptx_wgmma_wait_group_sync_aligned_f32x4(&d, 0);
#endif
  for (int i = 0; i < 4; ++i)
    out[thread * 4 + i] = d.v[i];
}

KERNEL void two_accumulators(uint64_t a, uint64_t b, float *out, int steps) {
  nvptx_f32x32 x = {{0}}, y = {{0}};
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
#if defined(BY_HAND)
    HOLD_BY_HAND("+f", x.v, 32);
    HOLD_BY_HAND("+f", y.v, 32);
    FENCE_BY_HAND;
#elif defined(__cplusplus)
    nvptx::wgmma_fence(x, y);
#else
    nvptx_wgmma_hold(y.v);
    ptx_wgmma_fence_sync_aligned_f32x32(&x);
#endif
    ptx_wgmma_mma_async_sync_aligned_m64n64k16_f32_f16_f16(&x, a + step, b, true, 1, 1, 0, 0);
    ptx_wgmma_mma_async_sync_aligned_m64n64k16_f32_f16_f16(&y, a + step + 64, b, true, 1, 1, 0, 0);
    ptx_wgmma_commit_group_sync_aligned();
#if defined(BY_HAND)
    WAIT_BY_HAND;
    HOLD_BY_HAND("+f", x.v, 32);
    HOLD_BY_HAND("+f", y.v, 32);
#elif defined(__cplusplus)
    nvptx::wgmma_wait<0>(x, y);
#else
    ptx_wgmma_wait_group_sync_aligned_f32x32(&x, 0);
    nvptx_wgmma_hold(y.v);
#endif
  }
  out += ptx_sreg_tid_x();
#pragma unroll
  for (int i = 0; i < 32; ++i)
    out[i * 128] = x.v[i] + y.v[i];
}

#ifdef __cplusplus
#if defined(WITH_TOOLKIT) && !defined(BY_HAND)
typedef cuda::std::array<cuda::std::array<float, 4>, 2> Sums;
typedef __half2 Halves;
#else
typedef float Sums[2][4];
typedef uint32_t Halves;
#endif

// The products are plain asm, so that they take any container.
KERNEL void containers(const uint32_t *in, float *out, uint32_t *narrow_out, uint64_t desc, int twice) {
  uint32_t thread = ptx_sreg_tid_x(), q = in[thread];
  Sums sums = {};
  Halves a[2][4], narrow[2];
  for (int i = 0; i < 8; ++i)
    a[i / 4][i % 4] = nvptx::bit_cast<Halves>((q >> i & 0x000f000f) | 0x64006400);
  for (int i = 0; i < 2; ++i)
    narrow[i] = nvptx::bit_cast<Halves>(in[thread + 128 * (i + 1)]);
#ifdef BY_HAND
  HOLD_BY_HAND("+f", sums[0], 4);
  HOLD_BY_HAND("+f", sums[1], 4);
  HOLD_BY_HAND("+r", narrow, 2);
  HOLD_BY_HAND("+r", a[0], 4);
  HOLD_BY_HAND("+r", a[1], 4);
  FENCE_BY_HAND;
#else
  nvptx::wgmma_fence(sums, narrow, a);
#endif
#define BITS(value) nvptx::bit_cast<uint32_t>(value)
#define PRODUCT(d, a)                                                                                                  \
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, {%4, %5, %6, %7}, %8, 1, 1, 1, 0;" \
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                                        \
               : "r"(BITS(a[0])), "r"(BITS(a[1])), "r"(BITS(a[2])), "r"(BITS(a[3])), "l"(desc))
  PRODUCT(sums[0], a[0]);
  uint32_t low = BITS(narrow[0]), high = BITS(narrow[1]);
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%0, %1}, %2, %2, 1, 1, 1, 0, 0;"
               : "+r"(low), "+r"(high)
               : "l"(desc));
  narrow[0] = nvptx::bit_cast<Halves>(low);
  narrow[1] = nvptx::bit_cast<Halves>(high);
  if (twice)
    PRODUCT(sums[1], a[1]);
  ptx_wgmma_commit_group_sync_aligned();
#ifdef BY_HAND
  WAIT_BY_HAND;
  HOLD_BY_HAND("+f", sums[0], 4);
  HOLD_BY_HAND("+f", sums[1], 4);
  HOLD_BY_HAND("+r", narrow, 2);
  HOLD_BY_HAND("+r", a[0], 4);
  HOLD_BY_HAND("+r", a[1], 4);
#else
  nvptx::wgmma_wait<0>(sums, narrow, a);
#endif
  for (int i = 0; i < 4; ++i)
    out[i * 128 + thread] = sums[0][i] + sums[1][i];
  narrow_out[thread] = BITS(narrow[0]) ^ BITS(narrow[1]);
}
#endif
