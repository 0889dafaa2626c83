//! `lint` reads three languages, never guesses, and reports in three formats.

use std::fs;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_has, checkout};

/// Lints `source`, in which each line that should have a finding ends in `=> rule`. Returns how many statements were
/// checked, and how many skipped.
#[track_caller]
fn lint(name: &str, source: &str, options: &str) -> [u64; 2] {
    let marked =
        source.lines().zip(1..).filter_map(|(line, number)| Some((number, line.rsplit_once(" => ")?.1.trim())));
    let expected: Vec<(u64, &str)> = marked.collect();
    let (sandbox, arguments) = (Sandbox::with(&[(name, source)]), format!("lint . --format json {options}"));
    let printed = if expected.is_empty() { sandbox.run(&arguments) } else { sandbox.difference(&arguments) };
    let report: Value = serde_json::from_str(&printed).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    let found: Vec<_> =
        findings.map(|found| (found["line"].as_u64().unwrap(), found["rule"].as_str().unwrap())).collect();
    assert_eq!(found, expected, "{printed}");
    ["checked", "skipped"].map(|count| report[count].as_u64().unwrap())
}

#[test]
fn it_reads_c() {
    let source = r#"
        // asm("in.a.comment.b32;");
        const char *text = "asm(\"in.a.string.b32;\");"; char quote = '"'; int big = 1'000;
        __asm__ __volatile__("add.s32 %0, "
                             "%0;\n\t" /* joined */ : "+r"(a ? b::c : d));
        asm(R"ptx({ .reg .b32 t; // "quoted"
            add.s23 t, %[x], 1; // => invalid-opcode
            mov.b32 %[y], t; })ptx" : [y] "=r"(y) : [x] "r"(x));
        #define WAIT(n) \
            asm volatile("cp.async.wait_gruop %0;" :: "n"(n)) // => invalid-opcode
        asm("lop3.b32 %0, %0, %0, %0, %1;" : "+r"(x) : "r"(table)); // => invalid-operand
        asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" :: "n"(20)); // => invalid-operand
        asm("add.s32 %0, %0, %1;" : "=r"(x) : "0"(x));
        asm("not.b32 %0, %2;" : "=r"(x) : "r"(y)); // => invalid-operand
        asm("add.s32 %0, %0, -%1; lop3.b32 %0, %0, %0, %0, !%1;" : "+r"(x) : "n"(N));
        asm volatile("ld.shared.u32 %0, tile[4];" : "=r"(x));
        asm volatile("ld.u32 %0, [%1 + %2];" : "=r"(x) : "l"(p), "l"(i)); // => invalid-operand
        asm("{ .reg .v4 .u32 t; mov.v4.u32 t, %%tid; mov.b32 %0, t.y; }" : "=r"(x));
        asm volatile("again%=: bra.uni again%=;");
        asm volatile("again: bra.uni again;"); // => unscoped-name
        asm volatile("{"); asm volatile(".reg .b32 kept;"); asm volatile("}");
        asm("mov.u32 %0, %%clock;" : "=r"(x)); // => undeclared-effect
        asm("mov.u32 %0, %laneid;" : "=r"(x));
        asm("ld.global.nc.u32 %0, [%1];" : "=r"(x) : "l"(p));
        asm("ld.global.u32 %0, [%1];" : "=r"(x) : "l"(p) : "memory");
        asm volatile("ld.global.u32 %0, [%1];" : "=r"(x) : "l"(p));
        asm("{ .reg .pred p; setp.eq.s32 p, %1, 0; @p mov.b32 %0, %1; @!p not.b32 %0, %1; }" : "=r"(x) : "r"(y));
        asm("add.cc.u32 %0, %0, 1; addc.u32 %1, %1, 0;" : "+r"(x), "+r"(y));
        asm volatile("addc.u32 %0, %0, 0;" : "+r"(y));
        asm volatile("add.cc.u32 %0, %0, 1;" : "+r"(x)); asm volatile("addc.u32 %0, %0, 0;" : "+r"(y));
        asm("add.s32 %0, %1, %2;" : OUTPUTS : INPUTS);
        asm("add." TYPE " %0, %0, 1;" : "+r"(x));
        asm("add%1.f32 %0, %0, %0;" : "+f"(x) : "C"(rounding));
        asm("ld.global.v%2.u32 %0, [%1];" : "=r"(x) : "l"(p), "n"(N));
        asm("add.f32 %0, %0, %1.0;" : "+f"(x) : "n"(N));
        asm volatile("{ .reg .b32 t<%0>; }" :: "n"(N));
        asm volatile("{ .local .align %0 .b8 t[%0]; }" :: "n"(N));
    "#;
    let source = source.replace(r#""add.s32 %0, ""#, r#""add.s32 %0, " // => invalid-operand"#);
    assert_eq!(lint("a.cu", &source, ""), [25, 6]);
    assert_eq!(lint("a.cu", &format!("\u{feff}{}", source.replace('\n', "\r\n")), ""), [25, 6]);
}

