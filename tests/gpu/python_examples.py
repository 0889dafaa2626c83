"""Runs the two Python examples, and compares them with the CPU. The argument is the PTX of the CuTe example."""

import re
import sys
from pathlib import Path

import cupy
import numpy
import torch
import triton
from triton_scores import score

random = numpy.random.default_rng(1)

# Small integers, so that every sum is exact.
a, b = (random.integers(-8, 9, (rows, 64)).astype(numpy.float16) for rows in (64, 16))
d = cupy.full((64, 16), numpy.nan, cupy.float32)
entry = re.search(r"\.entry (\w+)", Path(sys.argv[1]).read_text())[1]
product = cupy.RawModule(path=sys.argv[1]).get_function(entry)
product((1,), (128,), (cupy.asarray(a), cupy.asarray(b), d))
numpy.testing.assert_array_equal(d.get(), a.astype(numpy.float32) @ b.astype(numpy.float32).T)
print(f"product: all {d.size} elements are the CPU's on {torch.cuda.get_device_name()}")

COUNT, BLOCK = 1 << 16, 256
vectors, query = (random.integers(-128, 128, shape, numpy.int8) for shape in [(COUNT, 16), 16])
scores, best = (torch.full((length,), -(2**31), dtype=torch.int32, device="cuda") for length in (COUNT, 1))
words = [torch.from_numpy(array.view(numpy.int32)).cuda() for array in (vectors, query)]
score[(COUNT // BLOCK,)](*words, scores, best, BLOCK)
expected = vectors.astype(numpy.int32) @ query.astype(numpy.int32)
numpy.testing.assert_array_equal(scores.cpu().numpy(), expected)
assert best.item() == expected.max()
print(f"score: all {COUNT} scores and the best are the CPU's, with Triton {triton.__version__}")
