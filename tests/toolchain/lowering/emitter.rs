//! The emitter against Clang. The generated Clang tests call every builtin with every valid constant; here they are
//! compiled twice, once with the emitter in Clang's place.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use crate::parallel;
use itertools::Itertools as _;
use nvgen::model::{Builtin, Instruction, Level, Targets};
use nvgen::{ptx, trace};
use pretty_assertions::assert_eq;

use super::{declarations, driver, file, probe, program, working};
use crate::tools::{DATABASE, checkout, cuda, generated, llvm, refusal, run};

/// What one builtin's test function compiles to.
struct Outcome {
    clangs: String,
    ours: String,
    /// Whether the emitter gives the result another type.
    retyped: bool,
}

fn clang(level: &Level) -> Command {
    let mut command = llvm("clang");
    command.args(["-cc1", "-triple", "nvptx64-nvidia-cuda", "-O2", "-fnative-half-arguments-and-returns", "-o", "-"]);
    command.args(["-target-cpu", &level.architecture.name, "-target-feature", &format!("+ptx{}", level.ptx.0)]);
    command
}

static EXTERNAL: LazyLock<std::path::PathBuf> = LazyLock::new(|| probe("external.h"));

/// Compiles `source` to PTX, with the emitter lowering its builtins. Also returns the IR.
fn through_emitter(name: &str, source: &Path, level: &Level) -> (String, String) {
    let calls = run(clang(level).args(["-emit-llvm", "-disable-llvm-passes", "-include"]).arg(&*EXTERNAL).arg(source));
    let target = [&*level.architecture.name, &level.ptx.0.to_string()];
    let ir = run(driver("lower", &file(&format!("{name}-calls.ll"), &calls)).args(target));
    (run(clang(level).arg("-S").arg(file(&format!("{name}.ll"), &ir))), ir)
}

/// Numbers the registers in the order in which they first appear.
fn renumbered(body: &str) -> String {
    let mut seen = Vec::new();
    let mut parts = body.split('%');
    let start = parts.next().unwrap().to_owned();
    parts.fold(start, |text, part| {
        let (name, rest) = part.split_at(part.find(|c: char| !c.is_alphanumeric()).unwrap_or(part.len()));
        let class = name.trim_end_matches(char::is_numeric);
        if class == name || !["p", "rs", "r", "rd"].contains(&class) {
            return format!("{text}%{part}");
        }
        if !seen.contains(&name) {
            seen.push(name);
        }
        format!("{text}%{class}{}{rest}", seen.iter().position(|known| *known == name).unwrap())
    })
}

/// The body of each function `test<builtin>`.
fn functions(ptx: &str) -> BTreeMap<String, String> {
    let bodies = trace::functions(ptx).unwrap().into_iter().filter_map(|function| {
        let body = function.statements.iter().map(|statement| function.text(statement)).join("\n");
        Some((function.name.strip_prefix("test")?.to_owned(), renumbered(&body)))
    });
    bodies.collect()
}

/// The tests of the builtins with these targets, and a name for their files.
fn calls(targets: &Targets, level: &Level) -> (String, std::path::PathBuf) {
    let (key, name) = (&targets.key, format!("{}-on-{}", targets.key, level.architecture.name));
    let families: BTreeSet<_> =
        working().filter(|builtin| *builtin.targets == *targets).map(|builtin| &builtin.family).collect();
    let include = |family| format!("#include \"{}/clang/{family}.c\"\n", generated("tests").display());
    let source =
        file(&format!("{name}.c"), &format!("#define {key}\n{}", families.iter().map(include).collect::<String>()));
    (name, source)
}

fn compare(targets: &Targets, level: &Level) -> Vec<(String, Outcome)> {
    let (name, source) = calls(targets, level);
    let mut clangs = functions(&run(clang(level).arg("-S").arg(&source)));
    let (ptx, ir) = through_emitter(&name, &source, level);
    let outcome = |(name, ours): (String, String)| {
        let retyped = ir.contains(&format!("; retyped {name}\n"));
        (name.clone(), Outcome { clangs: clangs.remove(&name).unwrap(), ours, retyped })
    };
    functions(&ptx).into_iter().map(outcome).collect()
}

/// Works on the builtins of each set of targets, on the level that `choose` gives for it.
fn for_all<T: Send>(
    choose: impl Fn(&Targets) -> Option<Level>,
    work: impl Fn(&Targets, &Level) -> Vec<(String, T)> + Send + Sync,
) -> BTreeMap<String, T> {
    let sets: BTreeMap<_, _> = working().map(|builtin| (&builtin.targets.key, &*builtin.targets)).collect();
    let sets: Vec<_> = sets.into_values().filter_map(|targets| Some((targets, choose(targets)?))).collect();
    // Rendering it needs the pool, where a thread could take up another job and then wait for itself.
    LazyLock::force(&EXTERNAL);
    parallel::map(&sets, |(targets, level)| work(targets, level)).into_iter().flatten().collect()
}

