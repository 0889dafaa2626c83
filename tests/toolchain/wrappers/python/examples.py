"""Writes the PTX of the two examples, and of their twins with hand-written assembly, into the current folder."""

from pathlib import Path

import by_hand
import cute_product
import triton_scores
from cutlass import Float16, Float32
from dsls import cute_ptx, triton_ptx

for name, launch in {"product": cute_product.launch, "product_by_hand": by_hand.launch}.items():
    Path(f"{name}.ptx").write_text(cute_ptx(launch, Float16, Float16, Float32))
for name, kernel in {"score": triton_scores.score, "score_by_hand": by_hand.score}.items():
    Path(f"{name}.ptx").write_text(triton_ptx(kernel, *["*i32"] * 4, BLOCK=256))
