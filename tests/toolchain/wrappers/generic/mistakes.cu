// Each call gets one error, which starts with the words of the comment above it. It is compiled for sm_80.
#define NVPTX_EARLY_ERRORS
#include <nvptx.hpp>

namespace m = nvptx::mod;

struct Half {
  unsigned short x;
};

__attribute__((global)) void mistakes(int *counter, const int *constant, float *real, char *bytes, uint64_t *barrier,
                                      Half *half, uint64_t number, bool flag) {
  uint32_t a[4] = {}, b[2] = {};
  nvptx_bf16x2 brains[4] = {};
  const float sums[4] = {};
  // no variant of the instruction has this modifier beside the others
  nvptx::atom<m::add, m::nc>(counter, 1);
  // no variant of the instruction has this modifier beside the others
  nvptx::atom<m::add, m::cta, m::gpu>(counter, 1);
  // atom needs one of these modifiers: add, and, cas, dec, exch, inc, max, min, or or xor
  nvptx::atom<m::relaxed>(counter, 1);
  // st.relaxed or st.release needs a scope: cta, cluster, gpu or sys
  nvptx::st<m::release, m::global>(counter, 1);
  // mul needs one of these modifiers: hi, lo or wide
  nvptx::mul<>(counter[0], counter[1]);
  // mad needs one of these modifiers: hi, lo or wide
  nvptx::mad<>(counter[0], counter[1], counter[2]);
  // fma needs a rounding mode
  nvptx::fma<>(real[0], real[1], real[2]);
  // shfl needs the modifier sync
  nvptx::shfl<m::bfly>(*counter, 1, 31, ~0u);
  // the operand mbarrier of mbarrier must be a pointer
  nvptx::mbarrier<m::init, m::shared>(a, 32);
  // the header with this variant must come before the call, and a single register takes no array
  nvptx::st<m::global, m::b128>(bytes, a);
  // atom with these modifiers takes the operands (addr, value)
  nvptx::atom<m::add>(counter);
  // the operand addr of atom must be a pointer that is not to const
  nvptx::atom<m::add>(constant, 1);
  // the operand addr of ld must be a pointer
  nvptx::ld<m::u32>(number);
  // the operand value of atom must be of the type in the opcode
  nvptx::atom<m::add>(counter, real);
  // the operand value of st must be of the type in the opcode
  nvptx::st<m::shared>(bytes, a[0]);
  // the operand b of selp must be of the type in the opcode
  nvptx::selp<>(*real, 1, flag);
  // the operand a of max must be of the type in the opcode
  nvptx::max<>(half[0], half[1]);
  // the operand a of sub must be of the type in the opcode
  nvptx::sub<m::sat>(a[0], a[1]);
  // the operand value of st must be of the type in the opcode
  nvptx::st<m::global>(&counter, real);
  // the operand src of cp must be a pointer, aligned and with data of the type in the opcode
  nvptx::cp<m::reduce, m::async, m::bulk, m::global, m::shared_cta, m::bulk_group, m::add>(counter, real, 16);
  // the operand state of mbarrier must be of the type in the opcode
  nvptx::mbarrier<m::test_wait, m::shared, m::b64>(barrier, a[0]);
  // the operand a of mma must be an array or a vector of 4 registers, with elements of the type in the opcode
  nvptx::mma<m::sync, m::aligned, m::m16n8k16, m::row, m::col, m::f32, m::f16, m::f16, m::f32>(brains, b, sums);
  // the operand c of mma must be an array or a vector of 4 registers
  nvptx::mma<m::sync, m::aligned, m::m16n8k16, m::row, m::col, m::f32, m::f16, m::f16, m::f32>(a, b, real);
  // an operand that the instruction writes must be a variable that is not const
  nvptx::ld<m::global>(sums, real);
  // cp has several variants for this call; choose one with the modifiers ignore, src; or partial
  nvptx::cp<m::async, m::cg, m::shared, m::global, 16>(bytes, counter, flag);
  // the immediate size of cp must be 16
  nvptx::cp<m::async, m::cg, m::shared, m::global, 8>(bytes, counter);
  // the immediate table of lop3 must be from 0 to 255
  nvptx::lop3<m::b32>(1, 2, 3);
  // the immediate table of lop3 must be from 0 to 255
  nvptx::lop3<m::b32, 256>(1, 2, 3);
  // the call has more immediates than the instruction takes
  nvptx::popc<1>(a[0]);
  // the operands do not show every type and size of the opcode
  nvptx::cvt<m::rn>(*real);
  // needs sm_90
  nvptx::atom<m::add, m::cluster>(counter, 1);
  // needs sm_90
  nvptx::elect<m::sync>(~0u);
}
