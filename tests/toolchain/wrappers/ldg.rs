//! `__ldg`, `nvptx::ldg`, `load`, `store` and their Rust twins: which accesses they become.

use std::fmt::Write as _;
use std::path::Path;

use nvgen::trace::{CompiledFunction, Leaf};
use pretty_assertions::assert_eq;

use super::compilers::{self, Compiler, level};
use super::kernel::Language;
use crate::tools::{self, run, scratch};

/// Each global load of a kernel: its opcode, and its offset from the first one.
fn loads(function: &CompiledFunction) -> Vec<(String, i64)> {
    accesses(function, "ld")
}

/// The same for the opcodes with another start.
fn accesses(function: &CompiledFunction, start: &str) -> Vec<(String, i64)> {
    let statements = || function.opcodes().zip(function.statements.iter().map(Leaf::of_statement));
    let writer = |start: &str, register: Option<&str>| {
        statements().find(|(opcode, leaves)| opcode.starts_with(start) && leaves[0].name == register)
    };
    let added = |register: Option<&str>| {
        let register = writer("cvta.", register).map_or(register, |(_, cast)| cast[1].name);
        writer("add.", register).map_or(0, |(_, sum)| sum[2].number)
    };
    let accesses = statements().filter(|(opcode, _)| opcode.starts_with(start) && !opcode.contains(".param"));
    let with_offset = |(opcode, leaves): (&str, Vec<Leaf>)| {
        let address = leaves.iter().find(|leaf| leaf.is_address).unwrap();
        (opcode.to_owned(), address.number + added(address.name))
    };
    accesses.map(with_offset).collect()
}

fn every(bytes: i64, count: i64, opcode: &str) -> Vec<(String, i64)> {
    (0..count).map(|index| (opcode.to_owned(), index * bytes)).collect()
}

#[test]
fn clang_has_ldg_for_thirty_types_without_a_toolkit() {
    let mut types = vec![
        ("char".to_owned(), "s8".to_owned()),
        ("long".into(), "s64".into()),
        ("unsigned long".into(), "u64".into()),
    ];
    for (scalar, vector, ptx, lengths) in [
        ("signed char", "char", "s8", &[2, 4][..]),
        ("unsigned char", "uchar", "u8", &[2, 4]),
        ("short", "short", "s16", &[2, 4]),
        ("unsigned short", "ushort", "u16", &[2, 4]),
        ("int", "int", "s32", &[2, 4]),
        ("unsigned", "uint", "u32", &[2, 4]),
        ("float", "float", "f32", &[2, 4]),
        ("long long", "longlong", "s64", &[2]),
        ("unsigned long long", "ulonglong", "u64", &[2]),
        ("double", "double", "f64", &[2]),
    ] {
        types.push((scalar.into(), ptx.into()));
        types.extend(lengths.iter().map(|length| (format!("{vector}{length}"), format!("v{length}.{ptx}"))));
    }
    assert_eq!(types.len(), 30);
    let mut source = Language::C.prelude_for(["ldg"]);
    for (index, (ty, _)) in types.iter().enumerate() {
        writeln!(source, "KERNEL void load{index}(const {ty} *in, {ty} *out) {{ *out = __ldg(in); }}").unwrap();
    }
    let folder = scratch("wrappers-ldg-types");
    for compiler in [Compiler::ClangCuda, Compiler::ClangC] {
        let cached = compilers::functions(&compiler.compile(&folder, "cached", &source, &level("sm_80", "7.0"), true));
        let plain = compilers::functions(&compiler.compile(&folder, "plain", &source, &level("sm_30", "6.0"), true));
        for (index, (ty, ptx)) in types.iter().enumerate() {
            let name = format!("load{index}");
            assert_eq!(loads(&cached[&name]), every(0, 1, &format!("ld.global.nc.{ptx}")), "{ty}");
            assert!(loads(&plain[&name]).iter().all(|(opcode, _)| !opcode.contains(".nc")), "{ty}");
        }
    }
}

const OBJECTS_IN_CPP: &str = r#"
struct alignas(16) Wide { const float a[4]; double b; char c[8]; };
struct Three { Wide wide[3]; };
struct Words { int a[8]; };
struct Odd { Odd() = delete; short a[3]; };
#define LOAD(name, load, T) KERNEL void name(const T *in, char *out) { auto value = nvptx::load(in); NVPTX_MEMCPY(out, &value, sizeof value); }
typedef Wide Array[3];
LOAD(wide, ldg, Wide) LOAD(three, ldg, Three) LOAD(array, ldg, Array) LOAD(words, ldg, Words) LOAD(odd, ldg, Odd)
LOAD(pair, ldg, double) LOAD(uniform, ldu, Wide)
#define COPY(name, T) KERNEL void name(const T *__restrict__ in, T *__restrict__ out) { nvptx::store(out, nvptx::load(in)); }
struct Bytes { char a[3]; };
COPY(copy_wide, Wide) COPY(copy_array, Array) COPY(copy_words, Words) COPY(copy_odd, Odd) COPY(copy_pair, double) COPY(copy_bytes, Bytes)
"#;

