"""What calls in the CuTe DSL become, and which are refused."""

import re
import unittest
from enum import IntEnum

import cutlass
from cutlass import AddressSpace, BFloat16, Float16, Float32, Float64, Int8, Int32, Int64, Uint8, Uint16, Uint32, Uint64, cute
from dsls import cute_body_ptx, cute_ptx
from nvptx import cute as ptx
from nvptx import layout
from nvptx.descriptor import WgmmaDescriptor, WgmmaSwizzle


def statements(body, pointee=Int32, architecture="sm_90a"):
    """The kernel's PTX on one line, with the constants that `mov` puts into registers in their place."""
    text = " ".join(re.sub(r"//.*", "", cute_body_ptx(body, pointee, architecture)).split())
    constants = dict(re.findall(r"mov\.\w+ (%\w+), (-?\d\w*);", text))
    return re.sub(r"%\w+", lambda register: constants.get(register[0], register[0]), text)


def shared(pointee):
    return cute.arch.alloc_smem(pointee, 64, alignment=128)


class Operands(unittest.TestCase):
    def test_arguments_reach_their_places(self):
        def body(p):
            ptx.st_global_v4_s32(p, (1, 2, 3, -4))
            ptx.st_global_b128(p, value=(5, 6))
            ptx.st_global_u64(cute.recast_ptr(p, dtype=Uint64), 2**64 - 2)
            ptx.st_global_s8(cute.recast_ptr(p, dtype=Int8), -7)
            sums = ptx.wgmma_mma_async_sync_aligned_m64n24k16_f32_f16_f16_a_regs(
                [Float32(p[index]) for index in range(12)], (11, 12, 13, 14), 15, True, -1, 1, transpose_b=0
            )
            p[0] = sums[11].bitcast(Int32)

        text = statements(body)
        self.assertRegex(text, r"st.global.v4.s32 \[%rd\d+\], {1, 2, 3, -4};")
        self.assertIn("mov.b128 value_, {5, 6};", text)
        self.assertRegex(text, r"st.global.u64 \[%rd\d+\], -2;")
        self.assertRegex(text, r"st.global.s8 \[%rd\d+\], -7;")
        self.assertRegex(text, r"f16.f16 {(%\w+, ){11}(%\w+)}, {11, 12, 13, 14}, 15, accumulate_, -1, 1, 0;.* \2;")

    def test_floats_keep_their_bits(self):
        def body(p):
            p[0] = ptx.add_f32(-0.0, 0.1).bitcast(Int32)
            p[1] = Int32(ptx.fma_rn_bf16(1.5, -2, float("inf")).bitcast(Uint16))

        text = statements(body)
        self.assertRegex(text, r"add.f32 %\w+, (0f80000000|-2147483648), (0f3DCCCCCD|1036831949);")
        self.assertRegex(text, r"fma.rn.bf16 %\w+, 16320, -16384, 32640;")

    def test_pointers_are_converted_to_the_space(self):
        to_generic = statements(lambda p: ptx.st_s32(shared(Int32), p[0]))
        self.assertIn("cvta.shared", to_generic)
        from_generic = statements(lambda p: ptx.st_shared_s32(cute.make_ptr(Int32, Int64(p[0])), 1))
        self.assertRegex(from_generic, r"cvta.to.shared.*st.shared.s32 \[%r\d+\]")
        self.assertNotIn("cvta", statements(lambda p: ptx.st_shared_s32(shared(Int32), p[0])))

    def test_a_tensor_in_registers_has_a_generic_address(self):
        self.assertIn("cvta.local", statements(lambda p: ptx.st_s32(cute.make_rmem_tensor(4, Int32).iterator, p[0])))

    def test_the_other_kinds_of_values_are_taken(self):
        def body(p):
            ptx.st_shared_s32(cutlass.Pointer(shared(Int32), dtype=Int32), p[0].ir_value())
            ptx.st_s32(cute.make_ptr(Int32, p[1], AddressSpace.dsmem), 1)
            ptx.tcgen05_st_sync_aligned_32x32b_x1_b32(cute.make_ptr(Int32, 64, AddressSpace.tmem), 7)

        text = statements(body, architecture="sm_100a")
        self.assertRegex(text, r"st.shared.s32.*cvta.shared::cluster.*st.s32.*x1.b32 \[64\], \{7};")

    def test_a_member_of_an_int_enum_is_an_int(self):
        number = IntEnum("Number", {"THREE": 3}).THREE
        self.assertIn("bar.cta.sync 3;", statements(lambda p: ptx.bar_cta_sync(number)))
        self.assertEqual(WgmmaDescriptor().base_offset(number).bits, 3 << 49)

    def test_a_returned_pointer_keeps_its_type(self):
        text = statements(lambda p: ptx.st_shared_cluster_f32(ptx.mapa_shared_cluster_u32(shared(Float32), 1), 2.0))
        self.assertRegex(text, r"mapa.shared::cluster.u32.*st.shared::cluster.f32")


