// Adds all words of `count` packets to `*total`, as fast as memory delivers them.
//
// Launch enough blocks of whole warps to fill the GPU. It needs sm_80.
#include "nvptx/ldg.h"
#include "nvptx/red.h"
#include "nvptx/warp.h"

// `ldg` loads as widely as a type is aligned: this is two loads of 16 bytes.
struct alignas(16) Packet {
  uint32_t words[8];
};

extern "C" __global__ void checksum(const Packet *packets, size_t count, uint32_t *total) {
  size_t threads = size_t(gridDim.x) * blockDim.x;
  uint32_t sum = 0;
  for (size_t index = size_t(blockIdx.x) * blockDim.x + threadIdx.x; index < count; index += threads)
    for (uint32_t word : nvptx::ldg(&packets[index]).words)
      sum += word;

  // One update of memory for each warp.
  sum = ptx_redux_sync_add_u32(sum, 0xffffffff);
  if (threadIdx.x % 32 == 0)
    ptx_red_relaxed_gpu_global_add_u32(total, sum);
}
