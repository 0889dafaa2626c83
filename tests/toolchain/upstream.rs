//! Compares the database with the installed LLVM and Clang, in both directions.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::LazyLock;

use itertools::Itertools as _;
use nvgen::model::{Argument, Builtin, Intrinsic, Source, Status};
use pretty_assertions::assert_eq;
use serde_json::Value;

use crate::tools::{DATABASE, RELEASE, llvm, llvm_path, run};

/// Every record of LLVM's `Intrinsics.td`.
static RECORDS: LazyLock<Value> = LazyLock::new(|| {
    let (include, table) = (llvm_path("include"), llvm_path("include/llvm/IR/Intrinsics.td"));
    serde_json::from_str(&run(llvm("llvm-tblgen").arg("--dump-json").arg("-I").arg(include).arg(table))).unwrap()
});

/// The records of the NVVM intrinsics, by dotted name.
static INTRINSICS: LazyLock<BTreeMap<String, &Value>> = LazyLock::new(|| {
    let name = |key: &str, record: &Value| match record["LLVMName"].as_str().unwrap() {
        "" => key.replacen("int", "llvm", 1).replace('_', "."),
        stated => stated.into(),
    };
    let records = RECORDS.as_object().unwrap().iter().filter(|(key, _)| key.starts_with("int_nvvm_"));
    records.map(|(key, record)| (name(key, record), record)).collect()
});

fn declared() -> impl Iterator<Item = &'static Intrinsic> {
    DATABASE
        .intrinsics()
        .map(|intrinsic| &**intrinsic)
        .filter(|intrinsic| !matches!(intrinsic.status, Status::Retired(_)))
}

/// The records that a field lists.
fn listed(record: &Value, field: &str) -> impl Iterator<Item = &'static Value> {
    record[field].as_array().unwrap().iter().map(|reference| &RECORDS[reference["def"].as_str().unwrap()])
}

fn is_a(record: &Value, class: &str) -> bool {
    record["!superclasses"].as_array().unwrap().iter().any(|name| name == class)
}

/// The property of this class at a position: 0 for the result, and the parameters from 1.
fn property(record: &Value, class: &str, position: usize) -> Option<&'static Value> {
    listed(record, "IntrProperties").find(|property| is_a(property, class) && property["ArgNo"] == position)
}

/// The least and the greatest value at a position.
fn range(record: &Value, position: usize) -> Option<(i64, i64)> {
    property(record, "Range", position)
        .map(|range| (range["Lower"].as_i64().unwrap(), range["Upper"].as_i64().unwrap() - 1))
}

/// The IR for a type that LLVM's tables and its overload suffixes spell like `v2f16` or `p3`.
fn ir_type(short: &str) -> String {
    if let Some(vector) = short.strip_prefix('v') {
        let (length, element) = vector.split_at(vector.find(char::is_alphabetic).unwrap());
        return format!("<{length} x {}>", ir_type(element));
    }
    match short {
        "f16" => "half".into(),
        "bf16" => "bfloat".into(),
        "f32" => "float".into(),
        "f64" => "double".into(),
        "MetadataVT" => "metadata".into(),
        "p0" => "ptr".into(),
        _ => short.strip_prefix('p').map_or(short.into(), |space| format!("ptr addrspace({space})")),
    }
}

/// The results, then the parameters, with `overloads` for the types that are left open.
fn signature(record: &Value, overloads: &[String]) -> Vec<String> {
    let mut open = overloads.iter().cloned();
    let mut spell = |ty: &Value| match ty["VT"]["def"].as_str().unwrap() {
        _ if is_a(ty, "LLVMAnyType") => open.next().unwrap_or("an overload".into()),
        _ if is_a(ty, "LLVMMatchType") => overloads[ty["Number"].as_u64().unwrap() as usize].clone(),
        "iPTR" => ir_type(&format!("p{}", ty["Sig"][1].as_u64().unwrap_or(0))),
        short => ir_type(short),
    };
    let mut types: Vec<_> = listed(record, "RetTypes").map(&mut spell).collect();
    types.push("<-".into());
    types.extend(listed(record, "ParamTypes").map(spell));
    types.extend(open.map(|unused| format!("no place for {unused}")));
    types
}

#[test]
fn intrinsics_have_the_same_names_and_enumerators() {
    let ours: BTreeMap<_, _> =
        declared().map(|intrinsic| (&*intrinsic.name, format!("int_{}", intrinsic.enumerator()))).collect();
    let theirs = INTRINSICS.iter().map(|(name, record)| (&**name, record["!name"].as_str().unwrap().to_owned()));
    assert_eq!(ours, theirs.collect());
}

