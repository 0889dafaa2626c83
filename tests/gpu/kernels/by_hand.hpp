// Stands in for the generated nvptx.hpp: the calls that the examples make, as one would write them in `asm`.
// Each function is for one instruction, and ignores the modifiers that the examples never vary.
#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>
#include <type_traits>

#define INLINE __device__ __forceinline__
#define SHARED(pointer) "r"(uint32_t(__cvta_generic_to_shared(pointer)))

namespace nvptx {

using modifier = int;

namespace mod {
// clang-format off
enum : modifier {
  _2d, acquire, add, aligned, arrive, async, bulk, cg, cluster, col, commit_group, cta, expect_tx, f32, global, gpu, init,
  ignore, loop, m16n8k16, m8n8, mbarrier_complete_tx_bytes, mma_async, parity, proxy, relaxed, release, rn, row, shared,
  shared_cta, src, sync, tensor, try_wait, wait_group, x4
};
// clang-format on
template <int M, int N, int K> constexpr modifier shape = N;
template <class T> constexpr bool type = std::is_same_v<T, __half>;
template <class T> constexpr T *as = nullptr;
} // namespace mod

template <class T, int N> struct alignas(sizeof(T) * N) vector {
  T v[N];
};

// Flags.

#define IN_SCOPE(Scope, start, rest, ...)                                                                              \
  if constexpr (Scope == mod::cta)                                                                                     \
    asm volatile(start ".cta" rest __VA_ARGS__ : "memory");                                                            \
  else if constexpr (Scope == mod::cluster)                                                                            \
    asm volatile(start ".cluster" rest __VA_ARGS__ : "memory");                                                        \
  else                                                                                                                 \
    asm volatile(start ".gpu" rest __VA_ARGS__ : "memory")

template <modifier, modifier Scope, modifier> INLINE void st(uint32_t *flag, uint32_t value) {
  IN_SCOPE(Scope, "st.release", ".global.u32 [%0], %1;", : : "l"(flag), "r"(value));
}

template <modifier, modifier Scope, modifier> INLINE uint32_t ld(const uint32_t *flag) {
  uint32_t value;
  IN_SCOPE(Scope, "ld.acquire", ".global.u32 %0, [%1];", : "=r"(value) : "l"(flag));
  return value;
}

template <modifier, modifier Scope, modifier...> INLINE uint32_t atom(uint32_t *counter, uint32_t value) {
  uint32_t old;
  IN_SCOPE(Scope, "atom.relaxed", ".global.add.u32 %0, [%1], %2;", : "=r"(old) : "l"(counter), "r"(value));
  return old;
}

// Products on sm_80.

template <modifier...> INLINE void cp(bool guard, void *to, const void *from, bool is_zero) {
  asm volatile("{ .reg .pred p, q; setp.ne.b32 p, %0, 0; setp.ne.b32 q, %3, 0;"
               "@p cp.async.cg.shared.global [%1], [%2], 16, q; }"
               :
               : "r"(int(guard)), SHARED(to), "l"(from), "r"(int(is_zero))
               : "memory");
}

template <modifier, modifier Step, int Pending = 0> INLINE void cp() {
  if constexpr (Step == mod::commit_group)
    asm volatile("cp.async.commit_group;" ::: "memory");
  else
    asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

template <modifier..., class Fragment> INLINE void ldmatrix(Fragment &fragment, const void *row) {
  auto *d = reinterpret_cast<uint32_t *>(fragment);
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(d[0]), "=r"(d[1]), "=r"(d[2]), "=r"(d[3])
               : SHARED(row));
}

#define MMA(type)                                                                                                      \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 "                                          \
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                                       \
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                                        \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

template <modifier..., class Element> INLINE void mma(float *d, Element *a_elements, Element *b_elements, float *) {
  auto *a = reinterpret_cast<uint32_t *>(a_elements), *b = reinterpret_cast<uint32_t *>(b_elements);
  if constexpr (mod::type<Element>)
    MMA("f16");
  else
    MMA("bf16");
}

template <modifier> INLINE void st(bool guard, float *to, float value) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.f32 [%1], %2; }"
               :
               : "r"(int(guard)), "l"(to), "f"(value)
               : "memory");
}