/// Each builtin on its oldest target.
static OUTCOMES: LazyLock<BTreeMap<String, Outcome>> =
    LazyLock::new(|| for_all(|targets| targets.first(|architecture| architecture.clang), compare));

/// llc drops the ordering of an `atomicrmw`, so that deviation excuses no other PTX. The tests in `status` watch it.
fn deviates_beyond_the_ir(builtin: &Builtin) -> bool {
    builtin.deviation.is_some() && (builtin.name.contains("_cas_") || !crate::status::is_seq_cst_in_clang(builtin))
}

fn assert_same_except_for_deviations(outcomes: &BTreeMap<String, Outcome>) {
    let differing: Vec<_> =
        outcomes.iter().filter(|(_, outcome)| outcome.ours != outcome.clangs || outcome.retyped).collect();
    println!("{} of {} builtins give the same PTX", outcomes.len() - differing.len(), outcomes.len());
    for (name, Outcome { clangs, ours, .. }) in differing {
        assert!(deviates_beyond_the_ir(DATABASE.builtin(name).unwrap()), "Clang:\n{clangs}\nthe emitter:\n{ours}");
    }
}

#[test]
fn every_builtin_gives_clangs_ptx_except_for_deviations() {
    assert_eq!(OUTCOMES.len(), 831);
    assert_same_except_for_deviations(&OUTCOMES);
    println!("{} calls in all", working().map(|builtin| builtin.choices.len().max(1)).sum::<usize>());
}

/// What `scripts/test-llvm` runs, since another release's Clang has other faults.
#[test]
#[ignore = "follows from `every_builtin_gives_clangs_ptx_except_for_deviations`"]
fn every_builtin_becomes_its_instruction() {
    let bodies = for_all(
        |targets| targets.first(|architecture| architecture.clang),
        |targets, level| {
            let (name, source) = calls(targets, level);
            functions(&through_emitter(&name, &source, level).0).into_iter().collect()
        },
    );
    let mnemonic = |opcode: &str| opcode.split('.').next().unwrap().to_owned();
    // The optimiser knows the value of such a register, like `%tid.w`.
    let is_constant = |instruction: &Instruction| {
        let mut ranges = instruction.signature.outputs.iter().flat_map(|output| &output.allowed);
        ranges.any(|allowed| allowed.values().nth(1).is_none())
    };
    for builtin in working() {
        let body = &bodies[&*builtin.name];
        let found: BTreeSet<_> = opcodes(body).iter().map(|opcode| mnemonic(opcode)).collect();
        let mut instructions = builtin.choices.iter().map(|choice| &choice.instruction);
        let has_all = instructions.all(|wanted| found.contains(&mnemonic(&wanted.opcode)) || is_constant(wanted));
        assert!(has_all && !found.contains("call"), "{}:\n{body}", builtin.name);
    }
}

/// On the oldest targets a cached load is a plain one, and an atomic has no scope.
#[test]
fn older_builtins_give_clangs_ptx_on_a_newer_target_too() {
    let newer = level("sm_90a", "8.0");
    let outcomes = for_all(
        |targets| {
            let mut choices =
                working().filter(|builtin| *builtin.targets == *targets).flat_map(|builtin| &builtin.choices);
            choices.all(|choice| choice.targets.contains(&newer)).then(|| newer.clone())
        },
        compare,
    );
    assert_same_except_for_deviations(&outcomes);
    assert!(outcomes["__nvvm_ldg_f4"].ours.contains("ld.global.nc.v4"));
}

#[test]
fn every_deviation_still_differs_from_clang() {
    let declared_otherwise = declarations::differing();
    let is_stale = |name: &&str| {
        let Outcome { clangs, ours, retyped } = &OUTCOMES[*name];
        ours == clangs && !retyped && !declared_otherwise.contains(*name)
    };
    let stale: Vec<_> = working()
        .filter(|builtin| deviates_beyond_the_ir(builtin))
        .map(|builtin| &*builtin.name)
        .filter(is_stale)
        .collect();
    assert_eq!(stale, [""; 0]);
}

/// The instructions of a function, without those that move or widen parameters and results.
fn opcodes(body: &str) -> Vec<String> {
    let is_plumbing = |opcode: &str| opcode.contains(".param") || ["ret", "cvt.u32.u16"].contains(&opcode);
    let module = ptx::parse(body);
    module.statements().map(|statement| statement.opcode.to_string()).filter(|opcode| !is_plumbing(opcode)).collect()
}