const OBJECTS_IN_RUST: &str = r#"
#[derive(Clone, Copy)] #[repr(C, align(16))] pub struct Wide { a: [f32; 4], b: f64, c: [u8; 8] }
macro_rules! load { ($($name:ident $load:ident $type:ty,)*) => {$(
    #[unsafe(no_mangle)] pub unsafe extern "ptx-kernel" fn $name(from: *const $type, to: *mut $type) { *to = ldg::$load(from) }
)*}}
load! { wide ldg Wide, three ldg (Wide, Wide, Wide), array ldg [Wide; 3], words ldg [i32; 8], odd ldg [i16; 3], pair ldg f64, uniform ldu Wide, }
macro_rules! copy { ($($name:ident $type:ty,)*) => {$(
    #[unsafe(no_mangle)] pub unsafe extern "ptx-kernel" fn $name(from: *const $type, to: *mut $type) { ldg::store(to, ldg::load(from)) }
)*}}
copy! { copy_wide Wide, copy_array [Wide; 3], copy_words [i32; 8], copy_odd [i16; 3], copy_pair f64, copy_bytes [u8; 3], }
"#;

#[test]
fn objects_move_in_the_widest_words_that_their_alignment_allows() {
    let folder = scratch("wrappers-ldg-objects");
    for compiler in [Compiler::ClangCuda, Compiler::ClangWithToolkit, Compiler::Nvcc, Compiler::Nvrtc, Compiler::Rustc]
    {
        let source =
            compiler.language().prelude_for(["ldg"]) + compiler.language().pick(OBJECTS_IN_CPP, OBJECTS_IN_RUST);
        let level = level("sm_80", "7.0");
        let ptx = compiler.compile(&folder, "objects", &source, &level, true);
        compilers::assemble(&ptx, &level, true);
        let functions = compilers::functions(&ptx);
        for (kernel, expected) in [
            ("wide", every(16, 2, "ld.global.nc.v4.u32")),
            ("three", every(16, 6, "ld.global.nc.v4.u32")),
            ("array", every(16, 6, "ld.global.nc.v4.u32")),
            ("words", every(4, 8, "ld.global.nc.u32")),
            ("odd", every(2, 3, "ld.global.nc.u16")),
            ("pair", every(8, 1, "ld.global.nc.u64")),
            ("uniform", every(16, 2, "ldu.global.v4.u32")),
        ] {
            assert_eq!(loads(&functions[kernel]), expected, "{kernel} under {compiler:?}");
        }
        for (kernel, bytes, count, word) in [
            ("copy_wide", 16, 2, "v4.u32"),
            ("copy_array", 16, 6, "v4.u32"),
            ("copy_words", 4, 8, "u32"),
            ("copy_odd", 2, 3, "u16"),
            ("copy_pair", 8, 1, "u64"),
            ("copy_bytes", 1, 3, "u8"),
        ] {
            for mnemonic in ["ld", "st"] {
                let expected = every(bytes, count, &format!("{mnemonic}.global.{word}"));
                assert_eq!(accesses(&functions[kernel], mnemonic), expected, "{kernel} under {compiler:?}");
            }
        }
    }
}

fn assert_ordinary(ptx: &Path) {
    let loads = loads(&compilers::functions(ptx)["three"]);
    assert!(
        !loads.is_empty() && loads.iter().all(|(opcode, _)| opcode.starts_with("ld.global") && !opcode.contains(".nc")),
        "{loads:?}"
    );
}

#[test]
fn below_sm_32_the_load_is_an_ordinary_one() {
    let folder = scratch("wrappers-ldg-old");
    let source = Language::C.prelude_for(["ldg"]) + OBJECTS_IN_CPP;
    assert_ordinary(&Compiler::ClangCuda.compile(&folder, "old", &source, &level("sm_30", "6.0"), true));

    let library = folder.join("libnvptx.rlib");
    let crate_root = tools::generated("rust").join("src/lib.rs");
    run(tools::rustc("sm_30")
        .args(["--crate-type=rlib", "--crate-name=nvptx", "--cfg=feature=\"ldg\"", "-Dwarnings", "-O", "-o"])
        .arg(&library)
        .arg(crate_root));
    let source = Compiler::Rustc.save(&folder, "old", &[Language::Rust.prelude(), OBJECTS_IN_RUST].concat());
    let ptx = source.with_extension("ptx");
    run(tools::rustc("sm_30")
        .args(["--crate-type=lib", "--emit=asm", "-O", "-Ccodegen-units=1"])
        .arg(format!("--extern=nvptx={}", library.display()))
        .arg(source)
        .arg("-o")
        .arg(&ptx));
    assert_ordinary(&ptx);
}

#[test]
fn the_address_is_as_wide_as_a_pointer() {
    let source = "#include <nvptx/ldg.h>\nint load(const int *in) { return nvptx::ldg(in); }";
    let source = Compiler::ClangC.save(&scratch("wrappers-ldg-width"), "width", source);
    for (target, register) in [("--target=nvptx64", "[%rd"), ("--target=nvptx", "[%r")] {
        let mut clang = tools::llvm("clang");
        clang.args(["-xc++", target, "-march=sm_80", "--cuda-feature=+ptx70", "-O2", "-S", "-o-", "-I"]);
        let ptx = run(clang.arg(tools::generated("headers")).arg(&source));
        let load = ptx.lines().find(|line| line.contains("ld.global.nc")).unwrap();
        assert_eq!(load[load.find('[').unwrap()..].trim_end_matches(|c: char| !c.is_alphabetic()), register);
    }
}
