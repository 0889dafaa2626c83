//! The PTX of one `asm` statement, parsed and resolved: all that a rule looks at.

use rustc_hash::FxHashMap;

use super::asm::{Asm, AsmOperand, Class, Language, operand_number};
use crate::Database;
use crate::isa::{Declared, Fault, Refusal, Resolved};
use crate::model::{Selection, Text};
use crate::ptx::{Item, Module, Span, Statement, Word};

pub struct Body<'a> {
    pub database: &'a Database,
    pub asm: &'a Asm,
    pub module: &'a Module<'a>,
    pub steps: Vec<Step<'a>>,
    /// The registers and labels that are declared outside all braces.
    pub unscoped: Vec<&'a Word<'a>>,
    pub before: OpenState,
    pub after: OpenState,
}

/// The state that the earlier `asm` statements of a file leave open for the next one.
#[derive(Clone, Copy, Default)]
pub struct OpenState {
    /// How many braces they have left open.
    pub depth: usize,
    /// Whether a pure one has set the carry flag, and nothing has used it up.
    pub is_carry_from_pure: bool,
}

/// One PTX statement.
pub struct Step<'a> {
    pub statement: &'a Statement<'a>,
    /// Its instruction on any target.
    pub outcome: Result<Resolved<'a>, Refusal>,
    /// The targets that it is compiled for, and that lack it.
    pub lacking: Vec<(&'a Selection, Refusal)>,
    /// Where it names operands of the `asm` statement.
    pub uses: Vec<OperandUse<'a>>,
}

pub struct OperandUse<'a> {
    pub index: usize,
    pub operand: &'a AsmOperand,
    pub span: Span,
    /// Both are false in a statement that is no known instruction.
    pub is_read: bool,
    pub is_written: bool,
}

impl<'a> Body<'a> {
    pub fn new(
        database: &'a Database,
        targets: &'a [Selection],
        asm: &'a Asm,
        module: &'a Module<'a>,
        before: OpenState,
    ) -> Self {
        let mut body = Self { database, asm, module, steps: Vec::new(), unscoped: Vec::new(), before, after: before };
        let mut scopes = Scopes::default();
        for item in &module.items {
            let is_unscoped = body.after.depth == 0;
            match item {
                Item::Open(_) => body.after.depth += 1,
                Item::Close(_) => {
                    body.after.depth = body.after.depth.saturating_sub(1);
                    scopes.leave(body.after.depth);
                }
                Item::Label(label) => body.unscoped.extend(is_unscoped.then_some(label)),
                Item::Declaration(declaration) => {
                    let Some(declared) = Declared::of(declaration) else { continue };
                    for variable in &declaration.variables {
                        scopes.declare((variable.name.text, variable.count.is_some()), declared, body.after.depth);
                    }
                    body.unscoped
                        .extend(declaration.variables.first().filter(|_| is_unscoped).map(|first| &first.name));
                }
                Item::Statement(statement) => {
                    let step = body.step(statement, targets, &scopes);
                    if step.has_word(&database.words.sets_carry) {
                        body.after.is_carry_from_pure = asm.promises.is_pure;
                    } else if step.has_word(&database.words.reads_carry) {
                        body.after.is_carry_from_pure = false;
                    }
                    body.steps.push(step);
                }
                _ => {}
            }
        }
        body
    }

    fn step(&self, statement: &'a Statement<'a>, targets: &'a [Selection], scopes: &Scopes<'a>) -> Step<'a> {
        let declared = |name: &str| match self.asm.operand_index(name).map(|index| self.asm.operands[index].class) {
            // nvcc declares floats as such. Recent releases of LLVM have only untyped registers.
            Some(Class::Register("f32")) if self.asm.language != Language::C => Some(Declared::Register("b32", 1)),
            Some(Class::Register("f64")) if self.asm.language != Language::C => Some(Declared::Register("b64", 1)),
            Some(Class::Register(ty)) => Some(Declared::Register(ty, 1)),
            Some(Class::Constant(_)) => Some(Declared::Constant),
            _ => scopes.get(name),
        };
        let candidates = self.database.isa().candidates(statement, &declared);
        let compiled_for = targets.iter().zip(&self.asm.is_compiled_for).filter(|(_, is_compiled)| **is_compiled);
        let lacking =
            compiled_for.filter_map(|(target, _)| Some((target, candidates.as_ref().ok()?.resolve(target).err()?)));
        let lacking = lacking.collect();
        let outcome = candidates.and_then(|candidates| candidates.resolve(&Selection::default()));

