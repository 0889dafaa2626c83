// The frame for instructions that only mean something in a sequence: a cluster works through a list of steps, one of
// which calls the function of cases. `../script.rs` writes the steps, says what each does, and defines the constants.
#include "nvptx/barrier.h"
#include "nvptx/bulk.h"
#include "nvptx/cluster.h"
#include "nvptx/cp_async.h"
#include "nvptx/fence.h"
#include "nvptx/mbarrier.h"
#include "nvptx/sreg.h"
#include "nvptx/warp.h"

#define INLINE static inline __attribute__((always_inline))

typedef struct {
  uint64_t action, first, end, a, b, result;
} Step;

void CASES(uint32_t which, char *record, char *memory);

static __attribute__((address_space(3), loader_uninitialized, aligned(1024))) char stage[BLOCK_MEMORY - SHARED];

// The pointer for an offset into the memory of the whole cluster.
INLINE char *locate(char *memory, uint64_t offset) {
  uint32_t rank = offset / BLOCK_MEMORY, within = offset % BLOCK_MEMORY;
  if (within < SHARED)
    return memory + offset;
  char *own = (char *)stage + (within - SHARED);
  return rank == ptx_sreg_cluster_ctarank() ? own : ptx_mapa_u64(own, rank);
}

INLINE void copy_shared_part(volatile char *to, volatile char *from) {
  for (uint32_t offset = 8 * ptx_sreg_tid_x(); offset < MBARRIER - SHARED; offset += 8 * BLOCK)
    *(volatile uint64_t *)(to + offset) = *(volatile uint64_t *)(from + offset);
}

INLINE void synchronize(void) {
  ptx_fence_proxy_async();
  ptx_barrier_cluster_arrive();
  ptx_barrier_cluster_wait();
}

__attribute__((nvptx_kernel)) void launch_CASES(uint32_t which, char *records, uint32_t record_bytes, char *memory,
                                                Step *steps, uint32_t step_count) {
  uint32_t rank = ptx_sreg_cluster_ctarank(), thread = rank * BLOCK + ptx_sreg_tid_x();
  char *record = records + thread * record_bytes, *staged = memory + rank * BLOCK_MEMORY + SHARED;
  uint64_t *mbarrier = (uint64_t *)((char *)stage + (MBARRIER - SHARED)), state = 0;
  copy_shared_part((char *)stage, staged);
  synchronize();
  for (Step *step = steps; step < steps + step_count; ++step) {
    ptx_bar_warp_sync(~0u);
    if (thread < step->first || thread >= step->end)
      continue;
    uint64_t a = step->a, b = step->b, *operand = (uint64_t *)(record + a), own_word = 4 * (thread - step->first);
    switch (step->action) {
    case CALL:
      CASES(which, record, 0);
      break;
    case SET:
      *operand = b;
      break;
    case POINT:
      *operand = (uint64_t)locate(memory, b);
      break;
    case READ:
      step->result = *operand & b;
      break;
    case TAKE_STATE:
      state = *operand;
      break;
    case GIVE_STATE:
      *operand = state;
      break;
    case DELAY:
      for (uint64_t start = ptx_sreg_clock64(); ptx_sreg_clock64() - start < 20000;) {
      }
      break;
    case COPY:
      *(volatile uint32_t *)locate(memory, b + own_word) = *(volatile uint32_t *)locate(memory, a + own_word);
      ptx_fence_sc_gpu();
      break;
    case SYNCHRONIZE:
      synchronize();
      break;
    case CLUSTER_ARRIVE:
      ptx_barrier_cluster_arrive();
      break;
    case CLUSTER_WAIT:
      ptx_barrier_cluster_wait();
      break;
    case BARRIER:
      ptx_barrier_sync_count(a, b);
      break;
    case INIT:
      ptx_mbarrier_init_shared_b64(mbarrier, a);
      break;
    case ARRIVE:
      state = ptx_mbarrier_arrive_shared_b64_count(mbarrier, a);
      break;
    case ARRIVE_NO_COMPLETE:
      state = ptx_mbarrier_arrive_nocomplete_shared_b64(mbarrier, a);
      break;
    case EXPECT_BYTES:
      ptx_mbarrier_expect_tx_shared_b64(mbarrier, a);
      break;
    case COMPLETE_BYTES:
      ptx_mbarrier_complete_tx_shared_cta_b64(mbarrier, a);
      break;
    case PENDING:
      step->result = ptx_mbarrier_pending_count_b64(state);
      break;
    case TEST_STATE:
      step->result = ptx_mbarrier_test_wait_shared_b64(mbarrier, state);
      break;
    case TEST_PARITY:
      while (!(step->result = ptx_mbarrier_test_wait_parity_acquire_cluster_shared_cta_b64(mbarrier, a)) && b--) {
      }
      break;
    case START_SMALL:
      ptx_cp_async_cg_shared_global_16(locate(memory, b), locate(memory, a));
      break;
    case COMMIT_SMALL:
      ptx_cp_async_commit_group();
      break;
    case WAIT_SMALL:
      ptx_cp_async_wait_group(0);
      break;
    case START_BULK:
      ptx_cp_async_bulk_global_shared_cta_bulk_group(locate(memory, b), locate(memory, a), 16);
      break;
    case COMMIT_BULK:
      ptx_cp_async_bulk_commit_group();
      break;
    case WAIT_BULK:
      ptx_cp_async_bulk_wait_group(0);
      break;
    case ACQUIRE_MAP:
      ptx_fence_proxy_tensormap_generic_acquire_sys(locate(memory, a));
      break;
    }
  }
  synchronize();
  copy_shared_part(staged, (char *)stage);
}
