// What follows from the types of a kernel's own variables. FileCheck reads the comments.
#include <cuda/std/array>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <nvptx.hpp>

namespace m = nvptx::mod;
#define KERNEL extern "C" __global__ void

// CHECK-LABEL: .entry from_pointers
KERNEL from_pointers(unsigned long long *counter, size_t *size, volatile int *flag, float *sum, __half2 *halves) {
  // CHECK: atom.relaxed.gpu.global.add.u64
  *size = nvptx::atom<m::relaxed, m::gpu, m::global, m::add>(counter, 1);
  // CHECK: atom.acquire.cta.max.u64
  nvptx::atom<m::max, m::cta, m::acquire>(size, 2);
  // CHECK: atom.min.s32
  nvptx::atom<m::min>(flag, -1);
  // CHECK: atom.and.b32
  nvptx::atom<m::and_>(flag, 7);
  // CHECK: red.global.add.f32
  nvptx::red<m::global, m::add>(sum, 1.0f);
  // CHECK: red.add.noftz.f16x2
  nvptx::red<m::add, m::noftz>(halves, halves[1]);
}

template <nvptx::modifier Scope, nvptx::modifier Hint, class T> __device__ T acquire(const T *from) {
  return nvptx::ld<m::acquire, Scope, m::global, Hint>(from);
}

// CHECK-LABEL: .entry vectors
KERNEL vectors(int4 *words, float2 *pairs, double2 *wide, uchar4 *bytes, float (*rows)[4]) {
  // CHECK: ld.acquire.gpu.global.L1::no_allocate.v4.s32
  words[1] = acquire<m::gpu, m::L1_no_allocate>(words);
  // CHECK: ld.acquire.sys.global.v2.f32
  pairs[1] = acquire<m::sys, m::none>(pairs);
  // CHECK: st.global.v2.f64
  nvptx::st<m::global>(wide, wide[1]);
  // CHECK: ld.global.nc.v4.u8
  bytes[1] = nvptx::ld<m::global, m::nc>(bytes);
  // CHECK: ld.global.v4.f32
  float row[4];
  nvptx::ld<m::global>(row, rows[0]);
  // CHECK: st.volatile.global.v4.f32
  nvptx::st<m::volatile_, m::global>(rows[1], row);
}

// CHECK-LABEL: .entry small_floats
KERNEL small_floats(__half *halves, __nv_bfloat162 *pairs, __nv_fp8x2_e4m3 *eighths, const float *wide) {
  // CHECK: fma.rn.f16
  halves[0] = nvptx::fma<m::rn>(halves[1], halves[2], halves[3]);
  // CHECK: max.bf16x2
  pairs[0] = nvptx::max<>(pairs[1], pairs[2]);
  // CHECK: cvt.rn.satfinite.e4m3x2.f32
  eighths[0] = nvptx::cvt<m::rn, m::satfinite, m::as<__nv_fp8x2_e4m3>>(wide[0], wide[1]);
  // CHECK: cvt.rz.f16.f32
  halves[1] = nvptx::cvt<m::rz, m::type<__half>, m::f32>(wide[2]);
}

// CHECK-LABEL: .entry fragments
KERNEL fragments(float *out, uint64_t descriptor) {
  __shared__ alignas(16) __half tile[16][16];
  uint32_t a[4];
  cuda::std::array<uint32_t, 2> b;
  // CHECK: ldmatrix.sync.aligned.m8n8.x4.shared.b16
  nvptx::ldmatrix<m::sync, m::aligned, m::m8n8, m::shared, m::b16>(a, &tile[threadIdx.x % 16][0]);
  // CHECK: ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16
  nvptx::ldmatrix<m::sync, m::aligned, m::m8n8, m::trans, m::shared, m::b16>(b, nvptx::shared_address(tile) + 16);
  float c[4] = {};
  // CHECK: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
  nvptx::mma<m::sync, m::aligned, m::shape<16, 8, 16>, m::row, m::col, m::f32, m::f16, m::f16, m::f32>(c, a, b, c);
  float d[32] = {c[0], c[1], c[2], c[3]};
  // CHECK: wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16
  nvptx::wgmma<m::mma_async, m::sync, m::aligned, m::shape<64, 64, 16>, m::f32, m::type<__nv_bfloat16>, m::bf16, 1, 1,
               0, 0>(d, descriptor, descriptor, true);
  for (int i = 0; i < 32; ++i)
    out[i] = d[i];
}

