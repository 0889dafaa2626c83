"""Scores vectors of 16 signed bytes by their dot product with a query, and finds the best score, in Triton.

`vectors` and `query` hold four bytes in each int32. Launch a program for each `BLOCK` vectors. It needs sm_70.
"""

import triton
import triton.language as tl
from nvptx import triton as ptx


@triton.jit
def score(vectors: tl.tensor, query: tl.tensor, scores: tl.tensor, best: tl.tensor, BLOCK: tl.constexpr) -> None:
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    words, weights = ptx.ld_global_nc_v4_s32(vectors + 4 * index), ptx.ld_global_nc_v4_s32(query)
    sums = ptx.dp4a_s32_s32(words[0], weights[0], 0)
    for word in tl.static_range(1, 4):
        sums = ptx.dp4a_s32_s32(words[word], weights[word], sums)
    tl.store(scores + index, sums)
    ptx.red_relaxed_gpu_global_max_s32(best, sums)
