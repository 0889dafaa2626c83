"""For `scripts/bench`: prints the milliseconds that nvptx adds up to its first call, and those of importing the DSL."""

import sys
from importlib import import_module
from time import perf_counter

from dsls import cute_body_ptx, triton_ptx


def timed(work, *arguments):
    start = perf_counter()
    result = work(*arguments)
    times.append(1e3 * (perf_counter() - start))
    return result


dsl, times = sys.argv[1], []
module = timed(import_module, {"cute": "cutlass.cute", "triton": "triton"}[dsl])
# `atom` is the largest family.
wrapper = timed(lambda: import_module(f"nvptx.{dsl}").atom_relaxed_cta_max_u32)

call = import_module("nvptx.detail.call").Call
run = call.run
call.run = lambda *arguments: timed(run, *arguments)


def kernel(p):
    wrapper(p + tl.arange(0, 128), 1)


if dsl == "cute":
    cute_body_ptx(lambda p: wrapper(p, 1), import_module("cutlass").Uint32)
else:
    tl = module.language
    triton_ptx(module.jit(kernel), "*u32")
of_dsl, of_package, of_call = times
print(of_package + of_call, of_dsl)
