//! Expands a table's operands, effects and operand syntax.

use std::sync::Arc;

use super::grid::{Axis, Mask, Memo};
use super::operand;
use super::pattern::{Case, List, Pattern};
use super::scope::{Owner, Scope};
use super::statement::{self, PtxParts};
use super::variants::Test;
use crate::error::{Diagnostic, Error, Result};
use crate::model::{Effect, Effects, Operand, Role, Shape, Signature, Text, Variant};
use crate::read::Shared;
use crate::read::format::InstructionTable;
use crate::source::Location;

/// The first parameter of a variant with a guard.
const GUARD: &str = "guard: pred";

/// A signature, with the operands that only other variants of its table have.
#[derive(Clone)]
pub struct Operands {
    pub signature: Arc<Signature>,
    pub absent: Arc<[Absent]>,
}

pub struct Absent {
    pub name: Text,
    /// `None` if its type makes no sense in this variant.
    pub operand: Option<Arc<Operand>>,
}

pub struct OperandPattern<'a> {
    shared: &'a Shared,
    pub case: Case<'a>,
    is_output: bool,
    memo: Memo<Arc<Operand>>,
}

impl OperandPattern<'_> {
    /// The axes on which it depends whether a variant has the operand, and what it is called.
    fn name_mask(&self) -> Mask {
        let in_name = self.case.holes.iter().take_while(|(before, _)| !before.contains(':'));
        in_name.fold(self.case.clause.mask(), |mask, (_, hole)| mask | hole.mask())
    }

    fn absent(&self, variant: Variant) -> Result<Absent, Diagnostic> {
        Ok(match self.get(variant) {
            Ok(operand) => Absent { name: operand.name.clone(), operand: Some(operand) },
            Err(_) => Absent {
                name: self.case.fill(variant)?.split(':').next().unwrap_or_default().trim().into(),
                operand: None,
            },
        })
    }

    pub fn get(&self, variant: Variant) -> Result<Arc<Operand>, Diagnostic> {
        self.memo.get(variant, || {
            let parsed = operand::parse(&self.case.fill(variant)?, self.shared);
            parsed.map(Arc::new).map_err(|diagnostic| diagnostic.at(&self.case.location))
        })
    }
}

pub struct SignaturePattern<'a> {
    shared: &'a Shared,
    pub operands: Vec<OperandPattern<'a>>,
    before: Pattern<'a>,
    prefix: Pattern<'a>,
    syntax: Pattern<'a>,
    /// The prefix, the syntax and the syntax for a reader. They do not depend on the types of the operands.
    texts: Memo<[Text; 3]>,
    shapes: Memo<Vec<Shape>>,
    effects: List<'a>,
    parsed_effects: Memo<Effects>,
    safety: Pattern<'a>,
    /// The safety text on one line. It is long, and depends on fewer axes than the signature.
    safety_lines: Memo<Option<Text>>,
    guard: Option<&'a Axis>,
    memo: Memo<Operands>,
}

impl<'a> SignaturePattern<'a> {
    pub fn new(scope: &Scope<'a>, table: &InstructionTable, statement: &PtxParts, guard: Option<&'a Axis>) -> Self {
        let shared = scope.shared();
        let operands = |written, is_output| {
            let cases = List::new(scope, written, Owner::Table).0.into_iter();
            cases.map(move |case| OperandPattern { shared, memo: Memo::new(case.text_mask()), case, is_output })
        };
        let operands: Vec<_> = operands(&table.outputs, true).chain(operands(&table.inputs, false)).collect();
        let before = Pattern::new(scope, &table.before);
        let [prefix, syntax] = [statement.prefix, statement.rest].map(|text| Pattern::part(scope, text, &table.ptx));
        let (effects, safety) = (List::new(scope, &table.effects, Owner::Table), Pattern::new(scope, &table.safety));
        let of_guard = guard.map_or(0, |axis| axis.mask);
        let of_patterns = before.mask() | prefix.mask() | syntax.mask();
        let of_texts = operands.iter().fold(of_patterns, |mask, operand| mask | operand.name_mask());
        let of_operands = operands.iter().fold(0, |mask, operand| mask | operand.case.text_mask());
        Self {
            texts: Memo::new(of_texts),
            shapes: Memo::new(of_texts | of_guard),
            parsed_effects: Memo::new(effects.mask()),
            safety_lines: Memo::new(safety.mask()),
            memo: Memo::new(of_texts | of_guard | of_operands | effects.mask() | safety.mask()),
            shared,
            operands,
            before,
            prefix,
            syntax,
            effects,
            safety,
            guard,
        }
    }

    pub fn mask(&self) -> Mask {
        self.memo.mask
    }

