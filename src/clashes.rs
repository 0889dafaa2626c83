//! Refuses names in a user's tables that generated code already has for something else.
//!
//! `tests/toolchain/wrappers/own_names.rs` tries each word of the generated code, and so keeps these lists complete.

use std::cell::LazyCell;
use std::sync::Arc;

use itertools::Itertools as _;
use rustc_hash::FxHashSet;

use crate::error::{Diagnostic, Error};
use crate::expand::Table;
use crate::model::{Descriptor, Family, GenericFunction, Layout, Lexicon, Line, Text};
use crate::names;
use crate::source::Location;

/// What the headers declare in the namespace `nvptx`, beside mnemonics, descriptors and enums.
const IN_NAMESPACE: &[&str] = &[
    "add_chain",
    "array",
    "bit_cast",
    "cluster_pointer",
    "detail",
    "has",
    "layout",
    "mad_chain",
    "mod",
    "modifier",
    "shared_address",
    "sub_chain",
    "untyped",
    "vector",
    "view",
];
/// What the headers declare in `nvptx::mod`, beside modifiers.
const AMONG_MODIFIERS: &[&str] = &["as", "none", "shape", "type"];
/// The types and traits that a family's Rust module uses, beside those of operands and immediates.
const IN_RUST_MODULE: &[&str] = &["Convergent", "Copy", "Fields", "From", "Target"];
/// The same for its module of generic functions.
const IN_GENERIC_MODULE: &[&str] = &["Mnk", "Ordering", "Scope", "Self", "Shape", "Sized", "Transmute", "Type"];

pub fn check(families: &[Family], tables: &[Table], lexicon: Lexicon, errors: &mut Error) {
    let types: FxHashSet<_> = families.iter().flat_map(declared_types).map(|(name, _)| name).collect();
    for table in tables.iter().filter(|table| is_own(&table.location)) {
        for line in table.loaded_lines().iter().filter(|line| line.has_wrappers) {
            errors.keep(check_call(line, &types).map_err(|clash| clash.at(&table.location)));
        }
    }
    let functions = LazyCell::new(|| families.iter().flat_map(functions).collect());
    for family in families {
        errors.keep(names::check_rust_types(declared_types(family).map(|(name, location)| (name, location.clone()))));
        errors
            .keep(names::check_rust_types(family.layouts.iter().map(|layout| (&layout.name, layout.location.clone()))));
        for (name, location) in declared_types(family).filter(|(_, location)| is_own(location)) {
            errors.keep(check_type(name, &functions, lexicon).map_err(|clash| clash.at(location)));
        }
        let descriptors = family.descriptors.iter().filter_map(|descriptor| field_clash(descriptor));
        errors.push(Error::from_iter(
            descriptors.chain(family.layouts.iter().filter_map(|layout| formula_clash(layout))),
        ));
        if family.instructions.iter().any(|instruction| is_own(&instruction.location)) {
            errors.push(trait_clashes(family, lexicon));
        }
    }
}

fn is_own(location: &Location) -> bool {
    !location.file.is_built_in
}

/// A family's descriptors and enums.
fn declared_types(family: &Family) -> impl Iterator<Item = (&Text, &Location)> {
    let descriptors = family.descriptors.iter().map(|descriptor| (&descriptor.name, &descriptor.location));
    descriptors.chain(family.enums().map(|named| (&named.name, &named.location)))
}

fn clash(name: &str, language: &str) -> Diagnostic {
    Diagnostic::new(format!("`{name}` is the name of something else in the generated {language}"))
}

/// The private names of the headers end in an underscore, and their C types start with `nvptx_`.
fn is_in_namespace(name: &str) -> bool {
    IN_NAMESPACE.contains(&name) || name.ends_with('_') || name.starts_with("nvptx_")
}

fn check_call(line: &Line, types: &FxHashSet<&Text>) -> Result<(), Diagnostic> {
    if is_in_namespace(&line.mnemonic) || types.contains(&line.mnemonic) {
        let help = "the first word of an instruction's name is a function there; give another with the key `name`";
        return Err(clash(&format!("nvptx::{}", line.mnemonic), "C++").help(help));
    }
    let spellings = line.positions.iter().flat_map(|position| &position.spellings);
    // Each modifier becomes a name in C++, even if only rare variants have it.
    spellings
        .clone()
        .flat_map(|spelling| spelling.modifiers())
        .try_for_each(|word| names::word("modifier", word, b":").map(drop))?;
    match spellings.flat_map(|spelling| spelling.modifiers()).find(|modifier| AMONG_MODIFIERS.contains(modifier)) {
        Some(modifier) => Err(clash(&format!("nvptx::mod::{modifier}"), "C++")),
        None => Ok(()),
    }
}

/// The names of a family's functions in the namespace `nvptx`.
fn functions(family: &Family) -> impl Iterator<Item = &str> {
    let mnemonics = family.instructions.iter().map(|instruction| names::mnemonic(&instruction.opcode));
    mnemonics.chain(family.extras.iter().map(|(function, _)| &**function))
}

fn check_type(name: &str, functions: &FxHashSet<&str>, lexicon: Lexicon) -> Result<(), Diagnostic> {
    let rust = names::of_rust_type(name);
    if is_in_namespace(name) || functions.contains(name) {
        Err(clash(&format!("nvptx::{name}"), "C++"))
    } else if is_in_rust_module(&rust, lexicon) {
        Err(clash(&rust, "Rust"))
    } else {
        Ok(())
    }
}

/// `F16` is the type of an operand, and `U32` carries an immediate.
fn is_in_rust_module(name: &str, lexicon: Lexicon) -> bool {
    IN_RUST_MODULE.contains(&name) || lexicon.types.iter().any(|ty| ty.rust.eq_ignore_ascii_case(name))
}

/// A field is a member function in C++, which cannot have the name of its class or of a type that the class uses.
fn field_clash(descriptor: &Descriptor) -> Option<Diagnostic> {
    let enums = descriptor.fields.iter().filter_map(|field| field.as_enum()).map(Arc::as_ref);
    let types = enums.map(|named| &named.name).chain([&descriptor.name]).collect_vec();
    let field = descriptor.fields.iter().find(|field| types.contains(&&field.name))?;
    let message = format!("the field `{}` has the name of its descriptor or of an enum", field.name);
    Some(Diagnostic::new(message).at(&descriptor.location))
}

fn formula_clash(layout: &Layout) -> Option<Diagnostic> {
    let (name, _) = layout.formulas().find(|(name, _)| **name == *layout.name)?;
    Some(Diagnostic::new(format!("the layout `{name}` has the name of one of its formulas")).at(&layout.location))
}

fn trait_clashes(family: &Family, lexicon: Lexicon) -> Error {
    let functions = GenericFunction::all(&family.instructions, lexicon);
    let markers: FxHashSet<_> =
        lexicon.words.consistency.iter().chain(&lexicon.words.types).map(|word| names::of_rust_type(word)).collect();
    let clash_of = |function: &GenericFunction| {
        let name = function.trait_name();
        let is_taken =
            is_in_rust_module(&name, lexicon) || IN_GENERIC_MODULE.contains(&&*name) || markers.contains(&name);
        is_taken.then(|| clash(&name, "Rust").at(&function.instances[0].instruction.location))
    };
    functions.iter().filter_map(clash_of).collect()
}
