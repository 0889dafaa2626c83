//! From a statement to its instruction.

use std::cmp::Reverse;

use itertools::Itertools as _;

use super::index::{Isa, Spelt};
use super::operands::{Binding, Declared, Matcher};
use super::refusal::{Fault, Refusal};
use crate::model::{Effects, Selection};
use crate::names;
use crate::ptx::{Opcode, OperandKind, Statement};

/// The instruction that a statement is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Resolved<'a> {
    /// The variant. For a copy of a special register it is the one that reads that register, whatever the type.
    pub variant: Spelt<'a>,
    /// The statement's registers and constants, from left to right, without those that the variant fixes.
    pub bindings: Vec<Binding<'a>>,
    /// The effects of the variant's syntax line, and of reading the special registers. They say exactly whether it is
    /// pure, clobbers memory or diverges; the instruction has the finer ones.
    pub effects: Effects,
    /// Variants with another meaning that fit too, because the type or value of some name is not known.
    pub others: Vec<Spelt<'a>>,
}

impl Isa {
    /// Says which instruction a statement is, on the architecture and PTX version that `target` selects. `declared`
    /// tells what is known of each name; one of which nothing is known may be any register or constant.
    pub fn resolve<'a, 'd>(
        &'a self,
        statement: &'a Statement<'a>,
        target: &Selection,
        declared: &'d dyn Fn(&str) -> Option<Declared<'d>>,
    ) -> Result<Resolved<'a>, Refusal> {
        let Statement { opcode, operands, .. } = statement;
        if statement.is_control_flow() {
            let message = format!("`{}` is control flow, which has no wrappers", opcode.mnemonic.text);
            return Err(Refusal::new(Fault::ControlFlow, &opcode.span(), message));
        }
        let variants = self.with_opcode(opcode)?;
        self.check_compounds(opcode, &variants[0])?;
        if let Some(unreadable) = operands.last().filter(|operand| operand.kind == OperandKind::Unreadable) {
            return Err(Refusal::new(Fault::Shape, &unreadable.span, "these operands cannot be read"));
        }
        let attempts = variants.iter().filter(|variant| variant.line.shapes.len() == operands.len()).map(|variant| {
            let mut matcher = Matcher::new(self, variant.clone(), declared);
            matcher.all(operands).map(|()| (variant, matcher))
        });
        let (fitting, refusals): (Vec<_>, Vec<_>) = attempts.partition_result();
        if fitting.is_empty() {
            return Err(furthest(refusals).unwrap_or_else(|| wrong_count(statement, &variants)));
        }

        // Only its braces tell the `{offset}` of `tex.1d` from its `depth`.
        let fitting = fitting.into_iter().min_set_by_key(|(_, matcher)| matcher.other_braces);
        // Several wrappers can stand for one statement. The one that adds nothing to it and fixes the most is meant.
        let plainest = fitting
            .into_iter()
            .min_set_by_key(|(variant, matcher)| (variant.line.adds_to_statement(), Reverse(matcher.fixed_operands)));
        let is_predicate = |binding: &Binding| binding.ty == "pred";
        let mut distinct = (plainest.into_iter().sorted_by_key(|(variant, _)| variant.line.has_suffix()))
            .unique_by(|(variant, matcher)| {
                (variant.line.constants(), matcher.bindings.iter().map(is_predicate).collect_vec())
            })
            .collect_vec();
        if let Some(lacking) =
            distinct.extract_if(.., |(variant, _)| !target.admits(&variant.targets())).collect_vec().first()
            && distinct.is_empty()
        {
            let has_opcode = variants.iter().any(|variant| target.admits(&variant.targets()));
            let condition = if has_opcode { " with these operands" } else { "" };
            return Err(Refusal::new(
                Fault::Target,
                &opcode.span(),
                format!("`{opcode}`{condition} needs {}", lacking.0.targets()),
            ));
        }

        let (variant, Matcher { bindings, special_registers, .. }) = distinct.remove(0);
        if let Some(lacking) = special_registers.iter().find(|register| !target.admits(&register.targets())) {
            return Err(Refusal::new(
                Fault::Target,
                &statement.span,
                format!("its special register needs {}", lacking.targets()),
            ));
        }
        let effects =
            special_registers.iter().chain([variant]).flat_map(|read| read.line.signatures[0].effects.iter()).collect();
        let is_copy =
            |register: &&Spelt| bindings.len() == 2 && names::mnemonic(&register.line.head) == opcode.mnemonic.text;
        let variant = special_registers.iter().find(is_copy).unwrap_or(variant).clone();
        Ok(Resolved {
            variant,
            bindings,
            effects,
            others: distinct.into_iter().map(|(other, _)| other.clone()).collect(),
        })
    }

    /// Modifiers come in any order, except those that ptxas takes as a part of the mnemonic, like the `.lo` of `mul.lo`.
    fn check_compounds(&self, opcode: &Opcode, variant: &Spelt) -> Result<(), Refusal> {
        let (written, normal) = (opcode.to_string(), variant.opcode());
        let starts =
            |opcode: &str, compound: &str| opcode.strip_prefix(compound).is_some_and(|rest| rest.starts_with('.'));
        match self.words.compounds.iter().rfind(|compound| starts(&normal, compound) && !starts(&written, compound)) {
            Some(compound) => {
                Err(Refusal::new(Fault::Opcode, &opcode.span(), format!("the opcode must start with `{compound}`")))
            }
            None => Ok(()),
        }
    }
}

/// The refusal of the variant that fits the most operands. If several constants would do there, it names them all.
fn furthest(refusals: Vec<Refusal>) -> Option<Refusal> {
    let last = refusals.into_iter().max_set_by_key(|refusal| refusal.span.start);
    let first = last.first()?;
    let constants = last
        .iter()
        .filter(|refusal| refusal.fault == Fault::Immediate)
        .filter_map(|refusal| refusal.message.strip_prefix("expected "));
    match constants.unique().collect_vec() {
        constants if constants.len() > 1 => {
            Some(Refusal { message: format!("expected {}", constants.join(" or ")), ..first.clone() })
        }
        _ => Some(first.clone()),
    }
}

fn wrong_count(statement: &Statement, variants: &[Spelt]) -> Refusal {
    let Statement { opcode, operands, span, .. } = statement;
    let counts = variants.iter().map(|variant| variant.line.shapes.len()).sorted().dedup().join(" or ");
    let nearest = variants
        .iter()
        .map(|variant| variant.line)
        .min_by_key(|line| (line.shapes.len().abs_diff(operands.len()), line.adds_to_statement()));
    let spelt = nearest.iter().flat_map(|line| line.shapes.iter().map(|shape| line.spelt(shape))).join(", ");
    let (plural, colon) = (if counts == "1" { "" } else { "s" }, if spelt.is_empty() { "" } else { ": " });
    Refusal::new(
        Fault::Count,
        span,
        format!("`{opcode}` takes {counts} operand{plural}, not {}{colon}{spelt}", operands.len()),
    )
}