    /// The properties that an `asm` statement depends on, beside the types of its operands.
    pub fn frame(&self) -> Vec<Test<'_, Text>> {
        let mut tests: Vec<Test<Text>> = Vec::new();
        for OperandPattern { case, .. } in &self.operands {
            tests.push((case.clause.mask(), Box::new(|variant| Ok(case.clause.holds(variant)?.to_string().into()))));
        }
        for pattern in [&self.before, &self.prefix, &self.syntax] {
            tests.push((pattern.mask(), Box::new(|variant| pattern.text(variant))));
        }
        tests.push((
            self.guard.map_or(0, |axis| axis.mask),
            Box::new(|variant| Ok(self.has_guard(variant).to_string().into())),
        ));
        let kind = |effects: Effects| [effects.is_pure(), effects.clobbers_memory(), effects.has(Effect::Diverges)];
        tests.push((
            self.effects.mask(),
            Box::new(move |variant| Ok(format!("{:?}", kind(self.effects(variant)?)).into())),
        ));
        tests
    }

    pub fn has_guard(&self, variant: Variant) -> bool {
        self.guard.is_some_and(|axis| axis.index(variant) != 0)
    }

    fn effects(&self, variant: Variant) -> Result<Effects, Diagnostic> {
        let parse = || self.effects.parse(variant, |word| Diagnostic::keyword::<Effect>("effect", word));
        self.parsed_effects.get(variant, parse)
    }

    pub fn shapes(&self, variant: Variant) -> Result<Vec<Shape>> {
        self.shapes.get(variant, || Ok(Shape::of_operands(&self.get(variant)?.signature)))
    }

    pub fn get(&self, variant: Variant) -> Result<Operands> {
        self.memo.get(variant, || self.expand(variant))
    }

    fn expand(&self, variant: Variant) -> Result<Operands> {
        let mut errors = Error::default();
        let (mut outputs, mut inputs, mut absent) = (Vec::new(), Vec::new(), Vec::new());
        let mut places: Vec<(Arc<Operand>, &Location)> = Vec::new();
        for pattern @ OperandPattern { case, is_output, .. } in &self.operands {
            if !case.clause.holds(variant)? {
                absent.push(pattern.absent(variant)?);
            } else if let Some(operand) = errors.keep(pattern.get(variant)) {
                errors
                    .keep(check_place(&operand, *is_output, &places).map_err(|misplaced| misplaced.at(&case.location)));
                places.push((operand.clone(), &case.location));
                if *is_output { outputs.push(operand) } else { inputs.push(operand) }
            }
        }
        let effects = errors.keep(self.effects(variant)).unwrap_or_default();
        let safety = errors.keep(self.safety_lines.get(variant, || self.safety.prose(variant))).flatten();
        let mut errors = errors.or(Error::default())?;

        let [prefix, syntax, named] = self.texts.get(variant, || self.texts(variant, &places, &absent))?;
        let mut signature = Signature { outputs, inputs, prefix, syntax, named, effects, safety };
        let added = if self.has_guard(variant) { self.add_guard(&mut signature) } else { Ok(()) };
        let checked = added.and_then(|()| super::slips::check_signature(&signature, &self.shared.words));
        errors.keep(checked.map_err(|slip| self.syntax.blame(variant, slip)));
        errors.or(Operands { signature: Arc::new(signature), absent: absent.into() })
    }

    fn texts(&self, variant: Variant, places: &[(Arc<Operand>, &Location)], absent: &[Absent]) -> Result<[Text; 3]> {
        let present: Vec<&str> = places.iter().map(|(operand, _)| &*operand.name).collect();
        let is_absent = |name: &str| absent.iter().any(|other| *other.name == *name);
        let with_operands = |text: &str| statement::with_operands(text, &present, is_absent);
        let before = self.before.optional(variant, |text| Ok(statement::terminated(with_operands(text)?) + " "))?;
        let prefix = before.unwrap_or_default() + &self.prefix.parse(variant, with_operands)?;
        let syntax = statement::terminated(self.syntax.parse(variant, with_operands)?);
        let holes: Vec<_> =
            [&prefix, &syntax].iter().flat_map(|text| text.split(['<', '>']).skip(1).step_by(2)).collect();
        let missing =
            present.iter().zip(places).filter(|(name, _)| !holes.contains(name)).map(|(name, (_, location))| {
                let missing = Diagnostic::new(format!("the operand `{name}` is missing from the PTX string"));
                missing.help(format!("write {{{name}}} in `ptx`")).at(location)
            });
        Error::from_iter(missing)
            .or([&prefix, &syntax, &syntax.replace(['<', '>'], "")].map(|text| Text::from(&**text)))
    }

    /// The results become parameters, since they keep their values where the guard is false.
    fn add_guard(&self, signature: &mut Signature) -> Result<(), Diagnostic> {
        let guard = operand::parse(GUARD, self.shared)?;
        let cannot = signature.has_several_statements()
            || signature.prefix.contains('@')
            || signature.effects.has(Effect::Diverges)
            || signature.outputs.iter().any(|output| output.role != Role::Value);
        if cannot || signature.operands().any(|operand| operand.name == guard.name) {
            let help = "it takes one statement that returns, gives no address, and has no guard or `guard` of its own";
            return Err(Diagnostic::new("this variant cannot have a guard").help(help));
        }
        signature.prefix = format!("@<{}> ", guard.name).into();
        let updated = signature.outputs.drain(..).map(|output| Operand {
            role: Role::Updated,
            allowed: None,
            ..(*output).clone()
        });
        signature.inputs.splice(..0, [guard].into_iter().chain(updated).map(Arc::new));
        Ok(())
    }
}

fn check_place(operand: &Operand, is_output: bool, earlier: &[(Arc<Operand>, &Location)]) -> Result<(), Diagnostic> {
    let problem = match operand.role {
        _ if earlier.iter().any(|(other, _)| other.name == operand.name) => "is declared twice",
        Role::Updated | Role::Immediate if is_output => "can only be an input",
        Role::Value | Role::Updated if !is_output && operand.allowed.is_some() => "needs `const` to have a range",
        _ => return Ok(()),
    };
    Err(Diagnostic::new(format!("the operand `{}` {problem}", operand.name)))
}
