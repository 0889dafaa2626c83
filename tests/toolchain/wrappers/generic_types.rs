//! A generic call keeps its values or does not compile, whatever the C++ types of its arguments.

use std::fs;

use itertools::{Itertools as _, iproduct};

use super::assert_none;
use super::compilers::{Compiler, level};
use crate::sampling::sample;
use crate::tools::scratch;

/// Each call on a `T *p`, with how its opcode starts. All but the last return a `T`.
const CALLS: [(&str, &str); 8] = [
    ("nvptx::ld<m::global>(p)", "ld.global."),
    ("nvptx::atom<m::add>(p, p[1])", "atom.add."),
    ("nvptx::atom<m::exch>(p, p[1])", "atom.exch."),
    ("nvptx::max<>(p[0], p[1])", "max."),
    ("nvptx::shr<>(p[0], sizeof *p)", "shr."),
    ("nvptx::selp<>(p[0], p[1], true)", "selp."),
    ("nvptx::shfl<m::sync, m::idx>(p[0], 0, 31, ~0u)", "shfl.sync.idx."),
    ("nvptx::cvt<m::rn, m::as<float>>(p[0])", "cvt.rn.f32."),
];

/// How each of those opcodes ends for a type, or `-` if the call is refused. Plain `char` is signed on this host.
const TYPES: &str = "
    bool               | b8     -   -    -      -    -   b32 -
    char               | s8     -   -    -      -    -   b32 s8
    unsigned char      | u8     -   -    -      -    -   b32 u8
    short              | s16    -   -    s16    s16  s16 b32 s16
    unsigned short     | u16    -   -    u16    u16  u16 b32 u16
    int                | s32    s32 b32  s32    s32  s32 b32 s32
    unsigned           | u32    u32 b32  u32    u32  u32 b32 u32
    long               | s64    u64 b64  s64    s64  s64 b32 s64
    unsigned long long | u64    u64 b64  u64    u64  u64 b32 u64
    Colour             | s16    -   -    s16    s16  s16 b32 s16
    float              | f32    f32 b32  f32    b32  f32 b32 -
    double             | f64    f64 b64  f64    b64  f64 b32 f64
    __half             | b16    -   -    f16    b16  b16 b32 -
    __nv_bfloat16      | b16    -   -    bf16   b16  b16 b32 -
    __half2            | b32    -   b32  f16x2  b32  b32 b32 -
    __nv_fp8_e4m3      | b8     -   -    -      -    -   b32 -
    Half               | b16    -   -    -      b16  b16 b32 -
    NamedHalf          | b16    -   -    f16    b16  b16 b32 -
    Halves             | v2.u16 -   b32  -      b32  b32 b32 -
    Pointer            | b64    -   b64  -      b64  b64 b32 -
    float2             | v2.f32 v2.f32 b64 -    b64  b64 b32 -
    int4               | v4.s32 -   b128 -      -    -   b32 -
    float3             | -      -   -    -      -    -   b32 -";

const PRELUDE: &str = "
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <nvptx.hpp>
#include <type_traits>
namespace m = nvptx::mod;
enum class Colour : short {};
struct Half { unsigned short x; __device__ operator float() const; };
struct NamedHalf : Half {};
template <> inline constexpr nvptx::modifier m::type<NamedHalf> = m::f16;
struct alignas(4) Halves { unsigned short x, y; };
using Pointer = void *;
// This is the type of the function that fails with a sentence.
#define IS_REFUSED(...) std::is_same_v<decltype(__VA_ARGS__), nvptx::detail::Mistaken_>
";

fn types() -> impl Iterator<Item = (&'static str, &'static str)> + Clone {
    TYPES.lines().filter_map(|line| line.split_once('|')).map(|(name, endings)| (name.trim(), endings))
}

