"""Calls wrappers with arguments made from the tables' text of their operands, and writes the kernels' PTX.

The arguments are `cute` or `triton`, and a JSON file with the kernels. It prints the wrappers that the DSL lacks.
"""

import json
import re
import sys
from contextlib import ExitStack, suppress
from importlib import import_module, invalidate_caches
from pathlib import Path
from unittest.mock import patch

from dsls import cute_body_ptx, triton_ptx

NUMBERS = {"pred": "Boolean", "f16": "Float16", "bf16": "BFloat16", "f32": "Float32", "f64": "Float64"}
NUMBERS |= {"f16x2": "Uint32", "bf16x2": "Uint32", "tmem": "Uint32", "e2m1x2": "Uint8", "void": "Uint8", "b128": "Uint64"}
NUMBERS |= {"u8_reg": "Uint8", "s8_reg": "Int8"}
NUMBERS |= {f"{kind}{bits}": f"{'Int' if kind == 's' else 'Uint'}{bits}" for kind in "bus" for bits in (8, 16, 32, 64)}
OPERAND = re.compile(r"\w+: (?:&mut |(const )|\*\w+ (\S+) )?\[?(\w+)(?:; (\d+)\])?(?: in (-?\d+))?")

PRELUDES = {
    "cute": """
import cutlass
from cutlass import AddressSpace, cute
from nvptx import cute as ptx
def body(memory):
    seed = memory[0]
    def pointer(space, number):
        space = {"global": "gmem", "shared": "smem"}.get(space.partition(":")[0], "generic")
        return cute.make_ptr(getattr(cutlass, number), seed, getattr(AddressSpace, space))
    def value(number):
        return getattr(cutlass, number)(seed)
    def keep(result, number):
        result = result.toint() if number is None else result
        assert type(result).__name__ == (number or "Int64"), result
        ptx.st_global_s32(memory, cutlass.Int32(result))
""",
    "triton": """
import triton
import triton.language as tl
from nvptx import triton as ptx
@triton.jit
def keep(memory, result, number: tl.constexpr):
    tl.static_assert(result.dtype == number)
    ptx.st_global_s32(memory, result.to(tl.int32))
@triton.jit
def body(start):
    memory = start + tl.arange(0, 128)
    seed = tl.load(memory)
""",
}


def in_triton(number):
    return "tl.int1" if number == "Boolean" else f"tl.{number.lower()}"


def argument(dsl, operand):
    is_constant, space, ptx_type, length, lowest = OPERAND.match(operand).groups()
    number = NUMBERS[ptx_type]
    if is_constant:
        return lowest or "0"
    if space:
        return f"pointer({space!r}, {number!r})" if dsl == "cute" else f"memory.to(tl.pointer_type({in_triton(number)}))"
    one = f"value({number!r})" if dsl == "cute" else f"seed.to({in_triton(number)})"
    one = f"({one}, {one})" if ptx_type == "b128" else one
    return f"({', '.join([one] * int(length))})" if length else one


def statements(dsl, call):
    """The call, and for the last number of each result a check of its type and a use."""
    yield f"result = ptx.{call['name']}({', '.join(argument(dsl, operand) for operand in call['inputs'])})"
    results = call["outputs"] + [operand for operand in call["inputs"] if "&mut" in operand]
    for index, operand in enumerate(results):
        _, space, ptx_type, length, _ = OPERAND.match(operand).groups()
        path = [index] * (len(results) > 1) + ([int(length) - 1] if length else []) + [1] * (ptx_type == "b128")
        last, number = "result" + "".join(f"[{step}]" for step in path), None if space else NUMBERS[ptx_type]
        yield f"keep({last}, {number!r})" if dsl == "cute" else f"keep(memory, {last}, {in_triton(number)})"


def compile_kernel(dsl, body, kernel):
    """For a target that the DSL lacks, its check and its own assembler are passed over. The caller runs ptxas."""
    architecture = kernel["architecture"] if kernel["is_native"] else "sm_90a"
    with ExitStack() as patches:
        if not kernel["is_native"]:
            patches.enter_context(patch("nvptx.detail.call.Call.check_target"))
        if dsl == "triton":
            if not kernel["is_native"]:
                patches.enter_context(patch("triton.backends.nvidia.compiler.CUDABackend.make_cubin", return_value=b""))
            return triton_ptx(body, "*i32", capability=int(architecture.strip("sm_af")))
        from cutlass import Int32

        if kernel["is_native"]:
            return cute_body_ptx(body, Int32, architecture)
        for stale in Path().glob("cutlass_*.ptx"):
            stale.unlink()
        with suppress(Exception):
            cute_body_ptx(body, Int32, architecture)
        (kept,) = Path().glob("cutlass_*.ptx")
        return kept.read_text()


def main(dsl, kernels):
    wrappers = import_module(f"nvptx.{dsl}")
    sys.path.append(".")
    for kernel in json.loads(Path(kernels).read_text()):
        lines = []
        for call in kernel["calls"]:
            if hasattr(wrappers, call["name"]):
                lines += statements(dsl, call)
            else:
                print(call["name"])
        if lines:
            Path(f"{kernel['name']}.py").write_text(PRELUDES[dsl] + "".join(f"    {line}\n" for line in lines))
            invalidate_caches()
            ptx = compile_kernel(dsl, import_module(kernel["name"]).body, kernel)
            Path(f"{kernel['name']}.ptx").write_text(ptx.rstrip("\0"))


main(*sys.argv[1:])
