// A header library has helpers for newer targets than sm_80. Only under `CALLED` does a kernel call one.
#include <nvptx/control.h>
#include <nvptx/st.h>
#include <nvptx/wgmma.h>

#ifndef NVPTX_EARLY_ERRORS
NVPTX_DEVICE inline void zero(void *memory) { ptx_st_bulk_weak_shared_cta(memory, 8); }

struct Tile {
  float sums[4];
  NVPTX_DEVICE void finish(float *out) {
    nvptx::wait_for_grids(out);
    nvptx::wgmma_fence(sums);
    ptx_wgmma_commit_group_sync_aligned();
    ptx_wgmma_wait_group_sync_aligned(0);
  }
};
#endif

template <bool IsHopper> __attribute__((global)) void kernel([[maybe_unused]] float *out) {
  [[maybe_unused]] float sums[4] = {};
  if constexpr (IsHopper) {
    nvptx::wait_for_grids(out);
    nvptx::wgmma_fence(sums);
    nvptx::wgmma_wait<0>(sums);
  }
#ifdef CALLED
  zero(out);
#endif
}
template __attribute__((global)) void kernel<false>(float *);

#ifndef __CUDACC_RTC__
int main() {}
#endif
