// Carries values of many types through the generic calls that move data. ../edge_values.rs says what must come out.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <nvptx.hpp>

namespace m = nvptx::mod;

constexpr int THREADS = 256;
struct alignas(16) Slot {
  unsigned char bytes[16];
};
enum class Colour : short {};
struct alignas(2) Half {
  unsigned short x;
};
struct alignas(8) Mixed {
  float weight;
  int index;
};

// Each thread ends up with the value of its neighbour.
template <class T> __device__ void carry(const Slot *in, Slot *out, Slot *staged, bool yes) {
  T value = nvptx::ld<m::global, m::nc>((const T *)in);
  nvptx::st<m::shared>((T *)staged, value);
  value = nvptx::ld<m::volatile_, m::shared>((T *)staged);
  value = nvptx::shfl<m::sync, m::bfly>(value, 1, 31, ~0u);
  if constexpr (sizeof(T) >= 2 && sizeof(T) <= 8 && !__is_class(T))
    value = nvptx::selp<>(nvptx::mov<>(value), T(), yes);
  if constexpr (sizeof(T) >= 4) {
    nvptx::atom<m::shared, m::exch>((T *)staged, value);
    value = nvptx::atom<m::shared, m::cas>((T *)staged, T(), T());
  }
  nvptx::st<m::shared>(yes, (T *)staged, value);
  T last = {};
  nvptx::ld<m::volatile_, m::shared>(yes, last, (T *)staged);
  nvptx::st<m::global>((T *)out, last);
}

template <class... T> __device__ void carry_each(const Slot *in, Slot *out, uint32_t *sizes, bool yes) {
  __shared__ Slot staged[THREADS];
  int index = 0;
  ((carry<T>(in + threadIdx.x, out + index * THREADS + threadIdx.x, staged + threadIdx.x, yes),
    sizes[index++] = sizeof(T)),
   ...);
}

extern "C" __global__ void every_type(const Slot *in, Slot *out, uint32_t *sizes) {
  carry_each<char, signed char, unsigned char, short, unsigned short, int, unsigned, long long, unsigned long, float,
             double, __half, __half2, __nv_bfloat16, __nv_bfloat162, __nv_fp8_e4m3, Colour, Half, Mixed, void *, uchar4,
             float2, int4, double2>(in, out, sizes, in != out);
}

// Untyped bits stay what they are in a float, and a narrower integer keeps its sign in a wider one.
extern "C" __global__ void conversions(const Slot *in, Slot *out) {
  __shared__ uint32_t staged[THREADS];
  int word = staged[threadIdx.x] = *(const int *)(in + threadIdx.x);
  __syncthreads();
  float *to = (float *)(out + threadIdx.x);
  to[0] = nvptx::ld<m::shared, m::b32>(nvptx::shared_address(staged + threadIdx.x));
  nvptx::st<m::global>((int *)to + 1, (signed char)word);
  nvptx::st<m::global>((unsigned long long *)to + 1, word);
}

// The four words of a slot, with those of the next: their sum, their difference and half a row of their product.
extern "C" __global__ void chains(const uint32_t (*in)[4], uint32_t (*out)[3][5]) {
  auto &own = in[threadIdx.x], &next = in[threadIdx.x + 1];
  uint32_t words[3][5];
  for (int i = 0; i < 4; ++i)
    words[0][i] = words[1][i] = words[2][i] = own[i];
  nvptx::add_chain(nvptx::view<4>(words[0]), next, words[0][4]);
  nvptx::sub_chain(nvptx::view<4>(words[1]), next, words[1][4]);
  nvptx::mad_chain(nvptx::view<4>(words[2]), next, next[1], words[2][4]);
  memcpy(out[threadIdx.x], words, sizeof words);
}