// CHECK-LABEL: .entry guards_and_results
KERNEL guards_and_results(const int4 *from, uint32_t *out, int count) {
  __shared__ int4 tile[32];
  // CHECK: @{{.*}} cp.async.cg.shared.global [{{.*}}], [{{.*}}], 16;
  nvptx::cp<m::async, m::cg, m::shared, m::global, 16>((int)threadIdx.x < count, tile + threadIdx.x, from);
  // CHECK: mov.u32 {{.*}}, %laneid;
  out[0] = nvptx::sreg<m::laneid>();
  // CHECK: elect.sync
  auto [leader, is_leader] = nvptx::elect<m::sync>(~0u);
  out[is_leader] = leader;
}

template <class T> __device__ T largest(T value) {
  if constexpr (nvptx::has::redux<m::sync, m::max, m::type<T>>)
    return nvptx::redux<m::sync, m::max>(value, ~0u);
  else
    return nvptx::max<>(value, nvptx::shfl<m::sync, m::bfly>(value, 1, 31, ~0u));
}

// Only Blackwell reduces floats.
// CHECK-LABEL: .entry queries
KERNEL queries(int *whole, float *real) {
  // CHECK: redux.sync.max.s32
  *whole = largest(*whole);
  // CHECK-NOT: redux
  // CHECK: shfl.sync.bfly.b32
  *real = largest(*real);
  if constexpr (nvptx::has::tcgen05<m::wait_ld, m::sync, m::aligned>)
    nvptx::tcgen05<m::wait_ld, m::sync, m::aligned>();
  // CHECK-NOT: tcgen05
}

// CHECK-LABEL: .entry from_packed_elements
KERNEL from_packed_elements(const uint4 *in, float4 *out) {
  auto a = nvptx::bit_cast<nvptx::vector<__nv_fp8_e5m2, 16>>(*in);
  __nv_fp8_e4m3 b[8] = {};
  // CHECK: mma.sync.aligned.m16n8k32.row.col.f32.e5m2.e4m3.f32
  *out = nvptx::mma<m::sync, m::aligned, m::m16n8k32, m::row, m::col>(a, b, *out);
}

// CHECK-LABEL: .entry untyped_bits
KERNEL untyped_bits(float *out, uint32_t *words, uint32_t address) {
  // CHECK-NOT: cvt.rn.
  out[0] = nvptx::ld<m::shared, m::b32>(address);
  out[1] = nvptx::cvt<m::rna, m::tf32, m::f32>(out[2]);
  out[3] = nvptx::ld<m::shared, m::v4, m::b32>(address)[2];
  *(float4 *)(out + 4) = nvptx::ld<m::shared, m::v4, m::b32>(address + 16);
  auto word = nvptx::ld<m::volatile_, m::shared, m::b32>(address);
  if (word != 0)
    words[word % 4] = nvptx::popc<>(word) + (word >> 1);
}

// CHECK-LABEL: .entry through_a_view
KERNEL through_a_view(float *sums, uint4 a, uint2 b) {
  auto &c = nvptx::view<4>(sums + 4 * threadIdx.x);
  // CHECK-NOT: {{global.*[bu]8}}
  // CHECK: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
  // CHECK-NOT: {{global.*[bu]8}}
  nvptx::mma<m::sync, m::aligned, m::m16n8k16, m::row, m::col, m::f32, m::f16, m::f16, m::f32>(c, a, b, c);
}

