// Kernels that are written for NVRTC declare these themselves.
typedef unsigned long long uint64_t;
typedef unsigned int uint32_t;
typedef unsigned char uint8_t;
#include <nvptx.h>
#include <nvptx.hpp>

extern "C" __attribute__((global)) void own_integers(uint64_t *counter) {
  uint64_t old = ptx_atom_relaxed_gpu_global_add_u64(counter, 1);
  nvptx::red<nvptx::mod::max>(counter + 1, old);
}
