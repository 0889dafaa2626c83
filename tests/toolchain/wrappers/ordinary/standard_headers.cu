// The host's code and the standard headers see the system's `uint64_t` after a flat header.
#include <nvptx.h>

#include <cstdint>
#include <cuda/barrier>
#include <type_traits>
#include <vector>

static_assert(std::is_same_v<uint64_t, std::uint64_t>);

template <class T> __global__ void kernel(T *words) {
  T old = ptx_atom_relaxed_gpu_global_add_u64(words, nvptx::ldg(words + 1));
  ptx_cp_async_wait_group(0);
  words[2] = ptx_lop3_b32(old, ptx_sreg_tid_x(), 1, 0xe8);
}

int main(int count, char **) {
  std::vector<uint64_t> words(count);
  if (count > 1)
    kernel<uint64_t><<<1, 1>>>(words.data());
  return words[0];
}