#[test]
fn it_reads_rust() {
    let source = r##"
        /* /* nested */ asm!("in.a.comment.b32;"); */
        fn f<'a>(quote: char = '"') {
            asm!("{{ .reg .b32 t;", "not.b32 t, {x};", r#"mov.b32 {}, t; }}"#, out(reg32) y, x = in(reg32) x);
            asm!(concat!("not.b64 ", "{0}, {0};"), inout(reg32) x); // => invalid-operand
            asm!("not.b32 {0}, {1}; add.s32 {0}, {0}, {1};", out(reg32) y, in(reg32) x);
            asm!("not.b32 {0}, {1}; add.s32 {0}, {0}, {1};", lateout(reg32) y, in(reg32) x); // => missing-early-clobber
            asm!("ld.u32 {}, [{}];", out(reg32) y, in(reg64) p, options(pure, readonly));
            asm!("ld.u32 {}, [{}];", out(reg32) y, in(reg64) p, options(nomem)); // => undeclared-effect
            asm!("st.u32 [{}], 0;", in(reg64) p, options(readonly)); // => undeclared-effect
            asm!("ld.relaxed.gpu.u32 {}, [{}];", out(reg32) y, in(reg64) p, options(pure, readonly)); // => undeclared-effect
            asm!("wgmma.fence.sync.aligned;"); // => missing-on-target
            #[cfg(target_feature = "sm_90a")]
            asm!("wgmma.fence.sync.aligned;");
            asm!(concat!($opcode, " {};"), in(reg32) x);
            asm!("add.s32 {0}, {0}", inout(reg) x);
        }
    "##;
    assert_eq!(lint("a.rs", source, "--target sm_80"), [10, 1]);
}

#[test]
fn it_reads_python() {
    let source = r#"
def f(x):
    """llvm.inline_asm(None, [], "in.a.string.b32;", "")"""
    llvm.inline_asm(T.i32(), [p], "ld.u32 $0, [$1];", "=r,l") # => undeclared-effect
    llvm.inline_asm(T.i32(), [p], "ld.u32 $0, [$1];", "=r,l", has_side_effects=True)
    llvm.inline_asm(T.i32(), [p], "ld.u32 $0, [$1];", "=r,l", **flags)
    llvm.inline_asm(None, [], "membar.gl;", "", has_side_effects=False) # => undeclared-effect
    llvm.inline_asm(T.i32(), [x], ('not.b32 ' + "$0, ${1};"), "=r,0")
    tl.inline_asm_elementwise(asm='''{
        not.b32 $1, $1; // => input-written
        mov.b32 $0, $1; }''', constraints="=r,r", args=[x], dtype=tl.int32, is_pure=True, pack=1)
    tl.inline_asm_elementwise("st.u32 [$1], 0;", "=r,l", [p], tl.int32, False, 1)
    tl.inline_asm_elementwise("v_add.f32 $0, $1", "=v,v", [x], tl.float32, True, 1)
    llvm.inline_asm(T.f32(), [x], "mov.b32 $0, 0; add.s32 $0, $0, $1;", "=f,r")
    if is_hopper:
        llvm.inline_asm(None, [], "wgmma.fence.sync.aligned;", "", has_side_effects=True)
    llvm.inline_asm(None, [], "wgmma.fence.sync.aligned;", "", has_side_effects=True) # => missing-on-target
    llvm.inline_asm(T.i32(), [x], f"not.{ty} $0, $1;", "=r,r")
    llvm.inline_asm(T.i32(), [x], "not.%s $0, $1;" % ty, "=r,r")
"#;
    assert_eq!(lint("a.py", source, "--target sm_80"), [10, 2]);
}