#[test]
fn each_type_gets_its_opcode_or_is_refused() {
    let cases = types()
        .flat_map(|(name, endings)| CALLS.iter().zip_eq(endings.split_whitespace()).map(move |case| (name, case)));
    let cases = cases.enumerate().collect_vec();
    let kernels = cases.iter().map(|(index, (name, ((call, start), ending)))| {
        let result = if start.starts_with("cvt") { "float" } else { name };
        let body = match *ending {
            "-" => format!("static_assert(IS_REFUSED({call})); *(void **)out = p;"),
            _ => format!("static_assert(std::is_same_v<decltype({call}), {result}>); *({result} *)out = {call};"),
        };
        format!("extern \"C\" __global__ void case_{index}({name} *p, void *out) {{ {body} }}\n")
    });
    let source = PRELUDE.to_owned() + &kernels.collect::<String>();
    let failures = crate::parallel::map(&[Compiler::Nvcc, Compiler::ClangWithToolkit], |compiler| {
        let ptx = compiler.compile(
            &scratch(&format!("generic-cross-{compiler:?}")),
            "cross",
            &source,
            &level("sm_90a", "9.0"),
            true,
        );
        let ptx = fs::read_to_string(ptx).unwrap();
        let wrong = cases.iter().filter(|(index, (_, ((_, start), ending)))| {
            let code = ptx.split(".entry ").find(|code| code.starts_with(&format!("case_{index}("))).unwrap();
            let rounds = !start.starts_with("cvt") && code.contains("cvt.r");
            *ending != "-" && (rounds || !code.contains(&format!("{start}{ending} ")))
        });
        wrong
            .map(|(_, (name, ((call, _), ending)))| format!("{compiler:?}: {call} on {name} is no {ending}"))
            .collect_vec()
    });
    assert_none(&failures.concat());
}

/// The bits of an integer type, with one for `bool`.
fn integer_bits(name: &str) -> Option<u32> {
    match name.trim_start_matches("unsigned ") {
        "bool" => Some(1),
        "char" => Some(8),
        "short" | "Colour" => Some(16),
        "int" | "unsigned" => Some(32),
        "long" | "long long" => Some(64),
        _ => None,
    }
}

/// A store takes its own type, integers that are no wider, and numbers that a float holds exactly.
#[test]
fn a_store_takes_only_values_that_it_keeps() {
    let halves = ["__half", "NamedHalf"];
    // A pointer to an element may also take a whole vector.
    let whole = [
        ("float", "float2"),
        ("int", "int4"),
        ("unsigned", "int4"),
        ("short", "Halves"),
        ("unsigned short", "Halves"),
        ("Colour", "Halves"),
        ("__half", "__half2"),
        ("NamedHalf", "__half2"),
    ];
    let keeps = |to: &str, from: &str| match (to, integer_bits(to), integer_bits(from)) {
        ("float3", ..) => false,
        (_, Some(to), Some(from)) => from <= to,
        ("float", _, Some(from)) => from < 32,
        ("double", _, bits) => bits.is_some_and(|bits| bits < 64) || ["float", "double"].contains(&from),
        _ => to == from || halves.contains(&to) && halves.contains(&from) || whole.contains(&(to, from)),
    };
    let names = types().map(|(name, _)| name);
    let check = |(to, from): (&str, &str)| {
        let call = format!("nvptx::st<m::global>(({to} *)nullptr, std::declval<{from}>())");
        format!("static_assert(IS_REFUSED({call}) != {}, \"{from} into {to}\");\n", keeps(to, from))
    };
    let checks = sample(iproduct!(names.clone(), names), 200).into_iter().map(check).join("");
    let source = format!("{PRELUDE}__global__ void kernel() {{\n{checks}}}\n");
    Compiler::Nvcc.compile(&scratch("generic-pairs"), "pairs", &source, &level("sm_90a", "9.0"), true);
}

/// `char` is unsigned on Arm hosts, and a library for several vendors has a `__half` of its own.
#[test]
fn a_platform_may_have_its_own_char_and_half() {
    let source = "using __half = unsigned short;\n#include <nvptx/ld.hpp>
        __attribute__((global)) void kernel(char *from, __half *to) { *to = nvptx::ld<>(from); }";
    let (compiler, level) = (Compiler::ClangCuda, level("sm_90a", "9.0"));
    let path = compiler.save(&scratch("generic-platform"), "platform", source);
    let ptx = crate::tools::run(compiler.command(&level, true).args(["-funsigned-char", "-o", "-"]).arg(path));
    assert!(ptx.contains("ld.u8"), "{ptx}");
}
