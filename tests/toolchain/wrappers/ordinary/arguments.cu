// Arguments as kernels have them.
#include <nvptx/atom.h>
#include <nvptx/cp_async.h>
#include <nvptx/integer.h>
#include <nvptx/ldg.h>
#include <nvptx/mbarrier.h>

#define KERNEL extern "C" __attribute__((global)) void

KERNEL pointers(unsigned long long *counter, long long *least, decltype(sizeof 0) *size, volatile uint32_t *flag,
                volatile unsigned long long *wide_flag, const long *constant) {
  ptx_atom_relaxed_gpu_global_add_u64(counter, 1);
  ptx_atom_relaxed_gpu_global_min_s64(least, ptx_ld_global_nc_s64(constant));
  ptx_atom_relaxed_gpu_global_add_u64(size, 1);
  ptx_atom_relaxed_gpu_global_add_u32(flag, 1);
  ptx_atom_relaxed_gpu_global_add_u64(wide_flag, 1);
  ptx_mbarrier_init_b64(counter, 1);
}

template <int Stages, int Ahead> struct Pipe {
  static constexpr int pending = Stages - Ahead;
};
template <int Value> struct Constant {
  static constexpr int value = Value;
  __attribute__((device)) constexpr operator int() const { return Value; }
};
template <class Tag> __attribute__((device)) void drain(Tag count) { ptx_cp_async_wait_group(count.value); }
struct Pair {
  uint32_t first, second;
};

KERNEL immediates(Pair *pair) {
  ptx_cp_async_wait_group(Pipe<4, 2>::pending);
  drain(Constant<1>());
  constexpr Constant<3> three;
  ptx_cp_async_wait_group(three);
  auto [first, second] = *pair;
  pair->first = ptx_lop3_b32(first, second, first + 1, 0xe8);
}
