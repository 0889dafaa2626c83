//! Reads the definition file of a family.

use std::sync::Arc;

use super::axes::{Axes, Vocabulary};
use super::node::{self, Field, Keys, Node};
use crate::error::Error;
use crate::source::Location;
use crate::source::SourceFile;

/// Some fields, and the axes over which they vary.
#[derive(Debug)]
pub struct Table<Fields> {
    pub location: Location,
    pub axes: Axes,
    pub fields: Fields,
}

#[derive(Debug)]
pub struct InstructionTable {
    pub doc: Field,
    pub ptx: Field,
    pub name: Option<Field>,
    pub suffix: Option<Field>,
    pub outputs: Vec<Field>,
    pub inputs: Vec<Field>,
    pub effects: Vec<Field>,
    pub requires: Vec<Field>,
    pub lax: Option<Field>,
    pub safety: Option<Field>,
    pub unsupported: Option<Field>,
    pub no_wrapper: Option<Field>,
    pub directives: Option<Field>,
    pub forms: Vec<FormFields>,
    pub builtins: Vec<BuiltinFields>,
}

/// An entry of an instruction's `llvm`.
#[derive(Debug)]
pub struct FormFields {
    pub form: Field,
    pub when: Option<Field>,
    pub prints: Option<Field>,
    pub enumerator: Option<Field>,
    pub requires: Vec<Field>,
    pub deviation: Option<Field>,
    /// How and why its memory behaviour differs from what LLVM's back end reports.
    pub memory: Option<Field>,
}

/// An entry of an instruction's `builtin`.
#[derive(Debug)]
pub struct BuiltinFields {
    pub name: Field,
    pub when: Option<Field>,
    pub doc: Option<Field>,
    pub prototype: Option<Field>,
    pub attributes: Option<Field>,
    pub rule: Option<Field>,
    pub key: Option<Field>,
    pub form: Option<FormFields>,
    pub requires: Option<Field>,
    pub declares: Option<Field>,
    pub deviation: Option<Field>,
}

/// An intrinsic that stands for no instruction.
#[derive(Debug)]
pub struct LoneIntrinsic {
    pub name: Field,
    pub doc: Field,
    pub results: Vec<Field>,
    pub parameters: Vec<Field>,
    pub unsupported: Option<Field>,
    pub replacement: Option<Field>,
}

/// A builtin that stands for no instruction.
#[derive(Debug)]
pub struct LoneBuiltin {
    pub name: Field,
    pub doc: Field,
    pub prototype: Field,
    pub attributes: Option<Field>,
    pub intrinsic: Option<Field>,
    pub unsupported: Option<Field>,
}

#[derive(Debug)]
pub struct FamilyFile {
    pub doc: Option<Field>,
    pub requires: Vec<Field>,
    pub instructions: Vec<Table<InstructionTable>>,
    pub intrinsics: Vec<Table<LoneIntrinsic>>,
    pub builtins: Vec<Table<LoneBuiltin>>,
}

impl FamilyFile {
    pub fn read(file: &Arc<SourceFile>, shared: &Vocabulary, errors: &mut Error) -> Option<Self> {
        node::document(file, errors, |keys| {
            let mut vocabulary = shared.clone();
            vocabulary.read(keys);
            Self {
                doc: keys.field("doc"),
                requires: keys.fields("requires"),
                instructions: tables(keys.items("instruction"), &vocabulary, instruction),
                intrinsics: tables(keys.items("intrinsic"), &vocabulary, lone_intrinsic),
                builtins: tables(keys.items("builtin"), &vocabulary, lone_builtin),
            }
        })
    }

    /// The axes of every table, with its place.
    pub fn all_axes(&self) -> impl Iterator<Item = (&Axes, &Location)> {
        fn of<T>(tables: &[Table<T>]) -> impl Iterator<Item = (&Axes, &Location)> {
            tables.iter().map(|table| (&table.axes, &table.location))
        }
        of(&self.instructions).chain(of(&self.intrinsics)).chain(of(&self.builtins))
    }
}

fn tables<T>(nodes: Vec<Node>, vocabulary: &Vocabulary, fields: fn(&mut Keys) -> Option<T>) -> Vec<Table<T>> {
    let table = |keys: &mut Keys| {
        let axes = Axes::read(keys, vocabulary);
        Some(Table { location: keys.location(), axes, fields: fields(keys)? })
    };
    nodes.into_iter().filter_map(|node| node.table(table)?).collect()
}

fn required(keys: &mut Keys, key: &'static str) -> Option<Field> {
    keys.require(key)?.field()
}

// In the readers below, required keys are unwrapped last: every key must be asked for, or it is reported as unknown.

fn instruction(keys: &mut Keys) -> Option<InstructionTable> {
    let (doc, ptx) = (required(keys, "doc"), required(keys, "ptx"));
    Some(InstructionTable {
        name: keys.field("name"),
        suffix: keys.field("suffix"),
        outputs: keys.fields("outputs"),
        inputs: keys.fields("inputs"),
        effects: keys.fields("effects"),
        requires: keys.fields("requires"),
        lax: keys.field("lax"),
        safety: keys.field("safety"),
        unsupported: keys.field("unsupported"),
        no_wrapper: keys.field("no_wrapper"),
        directives: keys.field("directives"),
        forms: keys.items("llvm").into_iter().filter_map(form).collect(),
        builtins: keys.items("builtin").into_iter().filter_map(builtin).collect(),
        doc: doc?,
        ptx: ptx?,
    })
}

fn form(node: Node) -> Option<FormFields> {
    node.table_or_its("form", |keys, form| {
        Some(FormFields {
            when: keys.field("when"),
            prints: keys.field("prints"),
            enumerator: keys.field("enumerator"),
            requires: keys.fields("requires"),
            deviation: keys.field("deviation"),
            memory: keys.field("memory"),
            form: form?,
        })
    })?
}

fn builtin(node: Node) -> Option<BuiltinFields> {
    node.table_or_its("name", |keys, name| {
        Some(BuiltinFields {
            when: keys.field("when"),
            doc: keys.field("doc"),
            prototype: keys.field("prototype"),
            attributes: keys.field("attributes"),
            rule: keys.field("rule"),
            key: keys.field("key"),
            form: keys.get("llvm").and_then(form),
            requires: keys.field("requires"),
            declares: keys.field("declares"),
            deviation: keys.field("deviation"),
            name: name?,
        })
    })?
}

fn lone_intrinsic(keys: &mut Keys) -> Option<LoneIntrinsic> {
    let (name, doc) = (required(keys, "name"), required(keys, "doc"));
    Some(LoneIntrinsic {
        results: keys.fields("results"),
        parameters: keys.fields("parameters"),
        unsupported: keys.field("unsupported"),
        replacement: keys.field("replacement"),
        name: name?,
        doc: doc?,
    })
}

fn lone_builtin(keys: &mut Keys) -> Option<LoneBuiltin> {
    let (name, doc, prototype) = (required(keys, "name"), required(keys, "doc"), required(keys, "prototype"));
    Some(LoneBuiltin {
        attributes: keys.field("attributes"),
        intrinsic: keys.field("intrinsic"),
        unsupported: keys.field("unsupported"),
        name: name?,
        doc: doc?,
        prototype: prototype?,
    })
}
