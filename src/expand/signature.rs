//! Expands a table's operands, effects and operand syntax.

use std::sync::Arc;

use super::grid::{Mask, Memo, Variant};
use super::operand;
use super::pattern::{Condition, List, Optional, Pattern, Scope, without_separator};
use crate::error::{Diagnostic, Error, Result};
use crate::model::{Effect, Operand, Role, Signature};
use crate::names;
use crate::read::{InstructionTable, Shared};
use crate::source::Location;

/// A signature, with the operands that only other variants of its table have.
#[derive(Clone)]
pub struct Operands {
    pub signature: Arc<Signature>,
    pub absent: Arc<[Absent]>,
}

pub struct Absent {
    pub name: String,
    /// `None` if its type makes no sense in this variant.
    pub operand: Option<Arc<Operand>>,
}

struct OperandPattern<'a> {
    pattern: Pattern<'a>,
    condition: Condition<'a>,
    is_output: bool,
    memo: Memo<Arc<Operand>>,
}

pub struct SignaturePattern<'a> {
    shared: &'a Shared,
    operands: Vec<OperandPattern<'a>>,
    syntax: Pattern<'a>,
    effects: List<'a>,
    safety: Optional<'a>,
    memo: Memo<Operands>,
}

impl<'a> SignaturePattern<'a> {
    /// `syntax` is the part of `ptx` that follows the opcode.
    pub fn new(scope: &Scope<'a>, table: &InstructionTable, syntax: &str) -> Self {
        let (outputs, inputs) = (scope.list(&table.outputs), scope.list(&table.inputs));
        let syntax = scope.part(syntax, &table.ptx.location);
        let (effects, safety) = (scope.list(&table.effects), scope.optional(&table.safety));
        let mask = outputs.mask() | inputs.mask() | syntax.mask() | effects.mask() | safety.mask();
        let patterns = |list: List<'a>, is_output| {
            let entries = list.0.into_iter();
            entries.map(move |(it, condition)| OperandPattern {
                memo: Memo::new(it.mask()),
                pattern: it,
                condition,
                is_output,
            })
        };
        let operands = patterns(outputs, true).chain(patterns(inputs, false)).collect();
        Self { shared: scope.shared, operands, syntax, effects, safety, memo: Memo::new(mask) }
    }

    pub fn mask(&self) -> Mask {
        self.memo.mask
    }

    pub fn get(&self, variant: Variant) -> Result<Operands> {
        self.memo.get(variant, || self.expand(variant))
    }

    fn expand(&self, variant: Variant) -> Result<Operands> {
        let mut errors = Error::default();
        let (mut outputs, mut inputs, mut absent) = (Vec::new(), Vec::new(), Vec::new());
        let mut places: Vec<(Arc<Operand>, &Location)> = Vec::new();
        for OperandPattern { pattern, condition, is_output, memo } in &self.operands {
            let parsed =
                memo.get(variant, || pattern.parse(variant, |it| operand::parse(it, self.shared)).map(Arc::new));
            if !condition.holds(variant)? {
                let name = pattern.fill(variant)?.split(':').next().unwrap_or_default().trim().to_owned();
                absent.push(Absent { name, operand: parsed.ok() });
            } else if let Some(operand) = errors.keep(parsed) {
                errors.keep(check_place(&operand, *is_output, &places).map_err(|it| it.at(&pattern.location)));
                places.push((operand.clone(), &pattern.location));
                if *is_output { outputs.push(operand) } else { inputs.push(operand) }
            }
        }
        let effects = errors
            .keep(self.effects.parse(variant, |word| Diagnostic::keyword::<Effect>("effect", word)))
            .unwrap_or_default();
        let safety = errors.keep(self.safety.prose(variant)).flatten();
        let mut errors = errors.or(Error::default())?;

        let present: Vec<&str> = places.iter().map(|(operand, _)| &*operand.name).collect();
        let syntax = self.syntax.parse(variant, |text| syntax(text, &present, &absent))?;
        for (operand, location) in places.iter().filter(|(operand, _)| !syntax.contains(&format!("<{}>", operand.name)))
        {
            let missing = Diagnostic::new(format!("the operand `{}` is missing from the PTX string", operand.name));
            errors.push(missing.help(format!("write {{{}}} in `ptx`", operand.name)).at(location));
        }
        let named = syntax.replace(['<', '>'], "").into();
        let signature = Signature { outputs, inputs, syntax: syntax.into(), named, effects, safety };
        if signature.outputs.is_empty()
            && signature.effects.is_pure()
            && !signature.inputs.iter().any(|it| it.role == Role::Updated)
        {
            let idle =
                Diagnostic::new("this instruction has neither an output nor an effect, so compilers would drop it");
            errors.push(idle.help("list what it does in `effects`").at(&self.syntax.location));
        }
        errors.or(Operands { signature: Arc::new(signature), absent: absent.into() })
    }
}

fn check_place(operand: &Operand, is_output: bool, earlier: &[(Arc<Operand>, &Location)]) -> Result<(), Diagnostic> {
    let problem = match operand.role {
        _ if earlier.iter().any(|(it, _)| it.name == operand.name) => "is declared twice",
        Role::Updated | Role::Immediate if is_output => "can only be an input",
        Role::Value | Role::Updated if !is_output && operand.allowed.is_some() => "needs `const` to have a range",
        _ => return Ok(()),
    };
    Err(Diagnostic::new(format!("the operand `{}` {problem}", operand.name)))
}

/// Rewrites `{name}` as `<name>`, drops operands that this variant lacks, and closes up `{ a, b }`.
pub fn syntax(text: &str, present: &[&str], absent: &[Absent]) -> Result<String, Diagnostic> {
    names::ptx(text)?;
    let mut parts = text.split('{');
    let mut syntax = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        match part.split_once('}').filter(|(name, _)| is_name(name)) {
            Some((name, rest)) if present.contains(&name) => syntax.extend(["<", name, ">", rest]),
            Some((name, rest)) if absent.iter().any(|it| it.name == name) => {
                // An address goes with its brackets, and the first of a list takes the comma after it.
                let (before, rest) = syntax.strip_suffix('[').zip(rest.strip_prefix(']')).unwrap_or((&syntax, rest));
                syntax = match rest.strip_prefix(", ").filter(|_| !before.ends_with(", ") && !before.ends_with('|')) {
                    Some(rest) => [before, rest].concat(),
                    None => [without_separator(before), rest].concat(),
                };
            }
            Some((name, _)) => return Err(Diagnostic::unknown("operand", name, present)),
            None => syntax.extend(["{", part]),
        }
    }
    let end = if syntax.contains(';') { "" } else { ";" };
    Ok(syntax.replace("{ ", "{").replace(" }", "}") + end)
}
