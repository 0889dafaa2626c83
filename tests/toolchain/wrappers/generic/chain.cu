// Eight rows of a long multiplication: through the chain over arrays, and by hand.
#include <nvptx/carry.hpp>

struct Big {
  uint32_t words[12];
};

template <bool ByHand> __device__ void rows(Big *numbers) {
  Big sum = numbers[threadIdx.x], factor = numbers[0];
#pragma unroll
  for (int row = 0; row < 8; ++row) {
    uint32_t *x = sum.words, *a = factor.words, b = x[11];
    if constexpr (ByHand) {
      asm volatile("mad.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                   : "+r"(x[0]), "+r"(x[1])
                   : "r"(a[0]), "r"(b));
#pragma unroll
      for (int i = 2; i < 12; i += 2)
        asm volatile("madc.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                     : "+r"(x[i]), "+r"(x[i + 1])
                     : "r"(a[i]), "r"(b));
    } else {
      nvptx::mad_chain(nvptx::view<12>(x), a, b);
    }
  }
  numbers[threadIdx.x] = sum;
}

extern "C" __global__ void with_call(Big *numbers) { rows<false>(numbers); }
extern "C" __global__ void by_hand(Big *numbers) { rows<true>(numbers); }
