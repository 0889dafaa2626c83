// Stands in for the generated headers: what the timed examples call, as one would write it without them.
#pragma once
#include <stdint.h>

struct nvptx_bf16 {
  uint16_t bits;
};
struct nvptx_bf16x2 {
  uint32_t bits;
};
struct nvptx_s32x2 {
  int32_t v[2];
};
struct nvptx_f32x128 {
  float v[128];
};

#define INLINE __device__ __forceinline__
#define SHARED(pointer) "r"(uint32_t(__cvta_generic_to_shared(pointer)))
#define TWO(d, i) "+f"((d)->v[i]), "+f"((d)->v[i + 1])
#define EIGHT(d, i) TWO(d, i), TWO(d, i + 2), TWO(d, i + 4), TWO(d, i + 6)
#define QUARTER(d, i) EIGHT(d, i), EIGHT(d, i + 8), EIGHT(d, i + 16), EIGHT(d, i + 24)
#define SUMS(d) QUARTER(d, 0), QUARTER(d, 32), QUARTER(d, 64), QUARTER(d, 96)

namespace nvptx {
template <class Packet> INLINE Packet ldg(const Packet *packet) {
  Packet copy;
  uint32_t *w = copy.words;
  asm("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%8]; ld.global.nc.v4.u32 {%4, %5, %6, %7}, [%8 + 16];"
      : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3]), "=r"(w[4]), "=r"(w[5]), "=r"(w[6]), "=r"(w[7])
      : "l"(packet));
  return copy;
}
} // namespace nvptx

INLINE uint32_t ptx_redux_sync_add_u32(uint32_t value, uint32_t members) {
  asm volatile("redux.sync.add.u32 %0, %0, %1;" : "+r"(value) : "r"(members));
  return value;
}

INLINE uint32_t ptx_shfl_sync_idx_b32(uint32_t value, uint32_t lane, uint32_t bounds, uint32_t members) {
  asm volatile("shfl.sync.idx.b32 %0, %0, %1, %2, %3;" : "+r"(value) : "r"(lane), "r"(bounds), "r"(members));
  return value;
}

INLINE void ptx_red_relaxed_gpu_global_add_u32(uint32_t *total, uint32_t value) {
  asm volatile("red.relaxed.gpu.global.add.u32 [%0], %1;" ::"l"(total), "r"(value) : "memory");
}

INLINE uint64_t ptx_cvta_to_shared_u64(const void *pointer) { return __cvta_generic_to_shared(pointer); }

INLINE nvptx_bf16x2 ptx_cvt_rn_bf16x2_f32(float upper, float lower) {
  nvptx_bf16x2 pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair.bits) : "f"(upper), "f"(lower));
  return pair;
}

INLINE void ptx_fence_proxy_async_shared_cta() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

INLINE void ptx_mbarrier_init_shared_b64(uint64_t *barrier, uint32_t count) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::SHARED(barrier), "r"(count) : "memory");
}

INLINE void ptx_mbarrier_arrive_shared_b64(uint64_t *barrier) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::SHARED(barrier) : "memory");
}

INLINE void ptx_mbarrier_arrive_expect_tx_release_cta_shared_cta_b64(uint64_t *barrier, uint32_t bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::SHARED(barrier), "r"(bytes) : "memory");
}

// The loop is within the statement, where it needs no register for the answer.
INLINE bool ptx_mbarrier_try_wait_parity_shared_cta_b64(uint64_t *barrier, uint32_t parity) {
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }"
               :
               : SHARED(barrier), "r"(parity)
               : "memory");
  return true;
}

INLINE void ptx_cp_async_bulk_tensor_2d_shared_cta_global_tile_mbarrier_complete_tx_bytes(void *to, const void *map,
                                                                                          nvptx_s32x2 at,
                                                                                          uint64_t *barrier) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               :
               : SHARED(to), "l"(map), "r"(at.v[0]), "r"(at.v[1]), SHARED(barrier)
               : "memory");
}

#define ptx_wgmma_fence_sync_aligned_f32x128(d) asm volatile("wgmma.fence.sync.aligned;" : SUMS(d)::"memory")
#define ptx_wgmma_commit_group_sync_aligned() asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory")
#define ptx_wgmma_wait_group_sync_aligned_f32x128(d, pending)                                                          \
  asm volatile("wgmma.wait_group.sync.aligned " #pending ";" : SUMS(d)::"memory")

#define ptx_wgmma_mma_async_sync_aligned_m64n256k16_f32_bf16_bf16(d, a, b, accumulate, ...)                            \
  asm volatile(                                                                                                        \
      "{ .reg .pred p; setp.ne.b32 p, %130, 0; wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 {"                \
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, "      \
      "%23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, "      \
      "%44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, "      \
      "%65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, "      \
      "%86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, "     \
      "%106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, "   \
      "%124, %125, %126, %127"                                                                                         \
      "}, %128, %129, p, " #__VA_ARGS__ "; }"                                                                          \
      : SUMS(d)                                                                                                        \
      : "l"(a), "l"(b), "r"(int(accumulate)))