        let uses_in = |names: Vec<Word<'a>>, is_read, is_written| {
            names.into_iter().filter_map(move |Word { text, span, .. }| {
                let index = self.asm.operand_index(text)?;
                Some(OperandUse { index, operand: &self.asm.operands[index], span, is_read, is_written })
            })
        };
        let guard = statement.guard.iter().map(|guard| guard.predicate.clone()).collect();
        let mut uses: Vec<_> = uses_in(guard, true, false).collect();
        match &outcome {
            Ok(resolved) => uses.extend(
                resolved
                    .bindings
                    .iter()
                    .flat_map(|bound| uses_in(bound.written.names(), bound.is_read, bound.is_written)),
            ),
            Err(_) => uses.extend(statement.operands.iter().flat_map(|operand| uses_in(operand.names(), false, false))),
        }
        Step { statement, outcome, lacking, uses }
    }

    /// The steps that are known instructions.
    pub fn resolved(&self) -> impl Iterator<Item = (&Step<'a>, &Resolved<'a>)> {
        self.steps.iter().filter_map(|step| Some((step, step.outcome.as_ref().ok()?)))
    }

    /// The steps up to the first branch or unknown instruction, which are sure to be reached in this order.
    pub fn straight_start(&self) -> impl Iterator<Item = &Step<'a>> {
        self.steps.iter().take_while(|step| step.outcome.is_ok())
    }

    pub fn uses(&self) -> impl Iterator<Item = &OperandUse<'a>> {
        self.steps.iter().flat_map(|step| &step.uses)
    }

    /// Whether every read and write of an operand is known.
    pub fn is_understood(&self) -> bool {
        let is_known = |step: &Step| step.outcome.is_ok() || step.statement.is_control_flow();
        self.module.errors.is_empty()
            && self.steps.iter().all(is_known)
            && self.uses().all(|used| used.is_read || used.is_written)
    }

    /// Whether the text is PTX, and not the assembly of a processor with similar constraints.
    ///
    /// ARM has `vadd.f32`, MIPS `add.s` and PowerPC `trap`, though they need no `;`. So a wrong opcode counts only in
    /// text that parses, and outside `is_gpu_source` it must look much like PTX.
    pub fn is_ptx(&self, is_gpu_source: bool) -> bool {
        let (isa, words) = (self.database.isa(), &self.database.words);
        let parses = self.module.errors.is_empty();
        let is_ptx = |Step { statement: Statement { opcode, operands, .. }, outcome, .. }: &Step| {
            let has_mnemonic = isa.lines_of(opcode.mnemonic.text).next().is_some();
            let has_type_or_space = opcode.modifiers.iter().any(|word| words.ordered_kind(word.text).is_some());
            let mut names = operands.iter().flat_map(|operand| operand.names());
            match outcome {
                Ok(_) => parses || is_gpu_source || !opcode.modifiers.is_empty(),
                Err(_) if opcode.modifiers.is_empty() => false,
                Err(refusal) if !matches!(refusal.fault, Fault::Opcode | Fault::ControlFlow) => true,
                Err(_) if !parses => false,
                Err(refusal) if is_gpu_source => {
                    has_mnemonic || has_type_or_space || refusal.fault == Fault::ControlFlow
                }
                Err(_) => has_type_or_space && names.all(|name| operand_number(name.text).is_some()),
            }
        };
        let is_register = |item: &Item| matches!(item, Item::Declaration(found) if Declared::of(found).is_some());
        self.steps.iter().any(is_ptx) || self.module.items.iter().any(is_register)
    }
}

impl Step<'_> {
    /// Whether its mnemonic or a modifier is one of `words`.
    pub fn has_word(&self, words: &[Text]) -> bool {
        let opcode = &self.statement.opcode;
        opcode.modifiers.iter().chain([&opcode.mnemonic]).any(|own| words.iter().any(|word| **word == *own.text))
    }
}

/// A register's name, and whether it declares numbered ones, as `r<4>` does.
type Name<'a> = (&'a str, bool);

/// The registers that are declared at some place.
#[derive(Default)]
struct Scopes<'a> {
    /// The innermost declaration is the last.
    by_name: FxHashMap<Name<'a>, Vec<Declared<'a>>>,
    /// The names in the order of their declaration, each with the depth of its braces.
    order: Vec<(Name<'a>, usize)>,
}

impl<'a> Scopes<'a> {
    fn declare(&mut self, name: Name<'a>, declared: Declared<'a>, depth: usize) {
        self.by_name.entry(name).or_default().push(declared);
        self.order.push((name, depth));
    }

    /// Forgets what was declared deeper than `depth`.
    fn leave(&mut self, depth: usize) {
        while let Some((name, _)) = self.order.pop_if(|(_, declared_at)| *declared_at > depth) {
            self.by_name.entry(name).or_default().pop();
        }
    }

    fn get(&self, name: &str) -> Option<Declared<'a>> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        [(name, false), (stem, true)].iter().find_map(|name| self.by_name.get(name)?.last().copied())
    }
}
