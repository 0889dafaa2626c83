//! Looks up an opcode or some statements, as they are pasted from a compiler's output or an `asm` string.

use itertools::Itertools as _;

use crate::database::Database;
use crate::isa::{Declared, Fault, Spelt};
use crate::names;
use crate::names::{GUARD_SUFFIX, PREDICATE};
use crate::ptx::{self, Module, Statement};

/// Why a spelling stands for nothing.
#[derive(Default)]
pub struct Reason {
    /// `None` if it does not even look like PTX.
    pub message: Option<String>,
    /// The opcode that is wrong, if it is.
    pub opcode: Option<String>,
}

impl Reason {
    fn of_valid_opcode(message: String) -> Self {
        Self { message: Some(message), opcode: None }
    }
}

/// The variants of an opcode, or the one of each statement.
pub fn variants<'a>(database: &'a Database, text: &str) -> Result<Vec<Spelt<'a>>, Reason> {
    let text = in_own_case(database, &without_quoting(text));
    let is_opcode = !text.ends_with(';') && text.chars().all(|c| names::is_word(c) || ".:".contains(c));
    let module = ptx::parse(&text);
    let mut found = Vec::new();
    for statement in module.statements() {
        let opcode = &statement.opcode;
        let with_opcode = database.isa().with_opcode(opcode);
        if let (Err(refusal), false) = (&with_opcode, statement.is_control_flow()) {
            // A misspelt name and plain words parse as statements too.
            let is_ptx = database.isa().lines_of(opcode.mnemonic.text).next().is_some()
                || (!opcode.modifiers.is_empty() && statement.operands.len() > 1);
            return Err(Reason { message: is_ptx.then(|| refusal.message.clone()), opcode: Some(opcode.to_string()) });
        }
        // The `;` may be left out at the end.
        let error = module.errors.iter().find(|error| statement.span.contains(&error.span.start));
        match (with_opcode, error) {
            (Ok(_), Some(error)) => return Err(Reason::of_valid_opcode(error.message.clone())),
            (Ok(variants), _) if is_opcode || is_bare(statement, &variants) => {
                found.extend(available(database, variants)?)
            }
            _ => found.extend(fitting(database, statement, &module)?),
        }
    }
    if found.is_empty() { Err(Reason::default()) } else { Ok(found.into_iter().unique_by(Spelt::name).collect()) }
}

/// The PTX in a text that may be an `asm` statement, its string literals, or what they hold.
pub fn without_quoting(text: &str) -> String {
    let mut pieces = text.split('"');
    let before = pieces.next().unwrap_or_default().trim();
    let mut ptx = String::new();
    if text.contains('"') && (before.is_empty() || before.trim_start_matches('_').starts_with("asm")) {
        // The strings after a `:` are constraints.
        while let Some(literal) = pieces.next() {
            ptx += literal;
            if pieces.next().is_some_and(|between| between.contains(':')) {
                break;
            }
        }
    } else {
        ptx += text;
    }
    ptx.replace("\\n", "\n").replace("\\t", " ").replace("%%", "%")
}

/// Whether a statement is just an opcode that needs operands, with a guard or a `;`.
fn is_bare(statement: &Statement, variants: &[Spelt]) -> bool {
    statement.operands.is_empty() && variants.iter().all(|variant| !variant.line.shapes.is_empty())
}

/// The variants that the selected target has, in the order of their names.
pub fn available<'a>(database: &Database, variants: Vec<Spelt<'a>>) -> Result<Vec<Spelt<'a>>, Reason> {
    let lacking = Reason::of_valid_opcode(format!("it needs {}", variants[0].targets()));
    let available = variants.into_iter().filter(|variant| database.selection.admits(&variant.targets()));
    let sorted = available.sorted_by(|a, b| names::natural_order(&a.name(), &b.name())).collect_vec();
    if sorted.is_empty() { Err(lacking) } else { Ok(sorted) }
}

/// One variant, unless the types of the registers would have to tell which. With a guard, it is the wrapper that has one.
fn fitting<'a>(database: &'a Database, statement: &Statement, module: &Module) -> Result<Vec<Spelt<'a>>, Reason> {
    let isa = database.isa();
    let resolve = |declared: &dyn Fn(&str) -> Option<Declared<'static>>| {
        let resolved = isa.resolve(statement, &database.selection, &|name| {
            module.declaration(name).and_then(Declared::of).or_else(|| declared(name))
        });
        resolved.map(|resolved| {
            [resolved.variant].into_iter().chain(resolved.others).map(|variant| variant.name()).collect_vec()
        })
    };
    // A register's name is only a hint. If nothing fits, its width is given up first, and then all of it.
    let mut outcome = resolve(&as_compilers_name);
    for hint in [without_width, |_: &str| None] {
        if outcome.as_ref().is_err_and(|refusal| matches!(refusal.fault, Fault::Type | Fault::Lax)) {
            outcome = resolve(&hint);
        }
    }
    let names = outcome.map_err(|refusal| Reason::of_valid_opcode(refusal.message))?;
    let guarded = |name: &str| statement.guard.as_ref().and_then(|_| isa.named(&format!("{name}_{GUARD_SUFFIX}")));
    Ok(names.iter().filter_map(|name| guarded(name).or_else(|| isa.named(name))).collect())
}

/// The type of a register that is named as nvcc and LLVM name theirs.
fn as_compilers_name(name: &str) -> Option<Declared<'static>> {
    const TYPES: [(&str, &str); 7] = [
        ("%p", PREDICATE),
        ("%rs", "b16"),
        ("%r", "b32"),
        ("%rd", "b64"),
        ("%rq", "b128"),
        ("%f", "f32"),
        ("%fd", "f64"),
    ];
    let letters = Some(name.trim_end_matches(|c: char| c.is_ascii_digit())).filter(|letters| *letters != name)?;
    TYPES.iter().find(|(start, _)| *start == letters).map(|(_, ty)| Declared::Register(ty, 1))
}

/// The same, but it says only whether the register is a predicate.
fn without_width(name: &str) -> Option<Declared<'static>> {
    let declared = as_compilers_name(name)?;
    Some(if matches!(declared, Declared::Register(PREDICATE, _)) { declared } else { Declared::Register("", 1) })
}

/// `text` with the opcodes in the case that PTX has, such as `ld.L1::no_allocate` for `LD.l1::no_allocate`.
fn in_own_case(database: &Database, text: &str) -> String {
    let mut spelt = text.to_owned();
    for Statement { opcode, .. } in ptx::parse(text).statements() {
        let mnemonic = opcode.mnemonic.text.to_ascii_lowercase();
        let known = database.isa().modifiers_of(&mnemonic);
        for word in opcode.modifiers.iter().filter(|word| !known.contains(&word.text)) {
            if let Some(own) = known.iter().find(|own| own.eq_ignore_ascii_case(word.text)) {
                spelt.replace_range(word.span.end - own.len()..word.span.end, own);
            }
        }
        if !known.is_empty() {
            spelt.replace_range(opcode.mnemonic.span.clone(), &mnemonic);
        }
    }
    spelt
}