#[test]
fn atomics_that_clang_gets_wrong_are_one_right_instruction() {
    let mut expected = vec![
        ("__nvvm_atom_cas_gen_us".to_owned(), "atom.cas.b16".to_owned()),
        ("__nvvm_atom_cas_gen_i".to_owned(), "atom.cas.b32".to_owned()),
        ("__nvvm_atom_cas_gen_l".to_owned(), "atom.cas.b64".to_owned()),
        ("__nvvm_atom_cas_gen_ll".to_owned(), "atom.cas.b64".to_owned()),
    ];
    for scope in ["cta", "sys"] {
        for (operation, (c, ptx)) in ["min", "max"]
            .iter()
            .flat_map(|operation| [("ui", "u32"), ("ul", "u64"), ("ull", "u64")].map(|ty| (operation, ty)))
        {
            expected
                .push((format!("__nvvm_atom_{scope}_{operation}_gen_{c}"), format!("atom.{scope}.{operation}.{ptx}")));
        }
    }
    for (name, opcode) in expected {
        assert_eq!(opcodes(&OUTCOMES[&name].ours), [opcode], "{name}");
    }
}

fn level(architecture: &str, ptx: &str) -> Level {
    let catalog = &DATABASE.catalog;
    Level::new(catalog.architecture(architecture).unwrap(), catalog.version(ptx).unwrap())
}

#[test]
fn a_matrix_load_stays_out_of_a_branch() {
    let source = "void test_sink(int *out, const int *in, int first) {
        int fragment[8];
        __hmma_m16n16k16_ld_a(fragment, in, 16, 0);
        if (first) *out = fragment[0];
    }";
    let (source, level) = (file("sink.c", source), level("sm_80", "7.0"));
    let is_in_branch = |ptx: &str| ptx.find("bra").is_some_and(|branch| branch < ptx.find("wmma.load").unwrap());
    assert!(is_in_branch(&functions(&run(clang(&level).arg("-S").arg(&source)))["_sink"]), "Clang has been mended");
    assert!(!is_in_branch(&functions(&through_emitter("sink", &source, &level).0)["_sink"]));
}

#[test]
fn a_cached_load_stays_cached_when_its_lanes_are_taken_apart() {
    let source = "void test_lanes(float *out, const EXT *in) { EXT v = __nvvm_ldg_f4(in); *out = v.x + v.z; }";
    let source = file("lanes.c", &format!("typedef float EXT __attribute__((ext_vector_type(4)));\n{source}"));
    let level = level("sm_80", "7.0");
    assert!(!run(clang(&level).arg("-S").arg(&source)).contains("ld.global.nc"), "Clang has been mended");
    assert!(through_emitter("lanes", &source, &level).0.contains("ld.global.nc.v4.b32"));
}

#[test]
fn a_compare_and_swap_is_relaxed_within_the_gpu() {
    let source = file("swap.c", "int test_swap(int *p) { return __nvvm_atom_cas_gen_i(p, 1, 2); }");
    let (ptx, _) = through_emitter("swap", &source, &level("sm_80", "7.0"));
    assert_eq!(opcodes(&functions(&ptx)["_swap"]), ["atom.relaxed.gpu.cas.b32"]);
}

#[test]
fn the_example_front_end_compiles_a_kernel_and_reports_errors() {
    let front_end = program(&checkout("examples/front-end/main.cpp"));
    let compile = |architecture: &str, ptx: &str, source: &Path| {
        let mut command = Command::new(&front_end);
        command.args([architecture, ptx]).stdin(fs::File::open(source).unwrap());
        command
    };
    let to_ptx = |name: &str, source: &Path| {
        let ir = file(&format!("{name}.ll"), &run(&mut compile("sm_90", "80", source)));
        let ptx = run(llvm("llc").args(["-mcpu=sm_90", "-mattr=+ptx80", "-o", "-"]).arg(ir));
        let path = file(&format!("{name}.ptx"), &ptx);
        run(cuda("ptxas").arg("-arch=sm_90").arg(&path).arg("-o").arg(path.with_extension("cubin")));
        ptx
    };
    let example = checkout("examples/front-end/largest.kernel");
    let ptx = to_ptx("largest", &example);
    for opcode in ["ld.global.nc.b32", "redux.sync.max.u32", "atom.sys.max.u32"] {
        assert!(ptx.contains(opcode), "{opcode} is not in {ptx}");
    }
    assert_eq!(
        refusal(&mut compile("sm_75", "70", &example)),
        "line 6: __nvvm_redux_sync_umax: needs sm_80 and PTX 7.0, but the target is sm_75\n"
    );

    let publish = "kernel publish flag\nold = atom_acq_rel_sys_global_exch_b32 flag 1\nstore flag old\n";
    assert!(to_ptx("publish", &file("publish.kernel", publish)).contains("atom.acq_rel.sys.global.exch.b32"));

    // Clang's `st.shared` would write to this block's own memory.
    let neighbour = "kernel poke own\nremote = __nvvm_mapa_shared_cluster own 1\nrank = __nvvm_read_ptx_sreg_cluster_ctarank\nstore remote rank\n";
    assert!(to_ptx("poke", &file("poke.kernel", neighbour)).contains("st.shared::cluster.b32"));
}