namespace layout {
struct mma_c {
  static INLINE uint32_t row(uint32_t lane, uint32_t i) { return (lane >> 2) + (i & 2) * 4; }
  static INLINE uint32_t column(uint32_t lane, uint32_t i) { return (lane & 3) * 2 + (i & 1); }
};
struct wgmma_d {
  static INLINE uint32_t row(uint32_t thread, uint32_t i) { return (thread >> 5) * 16 + mma_c::row(thread & 31, i); }
  static INLINE uint32_t column(uint32_t thread, uint32_t i) { return (i >> 2) * 8 + mma_c::column(thread, i); }
};
} // namespace layout

// Products on Hopper.

template <modifier Step, modifier...> INLINE void mbarrier(uint64_t *barrier, uint32_t number) {
  if constexpr (Step == mod::init)
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::SHARED(barrier), "r"(number) : "memory");
  else if constexpr (Step == mod::arrive)
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::SHARED(barrier), "r"(number) : "memory");
  else
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }"
                 :
                 : SHARED(barrier), "r"(number)
                 : "memory");
}

template <modifier...> INLINE void mbarrier(uint64_t *barrier) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::SHARED(barrier) : "memory");
}

template <modifier> INLINE auto elect(uint32_t members) {
  struct {
    uint32_t elected;
  } result;
  asm volatile("{ .reg .pred p; elect.sync _|p, %1; selp.b32 %0, 1, 0, p; }" : "=r"(result.elected) : "r"(members));
  return result;
}

template <modifier...> INLINE void fence() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

template <modifier...> INLINE void cp(void *to, const void *map, uint2 at, uint64_t *barrier) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               :
               : SHARED(to), "l"(map), "r"(at.x), "r"(at.y), SHARED(barrier)
               : "memory");
}

template <modifier, auto *Result> INLINE auto cvt(float upper, float lower) {
  std::remove_pointer_t<decltype(Result)> pair;
  auto &bits = reinterpret_cast<uint32_t &>(pair);
  if constexpr (std::is_same_v<decltype(pair), vector<__half, 2>>)
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(upper), "f"(lower));
  else
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(upper), "f"(lower));
  return pair;
}

enum wgmma_swizzle : uint64_t { bytes128 = 1 };

struct wgmma_descriptor {
  uint64_t bits = 0;
  INLINE wgmma_descriptor address(const void *start) {
    return {bits | (__cvta_generic_to_shared(start) >> 4 & 0x3fff)};
  }
  INLINE wgmma_descriptor stride_offset(uint64_t bytes) { return {bits | bytes >> 4 << 32}; }
  INLINE wgmma_descriptor swizzle(wgmma_swizzle mode) { return {bits | mode << 62}; }
  INLINE wgmma_descriptor advance(uint32_t bytes) { return {bits + (bytes >> 4)}; }
};

#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define SIXTY_FOUR(i) SIXTEEN(i), SIXTEEN(i + 16), SIXTEEN(i + 32), SIXTEEN(i + 48)
#define TEN(tens)                                                                                                      \
  "%" #tens "0, %" #tens "1, %" #tens "2, %" #tens "3, %" #tens "4, %" #tens "5, %" #tens "6, %" #tens "7, %" #tens    \
  "8, %" #tens "9, "
#define FIRST_SIXTY TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5)

template <auto...> INLINE void wgmma(float (&d)[64], wgmma_descriptor a, wgmma_descriptor b, bool accumulate) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %66, 0; wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 "
               "{" FIRST_SIXTY "%60, %61, %62, %63}, %64, %65, p, 1, 1, 0, 0; }"
               : SIXTY_FOUR(0)
               : "l"(a.bits), "l"(b.bits), "r"(int(accumulate)));
}

template <auto...> INLINE void wgmma(float (&d)[128], wgmma_descriptor a, wgmma_descriptor b, bool accumulate) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %130, 0; wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 "
               "{" FIRST_SIXTY TEN(6) TEN(7) TEN(8) TEN(9) TEN(10)
                   TEN(11) "%120, %121, %122, %123, %124, %125, %126, %127}, %128, %129, p, 1, 1, 0, 0; }"
               : SIXTY_FOUR(0), SIXTY_FOUR(64)
               : "l"(a.bits), "l"(b.bits), "r"(int(accumulate)));
}

template <modifier...> INLINE void wgmma() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int N> INLINE void hold(float (&d)[N]) {
#pragma unroll
  for (float &sum : d)
    asm volatile("" : "+f"(sum)::"memory");
}

template <class... Sums> INLINE void wgmma_fence(Sums &...sums) {
  (hold(sums), ...);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

template <int Pending, class... Sums> INLINE void wgmma_wait(Sums &...sums) {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
  (hold(sums), ...);
}

} // namespace nvptx
