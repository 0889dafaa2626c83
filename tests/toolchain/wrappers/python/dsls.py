"""Compiles a kernel to PTX with either DSL, without a GPU. Each DSL is imported when it is first used."""


def cute_ptx(launch, *pointees, architecture="sm_90a"):
    """`launch` is a `@cute.jit` function that takes a pointer to global memory for each of `pointees`."""
    from cutlass import AddressSpace, cute
    from cutlass.cute.runtime import make_ptr

    pointers = [make_ptr(pointee, 0, AddressSpace.gmem, assumed_align=16) for pointee in pointees]
    # Only the PTX is used, and the optimiser of the DSL's own assembler crashes on one long run of unrelated calls.
    options = f"--keep-ptx --gpu-arch {architecture} --ptxas-options '--opt-level=0'"
    return cute.compile(launch, *pointers, options=options).__ptx__


def cute_body_ptx(body, pointee, architecture="sm_90a"):
    """The same for a function that takes one pointer, as the whole of a kernel."""
    from cutlass import cute

    @cute.kernel
    def kernel(pointer):
        body(pointer)

    @cute.jit
    def launch(pointer):
        kernel(pointer).launch(grid=(1, 1, 1), block=(128, 1, 1))

    return cute_ptx(launch, pointee, architecture=architecture)


def triton_ptx(kernel, *types, capability=90, **constants):
    """`types` are those of the first parameters, such as `*i32`."""
    import triton
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource

    signature = dict(zip(kernel.arg_names, types)) | dict.fromkeys(constants, "constexpr")
    return triton.compile(ASTSource(kernel, signature, constants), target=GPUTarget("cuda", capability, 32)).asm["ptx"]