class Effects(unittest.TestCase):
    def test_a_load_is_not_merged_across_a_store(self):
        def body(p):
            p[0] = ptx.ld_global_cg_s32(p) + 1
            p[1] = ptx.ld_global_cg_s32(p)

        self.assertRegex(statements(body), r"ld.global.cg.*st.global.*ld.global.cg")

    def test_only_pure_calls_are_removed(self):
        def body(p):
            ptx.popc_b32(p[0])
            ptx.atom_relaxed_cta_max_u32(p, 1)

        text = statements(body)
        self.assertNotIn("popc", text)
        self.assertIn("atom.relaxed.cta.max.u32", text)

    def test_a_collective_is_not_copied_or_moved_into_a_branch(self):
        @cute.jit
        def between_branches(p):
            thread = cute.arch.thread_idx()[0]
            if thread < 5:
                p[1] = 1
            value = ptx.shfl_sync_idx_b32(thread, 0, 31, 0xFFFFFFFF)
            if thread < 5:
                p[2] = Int32(value)

        self.assertRegex(text := statements(between_branches), r"bra .*:[^:@]* shfl.sync.idx.b32 [^:]* bra ")
        self.assertEqual(text.count("shfl"), 1)

    def test_a_collective_is_not_hoisted_out_of_both_branches(self):
        @cute.jit
        def in_both(p):
            if cute.arch.thread_idx()[0] < 5:
                p[1] = Int32(ptx.activemask_b32()) + 1
            else:
                p[2] = Int32(ptx.activemask_b32()) * 3

        self.assertEqual(statements(in_both).count("activemask"), 2)

    def test_a_use_stays_after_the_wait(self):
        def body(p):
            sums = ptx.wgmma_mma_async_sync_aligned_m64n8k16_f32_f16_f16([Float32(p[0])] * 4, 1, 2, True, 1, 1, 0, 0)
            p[1] = Int32(sums[0] + 1)
            ptx.wgmma_wait_group_sync_aligned(0)
            p[2] = Int32(ptx.hold(sums)[0] + 1)

        self.assertRegex(statements(body), r"wgmma.wait_group.*add.f32")


class Matrices(unittest.TestCase):
    def test_values_of_the_dsl_give_the_same_bits_as_constants(self):
        def build(number):
            start = WgmmaDescriptor().swizzle(WgmmaSwizzle.BYTES32).stride_offset(number(1024)).base_offset(number(5))
            return start.address(number(0x01001400)).advance(number(-4096)).advance(32).advance(-16)

        def body(p):
            def opaque(value):
                return Int32(Int32(value).ir_value())

            ptx.st_global_b64(cute.recast_ptr(p, dtype=Uint64), build(opaque).bits)
            ptx.st_global_s32(p, layout.MmaA.column(opaque(6), opaque(9), packed=4))

        text = statements(body)
        self.assertIn(f"], {build(int).bits - 2**64};", text)
        self.assertIn("], 25;", text)

    def test_a_descriptor_is_carried_through_a_loop(self):
        @cute.jit
        def body(p):
            descriptor = WgmmaDescriptor().swizzle(WgmmaSwizzle.BYTES32)
            for _ in range(p[0]):
                descriptor = descriptor.advance(32)
                ptx.st_global_b64(cute.recast_ptr(p, dtype=Uint64), descriptor.bits)

        self.assertIn(str(-(2**62))[:-2], statements(body))