#[test]
fn it_leaves_other_processors_alone() {
    let source = r#"
        int renamed(void) asm("other_name");
        asm volatile("" ::: "memory");
        asm volatile("pause; ret;");
        asm("add %1, %0;" : "+r"(a) : "r"(b));
        asm volatile("rdtsc" : "=a"(low), "=d"(high));
        asm volatile("vadd.f32 q0, q1, q2;");
        asm volatile("fence.i");
        asm("add.s %0, %1, %1;" : "=f"(a) : "f"(b));
        asm("ld.d %0, %1, 0" : "=r"(a) : "r"(b));
    "#;
    assert_eq!(lint("host.c", &[source, r#"asm("trap");"#].concat(), ""), [0, 0]);
    assert_eq!(lint("both.cu", &source.replace(";\"", "\""), ""), [0, 0]);
}

#[test]
fn only_a_condition_that_is_decided_gives_a_finding() {
    let source = r#"
        #ifndef GUARD_H
        #define GUARD_H
        NEW // => missing-on-target
        #if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
        NEW
        #elif __CUDA_ARCH__ >= 800 || UNKNOWN
        NEW // => missing-on-target
        #else
        NEW
        #endif
        #if __CUDA_ARCH__ >= 800 && HAS(feature)
        NEW
        #else
        NEW
        #endif
        #if !defined __CUDA_ARCH_FEAT_SM90_ALL
        NEW // => missing-on-target
        #endif
        #if (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__) >= 1204
        NEW
        #elif CUDA_VERSION == 12030
        NEW // => missing-on-target
        #endif
        #if 0
        asm("never.compiled.b32;");
        #endif
        #define LATER NEW
        void f() { if constexpr (is_new) { NEW } else { NEW } NV_IF_TARGET(NV_PROVIDES_SM_90, (NEW)) }
        void a() { if constexpr (is_old) { return; } NEW }
        void b() {
        #if __CUDA_ARCH__ < 900
            return;
        #endif
            if (x) { NEW }
        }
        void g() { if (y) return; if (x) { NEW } } // => missing-on-target
        #endif
    "#;
    let source = source.replace("NEW", r#"asm volatile("griddepcontrol.wait;");"#);
    assert_eq!(lint("a.h", &source, "--target sm_80 --target sm_90a --ptx 8.3"), [16, 0]);
    lint("a.h", &source.replace(" => ", ""), "");
    lint("a.cu", r#"asm("griddepcontrol.wait;"); // => missing-on-target"#, "--ptx 7.0");
}

#[test]
fn a_comment_silences_one_statement_and_an_option_all() {
    let source = r#"
        // nvgen: allow(invalid-opcode, unscoped-name)
        asm("again: membar.gpu;");
        asm("membar.gpu;"); // => invalid-opcode
        asm("membar.gpu;"); // nvgen: allow(invalid-opcode)
        asm("membar.gpu;"); /* nvgen: allow(unscoped-name) */ // => invalid-opcode
    "#;
    lint("a.cu", source, "");
    lint("a.cu", &source.replace(" => ", ""), "--allow invalid-opcode");
    assert_has(&Sandbox::new().refusal("lint . --allow invalid-opcod"), "invalid-opcode");
}

#[test]
fn each_format_has_the_place_the_fix_and_the_wrapper() {
    let source = "/* é */ asm(\"\\tld.u32 %0, [%1];\" : \"=r\"(x) : \"l\"(p));\nasm(TEXT);\n";
    let sandbox = Sandbox::with(&[("a#1.cu", source)]);
    let expected = r#"warning[undeclared-effect]: `ld.u32` reads memory, but the compiler takes the statement for pure
 --> a#1.cu:1:16
  |
1 | /* é */ asm("\tld.u32 %0, [%1];" : "=r"(x) : "l"(p));
  |                ^^^^^^
  |
  = help: write `asm volatile`, and add the clobber `"memory"`
  = help: or call nvgen's `ptx_ld_u32(addr)`

a#1.cu:2: skipped: its text is put together elsewhere
0 errors and 1 warning in 1 statement; 1 skipped
"#;
    assert_eq!(sandbox.difference("lint a#1.cu --list-skipped"), expected);
    let sarif: Value = serde_json::from_str(&sandbox.difference("lint . --format sarif")).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!([&result["ruleId"], &result["level"]], ["undeclared-effect", "warning"]);
    let place = json!({ "artifactLocation": { "uri": "a%231.cu" }, "region": { "startLine": 1, "startColumn": 16 } });
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    assert_eq!(sandbox.read("a#1.cu"), source);
}

#[test]
fn a_replacement_exists_in_the_language_and_does_all_that_the_statement_does() {
    let c = r#"
        asm("{ .reg .pred q; setp.ne.u32 q, %2, 0; @q ld.global.u32 %0, [%1]; }" : "+r"(x) : "l"(p), "r"(c));
        asm("ld.local.cv.u32 %0, [%1];" : "=r"(x) : "l"(p));
        asm("membar.gl; @q ld.u32 %0, [%1];" : "+r"(x) : "l"(p));
        asm("ld.u32 %0, [%1 + 4];" : "=r"(x) : "l"(p));
        asm(".reg .pred q; setp.ne.u32 q, %0, 0;" :: "r"(x));
        asm("griddepcontrol.wait;");
    "#;
    let rust = r#"asm!("lop3.b32 {0}, {0}, {1}, {1}, 0x80;", out(reg32) x, in(reg32) y);"#;
    let python = r#"
llvm.inline_asm(T.i32(), [p], "atom.add.u32 $0, [$1], 1;", "=r,l")
tl.inline_asm_elementwise("atom.add.u32 $0, [$1], 1;", "=r,l", [p], tl.int32, True, 1)
tl.inline_asm_elementwise("atom.max.u32 $0, [$1], 1;", "=r,l", [p], tl.int32, True, 1)
"#;
    let printed = Sandbox::with(&[("a.cu", c), ("b.rs", rust), ("c.py", python)]).difference("lint . --target sm_80");
    let offers: Vec<_> = printed.lines().filter_map(|line| Some(line.split_once("or call nvgen's ")?.1)).collect();
    let expected = [
        "`ptx_ld_global_u32_if(guard, value, addr)`",
        "`ptx_ld_local_cv_u32(addr)`, which needs --used-by or --rare",
        "`integer::lop3_b32::<TABLE>(a, b, c)`",
        "`nvptx.cute.atom_add_u32(addr, value)`",
        "`nvptx.triton.atom_max_u32(addr, value)`",
    ];
    assert_eq!(offers, expected);
    assert_has(&printed, "1 error and 9 warnings");
}

#[test]
fn broken_sources_stop_no_other_file() {
    let sandbox = Sandbox::with(&[("sound.cu", r#"asm("membar.gpu;");"#), ("binary.c", "asm(\0\0")]);
    let pieces = [
        "asm(",
        "asm!(",
        "llvm.inline_asm(a, b, ",
        "\"",
        "\"add.s32 %0, $1, {0}",
        "\"=r\"(x)",
        ")",
        "(",
        "[",
        "]",
        "{",
        "}",
        ",",
        ":",
        "\n#if ",
        "\n#else",
        "\n#endif",
        "\n",
        "\\",
        "%",
        "$",
        "R\"(",
        "r#\"",
        "'''",
        "/*",
        "*/",
        "é",
        "=",
        ";\"",
        "!",
        "defined",
        "// nvgen: allow(",
        "out(reg32) x",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for (number, ending) in (0..900).zip(["cu", "rs", "py"].iter().cycle()) {
        sandbox
            .write(&format!("{number}.{ending}"), &(0..60).map(|_| random.choice(pieces).unwrap()).collect::<String>());
    }
    sandbox.write("deep.cu", &format!("#if {}\n{}{}", "(!".repeat(50_000), "asm(".repeat(50_000), ")".repeat(50_000)));
    fs::write(sandbox.path("latin1.cu"), b"// \xe9\nasm(\"membar.gpu;\");").unwrap();
    let output = sandbox.command("lint missing.cu .").output().unwrap();
    assert_eq!(output.status.code(), Some(2), "{}", String::from_utf8_lossy(&output.stderr));
    assert_has(&String::from_utf8_lossy(&output.stderr), "cannot read missing.cu");
    ["sound.cu:1", "latin1.cu:2"].iter().for_each(|place| assert_has(&String::from_utf8_lossy(&output.stdout), place));
}

#[test]
fn the_page_has_the_rules() {
    let page = fs::read_to_string(checkout("docs/lint.md")).unwrap();
    assert_eq!(
        page.split_once("`nvgen lint --rules` prints this list.\n\n").unwrap().1,
        Sandbox::new().run("lint --rules")
    );
}
