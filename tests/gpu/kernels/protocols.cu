// Instructions that only mean something in a sequence. `protocols.rs` beside this has the same kernels, and
// `../protocols.rs` says what each must write. Every block has 128 threads.
#include "nvptx/bulk.h"
#include "nvptx/cluster.h"
#include "nvptx/cp_async.h"
#include "nvptx/fence.h"
#include "nvptx/ldg.h"
#include "nvptx/mbarrier.h"
#include "nvptx/sreg.h"
#include "nvptx/st.h"

constexpr uint32_t THREADS = 128;

struct alignas(16) Shared {
  uint32_t words[8 * THREADS * 4];
  uint64_t barrier;
};
extern __shared__ Shared shared[];

template <class Word, int Count> __device__ uint8_t *load_both_ways(const uint8_t *in, uint8_t *out) {
  struct Object {
    Word words[Count];
  };
  ((Object *)out)[threadIdx.x] = nvptx::ldg((const Object *)in + threadIdx.x * 3);
  ((Object *)out)[THREADS + threadIdx.x] = nvptx::ldu((const Object *)in + threadIdx.x / 32);
  return out + 2 * THREADS * sizeof(Object);
}

extern "C" __global__ void load_structs(const uint8_t *in, uint8_t *out) {
  out = load_both_ways<uint8_t, 3>(in, out);
  out = load_both_ways<uint16_t, 3>(in, out);
  out = load_both_ways<float, 5>(in, out);
  out = load_both_ways<double, 3>(in, out);
  out = load_both_ways<nvptx_b128, 2>(in, out);
  load_both_ways<nvptx_b128, 6>(in, out);
}

extern "C" __global__ void store_across_cluster(const uint32_t *in, uint32_t *out) {
  uint32_t rank = ptx_sreg_cluster_ctarank(), *own = shared->words + 3 * threadIdx.x;
  in += 3 * (rank * THREADS + threadIdx.x);
  out += 5 * (rank * THREADS + threadIdx.x);
  // A block's shared memory exists only once it has started.
  ptx_barrier_cluster_arrive_relaxed();
  ptx_barrier_cluster_wait();
  auto *next = (uint32_t *)ptx_mapa_u64(own, (rank + 1) % 4);
  auto *opposite = (uint32_t *)ptx_mapa_shared_cluster_u32(own + 1, (rank + 2) % 4);
  auto *previous = (uint32_t *)ptx_mapa_shared_cluster_u32(own + 2, (rank + 3) % 4);
  *next = in[0];
  *opposite = in[1];
  ptx_st_shared_cluster_b32(previous, in[2]);
  ptx_barrier_cluster_arrive_release_aligned();
  ptx_barrier_cluster_wait_acquire_aligned();
  for (int index = 0; index < 3; ++index)
    out[index] = own[index];
  out[3] = ptx_getctarank_u64(next);
  out[4] = ptx_getctarank_shared_cluster_u32(previous);
}

extern "C" __global__ void copy_small(const uint32_t *in, uint32_t *out) {
  uint32_t first = threadIdx.x * 32, *to = shared->words + first;
  const uint32_t *from = in + first;
  for (int index = 0; index < 32; ++index)
    to[index] = ~0u;
  if (threadIdx.x == 0)
    ptx_mbarrier_init_shared_b64(&shared->barrier, THREADS);
  __syncthreads();
  // Each batch is read as soon as its own way of waiting says that it has come.
  auto read = [&](int start, int end) {
    for (int index = start; index < end; ++index)
      out[first + index] = to[index];
  };

  ptx_cp_async_ca_shared_global_4(to, from);
  ptx_cp_async_ca_shared_global_8(to + 4, from + 4);
  ptx_cp_async_commit_group();
  ptx_cp_async_ca_shared_global_16(to + 8, from + 8);
  ptx_cp_async_commit_group();
  ptx_cp_async_wait_group(1);
  read(0, 8);
  ptx_cp_async_cg_shared_global_16(to + 12, from + 12);
  ptx_cp_async_wait_all();
  read(8, 16);
  ptx_cp_async_ca_shared_global_4_partial(to + 16, from + 16, threadIdx.x % 5);
  ptx_cp_async_ca_shared_global_8_partial(to + 20, from + 20, threadIdx.x % 9);
  ptx_cp_async_ca_shared_global_16_partial(to + 24, from + 24, threadIdx.x % 17);
  ptx_cp_async_cg_shared_global_16_partial(to + 28, from + 28, threadIdx.x % 17);
  ptx_cp_async_mbarrier_arrive_noinc_shared_b64(&shared->barrier);
  while (!ptx_mbarrier_test_wait_parity_shared_b64(&shared->barrier, 0)) {
  }
  read(16, 32);
}

extern "C" __global__ void copy_bulk(const uint32_t *in, uint32_t *out) {
  constexpr uint32_t bytes = sizeof shared->words, half = bytes / 8;
  uint32_t *words = shared->words;
  if (threadIdx.x == 0) {
    ptx_mbarrier_init_shared_b64(&shared->barrier, 1);
    ptx_fence_proxy_async();
    ptx_mbarrier_arrive_expect_tx_release_cta_shared_cta_b64(&shared->barrier, bytes);
    ptx_cp_async_bulk_shared_cluster_global_mbarrier_complete_tx_bytes(words, in + half, bytes / 2, &shared->barrier);
    ptx_cp_async_bulk_shared_cta_global_mbarrier_complete_tx_bytes(words + half, in, bytes / 2, &shared->barrier);
  }
  __syncthreads();
  while (!ptx_mbarrier_try_wait_parity_shared_cta_b64(&shared->barrier, 0)) {
  }
  for (uint32_t index = threadIdx.x; index < 2 * half; index += THREADS)
    words[index] = ~words[index];
  ptx_fence_proxy_async();
  __syncthreads();
  if (threadIdx.x == 0) {
    ptx_cp_async_bulk_global_shared_cta_bulk_group(out, words, bytes);
    ptx_cp_async_bulk_commit_group();
    ptx_cp_async_bulk_wait_group(0);
  }
}