#[test]
fn intrinsics_have_the_same_signatures() {
    let mut differences = BTreeSet::new();
    for intrinsic in declared() {
        let record = INTRINSICS[&*intrinsic.name];
        let mut calls = Vec::new();
        for form in intrinsic.uses.iter().map(|usage| &usage.form) {
            let suffixes = form.operation.to_string()[intrinsic.name.len()..].to_owned();
            calls.push((&form.call, suffixes.split('.').skip(1).map(ir_type).collect()));
        }
        if calls.is_empty() {
            // Without a form there are no suffixes, so its own types stand for the open ones.
            let call = &intrinsic.call;
            let types = call.results.iter().chain(call.arguments.iter().map(|argument| &argument.ty));
            let theirs = listed(record, "RetTypes").chain(listed(record, "ParamTypes"));
            let open = types.zip(theirs).filter(|(_, theirs)| is_a(theirs, "LLVMAnyType"));
            calls.push((call, open.map(|(ty, _)| ty.to_string()).collect::<Vec<_>>()));
        }
        for (call, overloads) in calls {
            let parameters = call.arguments.iter().map(|argument| &*argument.ty);
            let ours: Vec<_> = call.results.iter().map(|ty| &**ty).chain(["<-"]).chain(parameters).collect();
            let theirs = signature(record, &overloads);
            if ours != theirs {
                differences.insert(format!("{}: ours {ours:?}, LLVM's {theirs:?}", intrinsic.name));
            }
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
}

/// The least and greatest value that an immediate argument can have, unless it can have any.
fn bounds(argument: &Argument) -> Option<(i64, i64)> {
    match &argument.source {
        Source::Constant(value) => Some((*value, *value)),
        Source::Operand(operand, _) => operand.allowed.as_ref().map(|allowed| allowed.bounds()),
        _ => None,
    }
}

/// Where our constants, and the values that they and the result can have, are not LLVM's.
fn range_differences(intrinsic: &Intrinsic) -> Vec<String> {
    let record = INTRINSICS[&*intrinsic.name];
    let mut differences = Vec::new();
    for index in 0..intrinsic.call.arguments.len() {
        let arguments = || intrinsic.uses.iter().map(|usage| &usage.form.call.arguments[index]);
        let is_immediate = property(record, "ImmArg", index + 1).is_some();
        // We may pass a constant where LLVM would take any value, but must not ask the caller for one.
        let asks_for_constant =
            arguments().any(|argument| argument.is_immediate() && !matches!(argument.source, Source::Constant(_)));
        if if is_immediate { !arguments().all(|argument| argument.is_immediate()) } else { asks_for_constant } {
            differences.push(format!("whether argument {index} is immediate: in LLVM {is_immediate}"));
        }
        let ours = arguments()
            .map(|argument| bounds(argument))
            .reduce(|a, b| a.zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))));
        let theirs = range(record, index + 1);
        if (theirs.is_some() || asks_for_constant) && ours.flatten() != theirs {
            differences.push(format!("argument {index}: ours {ours:?}, LLVM's {theirs:?}"));
        }
    }
    let outputs = intrinsic.uses.iter().flat_map(|usage| &usage.instruction.signature.outputs);
    let ours = outputs.filter_map(|output| output.allowed.as_ref()).map(|allowed| allowed.bounds()).next();
    if ours != range(record, 0) {
        differences.push(format!("result: ours {ours:?}, LLVM's {:?}", range(record, 0)));
    }
    differences
}

#[test]
fn immediates_and_results_have_the_same_ranges_unless_we_deviate() {
    let mut problems = Vec::new();
    for intrinsic in declared() {
        match (range_differences(intrinsic), intrinsic.deviation()) {
            (differences, None) => {
                problems.extend(differences.iter().map(|difference| format!("{}: {difference}", intrinsic.name)))
            }
            (differences, Some(_)) if differences.is_empty() => {
                problems.push(format!("{}: its deviation is gone", intrinsic.name));
            }
            _ => {}
        }
    }
    assert!(problems.is_empty(), "{problems:#?}");
}

/// The name, prototype and attributes of each of Clang's builtins, with spaces between.
fn clangs_builtins() -> BTreeSet<String> {
    let table = llvm_path(&format!("include/clang/Basic/BuiltinsNVPTX.{}", if *RELEASE < 20 { "def" } else { "inc" }));
    let text = fs::read_to_string(&table).unwrap();
    if text.contains("Builtin::Info{") {
        // An entry gives its strings as offsets, each with its text in a comment.
        let strings =
            |line| str::split(line, "/*").skip(1).map(|part| part.split_once("*/").unwrap().0.trim()).take(3).join(" ");
        return text.lines().filter(|line| line.contains("Builtin::Info{")).map(strings).collect();
    }
    let macros = ["-DBUILTIN(n, p, a)=#n p a", "-DTARGET_BUILTIN(n, p, a, f)=#n p a"];
    // Clang takes a type's modifiers in any order, and the hand-written table has both.
    let rows = run(llvm("clang").args(["-E", "-P", "-xc"]).args(macros).arg(table)).replace("\"ZU", "\"UZ");
    rows.lines().map(|row| row.split('"').skip(1).step_by(2).join(" ")).filter(|row| !row.is_empty()).collect()
}

#[test]
fn builtins_have_the_same_names_prototypes_and_attributes() {
    let spelt = |builtin: &Builtin| format!("{} {} {}", builtin.name, builtin.prototype, builtin.attributes);
    let (ours, theirs) = (DATABASE.builtins().map(|builtin| spelt(builtin)).collect(), clangs_builtins());
    assert_eq!(theirs.symmetric_difference(&ours).collect_vec(), Vec::<&String>::new());
}