// Two families have `mul` and `st`. The one whose variant fits better takes the call.
// CHECK-LABEL: .entry across_families
KERNEL across_families(unsigned char *byte, __half *halves, float *real) {
  // CHECK: st.global.u8
  nvptx::st<m::global>(byte, true);
  // CHECK: mul.rn.f16
  halves[0] = nvptx::mul<m::rn>(halves[1], halves[2]);
  // CHECK: mul.rz.f32
  real[0] = nvptx::mul<m::rz>(real[1], real[2]);
}

// CHECK-LABEL: .entry wide_shuffle
KERNEL wide_shuffle(double *values) {
  // CHECK-COUNT-2: shfl.sync.up.b32 {{.*}}|
  auto [value, is_valid] = nvptx::shfl<m::sync, m::up, m::pred>(*values, 1, 0, ~0u);
  values[is_valid] = value;
}

// CHECK-LABEL: .entry array_shuffle
KERNEL array_shuffle(float *values) {
  const float three[] = {values[0], values[1], values[2]};
  // CHECK-COUNT-3: shfl.sync.bfly.b32
  auto moved = nvptx::shfl<m::sync, m::bfly>(three, 1, 31, ~0u);
  *values = moved[0] + moved[1] + moved[2];
}

// CHECK-LABEL: .entry halves_in_memory
KERNEL halves_in_memory(__half2 *from, __half2 *to) {
  // CHECK-NOT: {{global.*[bu]8}}
  // CHECK: st.global.v4.b32
  nvptx::st<m::global, m::v4, m::b32>(to, nvptx::view<4>(from));
}

// A packed result is a number, whatever its parts were.
// CHECK-LABEL: .entry packed
KERNEL packed(uint32_t *word, ushort2 parts) {
  // CHECK: mov.b32 {{.*}}, {
  *word = nvptx::mov<m::b32, m::pack, m::v2>(parts);
}

// CHECK-LABEL: .entry mixed_integers
KERNEL mixed_integers(unsigned *word, long long *wide, __half2 *pairs) {
  // CHECK: max.u32
  *word = nvptx::max<>(0, *word);
  // CHECK: min.s64
  *wide = nvptx::min<>(*word, *wide);
  // CHECK: prmt.b32
  pairs[0] = nvptx::prmt<>(pairs[1], pairs[2], 0x5410);
}

struct Id {
  int number;
};
struct Weight {
  float number;
};
struct BitFields {
  unsigned x : 16, y : 16;
};
template <> inline constexpr nvptx::modifier m::type<Id> = m::s32;
template <> inline constexpr nvptx::modifier m::type<Weight> = m::f32;
static_assert(m::type<const Id> == m::s32);

// CHECK-LABEL: .entry own_numbers
KERNEL own_numbers(long long *wide, const Id *id, double *real, const Weight *weight, BitFields *fields) {
  // CHECK: {{ld.global(.nc)?.s32 %rd|cvt.s64.s32}}
  nvptx::st<m::global>(wide, *id);
  // CHECK: cvt.f64.f32
  nvptx::st<m::global>(real, *weight);
  // CHECK: ld.global.cv.b32
  fields[1] = nvptx::ld<m::global, m::cv>(fields);
}

// CHECK-LABEL: .entry volatile_result
KERNEL volatile_result(volatile int *to, const int *from, bool is_wanted) {
  // CHECK: st.volatile.global.{{[bu]}}32
  nvptx::ld<m::global>(is_wanted, *to, from);
}

// nvcc refuses it too, but with an error that no template can catch.
#ifdef __clang__
template <class T, class = void> constexpr bool meets_zero = false;
template <class T> constexpr bool meets_zero<T, decltype(void(true ? T() : 0))> = true;
static_assert(meets_zero<unsigned> && !meets_zero<nvptx::untyped<unsigned>>);
#endif

// CHECK-LABEL: .entry untyped_as_integers
KERNEL untyped_as_integers(int *number, uint64_t *wide, uint32_t address) {
  auto word = nvptx::ld<m::shared, m::b32>(address);
  // CHECK: shr.s32
  number[0] = number[1] >> word;
  // CHECK: xor.b32
  number[2] ^= word;
  // CHECK-NOT: cvt.rzi
  *wide = nvptx::mov<m::b64>(address, 1);
}
