//! Comparisons, classes of floats, and selection.

use std::cmp::Ordering;

use fastrand::Rng;
use rustc_apfloat::Float as _;

use super::format::Format;
use super::{Case, Verdict, expect_exactly, new_call, pack};
use crate::library::{Library, Subject};

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    expect_exactly(library, subject, &new_call(subject, rng), |case| {
        let select = |first: bool| vec![case.int(if first { "a" } else { "b" })];
        Some(match case.mnemonic {
            "selp" => select(case.int("condition") != 0),
            "slct" => select(relation_holds("ge", orders(case, "selector", None)[0])),
            "testp" => vec![is_of_class(case).into()],
            _ => compare(case),
        })
    })
}

/// Without an order, one of the two is NaN.
pub fn relation_holds(relation: &str, order: Option<Ordering>) -> bool {
    let Some(order) = order else { return relation == "nan" || relation.ends_with('u') };
    match relation.trim_end_matches('u') {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" | "lo" => order.is_lt(),
        "le" | "ls" => order.is_le(),
        "gt" | "hi" => order.is_gt(),
        "ge" | "hs" => order.is_ge(),
        other => other == "num",
    }
}

/// How each number in an operand compares with that in another, or else with zero.
fn orders(case: &Case, left: &str, right: Option<&str>) -> Vec<Option<Ordering>> {
    let Some(format) = Format::named(&case.call.operand(left).ty.name) else {
        return vec![Some(case.int(left).cmp(&right.map_or(0, |right| case.int(right))))];
    };
    let [left, right] = [case.bits(left), right.map_or(0, |right| case.bits(right))];
    let order = |lane| format.read(left, lane, case.has("ftz")).partial_cmp(&format.read(right, lane, case.has("ftz")));
    (0..format.lanes).map(order).collect()
}

fn compare(case: &Case) -> Vec<i128> {
    let orders = orders(case, "a", Some("b")).into_iter();
    let mut outcomes: Vec<_> = orders.map(|order| relation_holds(case.modifiers[0], order)).collect();
    if case.call.has("opposite") {
        outcomes.push(!outcomes[0]);
    }
    let outcomes = outcomes.into_iter().map(|holds| i128::from(case.combined(holds)));
    if case.mnemonic == "setp" {
        return outcomes.collect();
    }
    let truth = Format::named(case.types[0]).map_or(-1, |format| format.one());
    vec![pack(case.call.operand("result").ty.bits / outcomes.len() as u32, outcomes.map(|holds| holds * truth))]
}

fn is_of_class(case: &Case) -> bool {
    let format = Format::named(case.types[0]).expect("it tests a float");
    let value = format.read(case.bits("value"), 0, false);
    match case.modifiers[0] {
        "finite" => value.is_finite(),
        "infinite" => value.is_infinite(),
        "number" => !value.is_nan(),
        "notanumber" => value.is_nan(),
        "normal" => value.is_finite() && !format.is_subnormal(value),
        _ => format.is_subnormal(value),
    }
}
