// A program whose functions serve both the host and the device. It ends with 0 if the host took its own branches.
#include <nvptx.h>
#include <nvptx.hpp>

namespace m = nvptx::mod;

__host__ __device__ uint32_t count_bits(uint32_t bits) {
#if NVPTX_HAS_ANY
  return ptx_popc_b32(bits);
#else
  return __builtin_popcount(bits);
#endif
}

template <class T> __host__ __device__ T leading_zeros(T bits) {
  if constexpr (nvptx::has::clz<m::b32>)
    return nvptx::clz<>(bits);
  else
    return __builtin_clz(bits);
}

namespace {
struct Local {
  float x, y;
};
} // namespace

__global__ void kernel(uint32_t *bits, Local *local) {
#if NVPTX_HAS_SM90_PTX78 || !NVPTX_ARCH
  nvptx::wait_for_grids(bits, local);
#endif
  auto old = nvptx::atom<m::add>(bits, count_bits(*bits) + leading_zeros(*bits));
  bits[1] = old;
  nvptx::store(local, nvptx::ldg(local + 1));
}

int main(int count, char **) {
  if (count > 1)
    kernel<<<1, 1>>>(nullptr, nullptr);
  return count_bits(count + 6) != 3 || leading_zeros<uint32_t>(count) != 31;
}