class Mistakes(unittest.TestCase):
    def test_each_says_what_would_be_right(self):
        def body(p):
            halves = cute.recast_ptr(p, dtype=Float16)
            swizzled = cute.recast_ptr(shared(Int32), cute.make_swizzle(3, 4, 3))
            registers = cute.make_rmem_tensor(4, Int32).iterator
            tensor_memory = cute.make_ptr(Int32, 0, AddressSpace.tmem)
            for error, message, call in [
                (TypeError, "`value` must be Uint32, not Int32", lambda: ptx.atom_max_u32(p, p[0])),
                (TypeError, "`a` must be Int32, not Int64", lambda: ptx.add_s32(Int64(p[0]), 1)),
                (TypeError, "`a` must be Int32, not Uint8", lambda: ptx.add_s32(Uint8(p[0]), 1)),
                (TypeError, "`a` must be Float32, not Float64", lambda: ptx.add_f32(Float64(p[0]), 1)),
                (TypeError, "`a` must be Float16, not BFloat16", lambda: ptx.add_f16(BFloat16(p[0]), 1)),
                (TypeError, "must be Uint32 or Int32, not Float32", lambda: ptx.popc_b32(Float32(p[0]))),
                (TypeError, "`b` must be Uint32 or Int32, not 1", lambda: ptx.add_f16x2(Uint32(p[0]), 1)),
                (TypeError, "`b` must be Int32, not 1.0", lambda: ptx.add_s32(1, 1.0)),
                (TypeError, "`b` must be Int32, not True", lambda: ptx.add_s32(1, True)),
                (TypeError, "`condition` must be Boolean, not Int32", lambda: ptx.selp_s32(1, 2, p[0])),
                (ValueError, "`b` must be from 0 to 4294967295, not -1", lambda: ptx.add_u32(1, -1)),
                (ValueError, "from -2147483648 to 2147483647, not 2147483648", lambda: ptx.add_s32(1, 2**31)),
                (ValueError, "within the range of float32, not 1e+39", lambda: ptx.add_f32(1, 1e39)),
                (ValueError, "float32 holds exactly, not 1e-50", lambda: ptx.add_f32(1, 1e-50)),
                (ValueError, "float32 holds exactly, not 16777217", lambda: ptx.add_f32(1, 2**24 + 1)),
                (ValueError, "bfloat16 holds exactly, not 257", lambda: ptx.add_bf16(1, 257)),
                (TypeError, "`value` must be a tuple of 4, not a tuple of 2", lambda: ptx.st_global_v4_s32(p, (1, 2))),
                (TypeError, "`value[1]` must be Int32, not 2.5", lambda: ptx.st_global_v2_s32(p, (1, 2.5))),
                (TypeError, "add_s32(a, b): missing a required argument", lambda: ptx.add_s32(1)),
                (ValueError, "from 24 to 256 in steps of 8, not 25", lambda: ptx.setmaxnreg_inc_sync_aligned_u32(25)),
                (TypeError, "a Python int (from 0 to 15), not Int32", lambda: ptx.pmevent(p[0])),
                (TypeError, "`addr` must be a pointer, not Int64", lambda: ptx.ld_s32(p.toint())),
                (TypeError, "to shared memory, not a pointer to Int32 in global", lambda: ptx.ld_shared_s32(p)),
                (TypeError, "to global memory, not a pointer to Int32 in local", lambda: ptx.ld_global_s32(registers)),
                (TypeError, "a pointer to Float32, not a pointer to Float16", lambda: ptx.ld_global_f32(halves)),
                (TypeError, "a pointer that has a generic address", lambda: ptx.ld_s32(tensor_memory)),
                (TypeError, "`addr` has a swizzle", lambda: ptx.ld_shared_s32(swizzled)),
                (TypeError, "must point to smem, not gmem", lambda: WgmmaDescriptor().address(p)),
                (TypeError, "Uint32 or Int32, not Int64", lambda: WgmmaDescriptor().address(p.toint())),
                (ValueError, "in steps of 16, not 1000", lambda: WgmmaDescriptor().stride_offset(Int32(1000))),
                (TypeError, "must be a tuple or list", lambda: ptx.hold(cute.make_rmem_tensor(4, Float32))),
                (AttributeError, "have no `ptx_`", lambda: ptx.ptx_add_s32),
                (AttributeError, "in lower case", lambda: ptx.prefetch_L2),
                (RuntimeError, "but the target is sm_90a", lambda: ptx.tcgen05_wait_ld_sync_aligned()),
                (AttributeError, "generate the package with `--used-by`", lambda: ptx.add_s31),
            ]:
                with self.subTest(message), self.assertRaisesRegex(error, re.escape(message)):
                    call()
            ptx.st_shared_s32(cute.recast_ptr(swizzled, None), 1)

        self.assertIn("st.shared.s32", statements(body))

    def test_a_call_on_the_host_is_refused(self):
        @cute.jit
        def launch(p):
            ptx.st_global_s32(p, 1)

        for call in [lambda: cute_ptx(launch, Int32), lambda: ptx.add_s32(1, 2), lambda: ptx.hold([Int32(1)])]:
            with self.assertRaisesRegex(RuntimeError, "not on the host"):
                call()

    def test_the_error_leaves_the_compiler(self):
        with self.assertRaisesRegex(RuntimeError, "needs sm_90 and PTX 8.0, but the target is sm_80 and PTX 8.8"):
            statements(lambda p: ptx.elect_sync(0xFFFFFFFF), architecture="sm_80")


unittest.main()
