// Each line with a comment gets one error, which has the comment's words. It is compiled for sm_80.
#include <nvptx.hpp>

namespace m = nvptx::mod;

// clang-format off
__attribute__((global)) void mistakes(int *counter, const int *constant, float *real) {
  nvptx::atom<m::add, m::nc>(counter, 1);                 // the_instruction_has_no_such_modifier nc
  nvptx::atom<m::add, m::cta, m::gpu>(counter, 1);        // this_modifier_does_not_go_with_the_others gpu
  nvptx::atom<m::relaxed>(counter, 1);                    // a_modifier_is_missing_such_as
  nvptx::atom<m::add>(counter);                           // the_number_of_operands_must_be 2
  nvptx::atom<m::add>(constant, 1);                       // this_operand_cannot_have_this_type addr_
  nvptx::atom<m::add>(counter, real);                     // this_operand_cannot_have_this_type value_
  nvptx::lop3<m::b32>(1, 2, 3);                           // the_number_of_immediates_must_be 1
  nvptx::lop3<m::b32, 256>(1, 2, 3);                      // this_immediate_must_be_from_to_in_steps_of table_ 255
  nvptx::cvt<m::rn>(*real);                               // name_the_modifiers_that_do_not_follow_from_the_operands
  nvptx::atom<m::add, m::cluster>(counter, 1);            // needs sm_90
  nvptx::elect<m::sync>(~0u);                             // needs sm_90
}
