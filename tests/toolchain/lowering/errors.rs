//! What the emitter says about calls that it cannot lower.

use nvgen::model::{Builtin, Level, Origin, Prototype, Rule, Status};
use pretty_assertions::assert_eq;

use super::{driver, file, working};
use crate::tools::{DATABASE, run};

/// The driver's answer to each call.
fn attempt<'a>(name: &str, calls: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let calls: Vec<_> = calls.into_iter().collect();
    let answers: Vec<_> = run(&mut driver("attempt", &file(name, &calls.join("\n")))).lines().map(Into::into).collect();
    assert_eq!(answers.len(), calls.len());
    answers
}

/// Valid arguments that end in `key`.
fn arguments(builtin: &Builtin, key: &[i64]) -> Vec<String> {
    let Some(choice) = builtin.choices.first() else { return vec!["text".into()] };
    if builtin.rule == Rule::ByArgumentCount {
        return vec!["_".into(); key[0] as usize];
    }
    let mut words = vec!["_".to_owned(); Prototype::parse(&builtin.prototype).unwrap().parameters.len() - key.len()];
    for input in choice.recipe.inputs.iter().filter(|input| input.origin == Origin::Argument) {
        input.allowed.iter().for_each(|allowed| words[input.value as usize] = allowed.bounds().0.to_string());
    }
    words.into_iter().chain(key.iter().map(i64::to_string)).collect()
}

fn call(builtin: &Builtin, level: &Level, arguments: &[String]) -> String {
    format!("{} {} {} {}", builtin.name, level.architecture.name, level.ptx.0, arguments.join(" ")).trim().into()
}

fn first_key(builtin: &Builtin) -> &[i64] {
    builtin.choices.first().map_or(&[], |choice| &choice.key)
}

/// Each call must succeed, or fail with an error that starts with the builtin's name and holds the given words.
fn expect(name: &str, cases: &[(String, Result<(), String>)]) {
    for ((call, expected), answer) in cases.iter().zip(attempt(name, cases.iter().map(|(call, _)| &**call))) {
        let builtin = call.split(' ').next().unwrap();
        let is_right = match expected {
            Ok(()) => answer == "ok",
            Err(words) => answer.starts_with(&format!("{builtin}: ")) && answer.contains(words),
        };
        assert!(is_right, "`{call}` gave `{answer}`, not {expected:?}");
    }
    println!("{} calls", cases.len());
}

#[test]
fn a_builtin_is_refused_exactly_where_its_targets_end() {
    let catalog = &DATABASE.catalog;
    let mut cases = Vec::new();
    for builtin in working() {
        let arguments = arguments(builtin, first_key(builtin));
        for architecture in &catalog.architectures {
            let versions = catalog.versions.iter().filter(|&&ptx| ptx >= architecture.ptx);
            let levels: Vec<_> = versions.map(|&ptx| Level::new(architecture, ptx)).collect();
            let has = |level| builtin.targets.contains(level);
            let edges = levels.windows(2).filter(|pair| has(&pair[0]) != has(&pair[1])).flatten();
            for level in edges.chain(levels.last()) {
                let expected = if has(level) { Ok(()) } else { Err(format!("needs {}", builtin.targets)) };
                cases.push((call(builtin, level, &arguments), expected));
            }
        }
    }
    expect("targets", &cases);
}

#[test]
fn wrong_arguments_are_errors() {
    let mut cases = Vec::new();
    for builtin in working() {
        let level = builtin.targets.first(|_| true).unwrap();
        let mut case = |arguments: &[String], expected: Result<(), &str>| {
            cases.push((call(builtin, &level, arguments), expected.map_err(Into::into)));
        };
        let valid = arguments(builtin, first_key(builtin));
        case(&[&valid[..], &["_".into(), "_".into()]].concat(), Err("arguments"));
        if let Some((_, fewer)) = valid.split_last() {
            case(fewer, Err("arguments"));
        }
        for index in 0..valid.len() {
            for word in ["wrong", "_"].into_iter().filter(|&word| word != valid[index]) {
                let mut changed = valid.clone();
                changed[index] = word.into();
                case(&changed, Err(&format!("argument {} must be", index + 1)));
            }
        }
        let length = first_key(builtin).len();
        if length > 0 && builtin.rule != Rule::ByArgumentCount {
            for key in (-1..5).flat_map(|layout| (-1..3).map(move |satfinite| [layout, satfinite][..length].to_vec())) {
                let is_valid = builtin.choices.iter().any(|choice| choice.key == key);
                case(&arguments(builtin, &key), if is_valid { Ok(()) } else { Err("must be one of") });
            }
        }
    }
    for builtin in DATABASE.builtins() {
        if let Status::Unsupported(reason) = &builtin.status {
            cases.push((format!("{} sm_90 80", builtin.name), Err(reason.to_string())));
        }
    }
    expect("arguments", &cases);
}

#[test]
fn errors_say_what_is_needed() {
    let cases = [
        ("__nvvm_mapa sm_80 78 _ _", "needs sm_90 and PTX 7.8, but the target is sm_80"),
        (
            "__nvvm_activemask sm_70 60",
            "needs sm_30 and PTX 6.2, but the target is sm_70 with PTX 6.0; use at least 6.2",
        ),
        (
            "__hmma_m16n16k16_mma_f32f32 sm_75 70 _ _ _ _ 0 1",
            "with (0, 1) it needs sm_70 and PTX 6.0, before PTX 6.5, but the target is sm_75 with PTX 7.0; use a version before 6.5",
        ),
        ("__imma_m8n8k32_mma_s4 sm_80 70 _ _ _ _ 0 0", "the last arguments must be one of (1, 0), (1, 1), not (0, 0)"),
        ("__hmma_m16n16k16_ld_a sm_80 70 _ _ _ _", "argument 4 must be an integer constant"),
        ("__nvvm_cp_async_ca_shared_global_4 sm_80 70 _", "the number of arguments must be one of 2, 3, not 1"),
        ("__nvvm_cp_async_ca_shared_global_4 sm_80 70 _ _ wrong", "argument 3 must be i32, not i7"),
        ("__nvvm_cp_async_wait_group sm_80 70 -1", "argument 1 must be a constant in 0..=2147483647"),
        ("__nvvm_reflect sm_80 70 _", "argument 1 must be a constant string that is not empty"),
    ];
    let expected = cases.map(|(call, error)| format!("{}: {error}", call.split(' ').next().unwrap()));
    assert_eq!(attempt("messages", cases.map(|(call, _)| call)), expected);
}
