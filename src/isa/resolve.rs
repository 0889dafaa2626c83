//! From a statement to its instruction.

use std::cmp::Reverse;

use itertools::Itertools as _;

use super::index::{Isa, Spelt};
use super::operands::{Binding, Declared, Matcher};
use super::refusal::{Fault, Refusal};
use crate::model::{Effects, Selection};
use crate::names::{self, PREDICATE};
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

/// The variants that fit a statement on some target.
pub(crate) struct Candidates<'a, 'd> {
    statement: &'a Statement<'a>,
    /// All variants with its opcode, whatever their operands.
    variants: Vec<Spelt<'a>>,
    /// One match for each meaning that the statement can have, the preferred one first. There is at least one.
    matches: Vec<Matcher<'a, 'd>>,
}

impl Isa {
    /// Says which instruction a statement is, on the architecture and PTX version that `target` selects. `declared`
    /// gives the declaration of each name; a name without one may be any register or constant.
    pub fn resolve<'a, 'd>(
        &'a self,
        statement: &'a Statement<'a>,
        target: &Selection,
        declared: &'d dyn Fn(&str) -> Option<Declared<'d>>,
    ) -> Result<Resolved<'a>, Refusal> {
        self.candidates(statement, declared)?.resolve(target)
    }

    /// The part of [`resolve`](Self::resolve) that is the same for every target.
    pub(crate) fn candidates<'a, 'd>(
        &'a self,
        statement: &'a Statement<'a>,
        declared: &'d dyn Fn(&str) -> Option<Declared<'d>>,
    ) -> Result<Candidates<'a, 'd>, Refusal> {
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
            matcher.all(operands).map(|()| matcher)
        });
        let (fitting, refusals): (Vec<_>, Vec<_>) = attempts.partition_result();
        if fitting.is_empty() {
            return Err(furthest(refusals).unwrap_or_else(|| wrong_count(statement, &variants)));
        }

        // Only its braces tell the `{offset}` of `tex.1d` from its `depth`.
        let fitting = fitting.into_iter().min_set_by_key(|fit| fit.other_braces);
        // A number may stand for a predicate, but `cp.async` takes one as its `src_size`.
        let is_number = |binding: &&Binding| matches!(binding.written.kind, OperandKind::Integer(_));
        let fitting = fitting
            .into_iter()
            .min_set_by_key(|fit| fit.bindings.iter().filter(is_number).any(|binding| binding.ty == PREDICATE));
        // Several wrappers can stand for one statement. The one that adds nothing to it and fixes the most is meant.
        let plainest = fitting
            .into_iter()
            .min_set_by_key(|fit| (fit.variant.line.adds_to_statement(), Reverse(fit.fixed_operands)));
        let meaning = |fit: &Matcher<'a, 'd>| {
            (fit.variant.line.constants(), fit.bindings.iter().map(|binding| binding.ty == PREDICATE).collect_vec())
        };
        let matches = plainest.into_iter().sorted_by_key(|fit| fit.variant.line.has_suffix()).unique_by(meaning);
        Ok(Candidates { statement, matches: matches.collect(), variants })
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

impl<'a> Candidates<'a, '_> {
    /// The first candidate that `target` has.
    pub fn resolve(&self, target: &Selection) -> Result<Resolved<'a>, Refusal> {
        let Statement { opcode, span, .. } = self.statement;
        let is_available = |variant: &Spelt| target.admits(&variant.targets());
        let mut available = self.matches.iter().filter(|fit| is_available(&fit.variant));
        let Some(Matcher { variant, bindings, special_registers, .. }) = available.next() else {
            let condition = if self.variants.iter().any(is_available) { " with these operands" } else { "" };
            let message = format!("`{opcode}`{condition} needs {}", self.matches[0].variant.targets());
            return Err(Refusal::new(Fault::Target, &opcode.span(), message));
        };
        if let Some(lacking) = special_registers.iter().find(|register| !is_available(register)) {
            return Err(Refusal::new(Fault::Target, span, format!("its special register needs {}", lacking.targets())));
        }
        let effects = special_registers.iter().chain([variant]).flat_map(|read| read.line.signatures[0].effects.iter());
        let is_copy =
            |register: &&Spelt| bindings.len() == 2 && names::mnemonic(&register.line.head) == opcode.mnemonic.text;
        Ok(Resolved {
            variant: special_registers.iter().find(is_copy).unwrap_or(variant).clone(),
            bindings: bindings.clone(),
            effects: effects.collect(),
            others: available.map(|other| other.variant.clone()).collect(),
        })
    }
}

/// The refusal of the variant that fits the most operands. If several constants would do there, it names them all.
fn furthest(refusals: Vec<Refusal>) -> Option<Refusal> {
    let last = refusals.into_iter().max_set_by_key(|refusal| refusal.span.start);
    let constants = last.iter().filter_map(|refusal| refusal.constant).unique().collect_vec();
    let mut first = last.into_iter().next()?;
    if constants.len() > 1 {
        first.message = format!("expected `{}`", constants.iter().join("` or `"));
    }
    Some(first)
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
