// Reaches the headers only in indirect ways, and includes them again and again as a project's headers would.
// clang-format off
#include <nvptx.h>
#include <nvptx.hpp>
#include <nvptx.h>
#include <nvptx.hpp>
#include <nvptx.h>
#include <nvptx.hpp>
// clang-format on

#define HAS(need) NVPTX_HAS_SM##need
#define WRAPPER(name) ptx_##name
#define NAMESPACE nvptx
namespace first = nvptx;
namespace second = first;

// No call takes this modifier or these types.
[[maybe_unused]] constexpr auto unused_modifier = nvptx::mod::L1_evict_first;
struct Unused {
  nvptx_f32x4 vector;
  nvptx_b32x8 fragment;
  nvptx_f16 half;
};

__attribute__((device)) int ptx_size(int count) { return count * 4; }

extern "C" __attribute__((global)) void kernel(uint32_t *word) {
  word[0] = R"(" // )"[0] + ptx_popc_b32(word[0]) + ptx_size(2);
#if HAS(80_PTX70)
  word[1] = WRAPPER(brev_b32)(word[1]);
#endif
  second::red<second::mod::global, second::mod::max>(word, word[2]);
  word[3] = NAMESPACE::atom<NAMESPACE::mod::global, NAMESPACE::mod::add>(word, word[3]);
}
