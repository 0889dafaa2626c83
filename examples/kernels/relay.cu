// Replaces each value by the sum of all values up to it. A warp adds up 32 of them, waits for the total of those
// before, and passes the new total on through a flag. The scope says how far apart the warps may run.
//
// Launch a thread for each value, in whole warps, with `tickets` and one `Mailbox` for each warp zeroed. `relay_block`
// takes one block, and `relay_cluster` one cluster. It needs sm_70, and sm_90 for clusters.
#include "nvptx.hpp"

namespace mod = nvptx::mod;

constexpr uint32_t ALL_LANES = 0xffffffff;

// Carries one message between threads that are within `Scope` of each other.
template <nvptx::modifier Scope> struct Mailbox {
  uint64_t message;
  uint32_t is_full;

  __device__ void send(uint64_t value) {
    message = value;
    nvptx::st<mod::release, Scope, mod::global>(&is_full, 1);
  }

  __device__ uint64_t receive() const {
    while (!nvptx::ld<mod::acquire, Scope, mod::global>(&is_full)) {
    }
    return message;
  }
};

template <nvptx::modifier Scope> __device__ void relay(uint64_t *values, Mailbox<Scope> *totals, uint32_t *tickets) {
  // Warps are numbered as they start, so that none waits for one that has no room to run.
  uint32_t lane = threadIdx.x % 32, warp = 0;
  if (lane == 0)
    warp = nvptx::atom<mod::relaxed, Scope, mod::global, mod::add>(tickets, 1);
  warp = __shfl_sync(ALL_LANES, warp, 0);

  uint64_t sum = values[warp * 32 + lane];
  for (uint32_t distance = 1; distance < 32; distance *= 2) {
    uint64_t earlier = __shfl_up_sync(ALL_LANES, sum, distance);
    sum += lane >= distance ? earlier : 0;
  }
  if (warp > 0)
    sum += totals[warp - 1].receive();
  if (lane == 31)
    totals[warp].send(sum);
  values[warp * 32 + lane] = sum;
}

extern "C" __global__ void relay_block(uint64_t *values, Mailbox<mod::cta> *totals, uint32_t *tickets) {
  relay(values, totals, tickets);
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
extern "C" __global__ void relay_cluster(uint64_t *values, Mailbox<mod::cluster> *totals, uint32_t *tickets) {
  relay(values, totals, tickets);
}
#endif

extern "C" __global__ void relay_grid(uint64_t *values, Mailbox<mod::gpu> *totals, uint32_t *tickets) {
  relay(values, totals, tickets);
}
