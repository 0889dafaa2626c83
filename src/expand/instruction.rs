//! Expands an `[[instruction]]` table into instructions, with the intrinsics and builtins that reach them.

use std::sync::Arc;

use super::builtin::BuiltinPattern;
use super::form::FormPattern;
use super::grid::{Grid, Memo, Variant};
use super::link::Entries;
use super::pattern::{Optional, Pattern, Scope, split_outside_holes};
use super::requirement::{Requirement, StatedTargets};
use super::signature::SignaturePattern;
use crate::error::{Diagnostic, Error, Result};
use crate::model::{Instruction, Status, Text};
use crate::names;
use crate::read::{Field, InstructionTable, Table};
use crate::source::Location;

pub struct InstructionPattern<'a> {
    grid: &'a Grid,
    location: &'a Location,
    opcode: Pattern<'a>,
    name: Optional<'a>,
    suffix: Optional<'a>,
    doc: Pattern<'a>,
    docs: Memo<Text>,
    signature: SignaturePattern<'a>,
    requirement: Requirement<'a>,
    lax: StatedTargets<'a>,
    unsupported: Optional<'a>,
    no_wrapper: Optional<'a>,
    directives: Optional<'a>,
    forms: Vec<FormPattern<'a>>,
    builtins: Vec<BuiltinPattern<'a>>,
}

impl<'a> InstructionPattern<'a> {
    pub fn new(scope: &Scope<'a>, table: &'a Table<InstructionTable>, family_requires: &[Field]) -> Self {
        let fields = &table.fields;
        let opcode = split_outside_holes(split_outside_holes(&fields.ptx.text, " ").0, ";").0;
        let signature = SignaturePattern::new(scope, fields, &fields.ptx.text[opcode.len()..]);
        let requires = [family_requires, &fields.requires];
        let doc = scope.pattern(&fields.doc);
        Self {
            grid: scope.grid,
            location: &table.location,
            opcode: scope.part(opcode, &fields.ptx.location),
            name: scope.optional(&fields.name),
            suffix: scope.optional(&fields.suffix),
            docs: Memo::new(doc.mask()),
            doc,
            requirement: Requirement::new(scope, &requires, &table.location),
            lax: StatedTargets::new(scope, &fields.lax),
            unsupported: scope.optional(&fields.unsupported),
            no_wrapper: scope.optional(&fields.no_wrapper),
            directives: scope.optional(&fields.directives),
            forms: fields.forms.iter().map(|it| FormPattern::new(scope, it, &signature, requires)).collect(),
            builtins: fields.builtins.iter().map(|it| BuiltinPattern::new(scope, it, &signature, requires)).collect(),
            signature,
        }
    }

    pub fn expand(&self, variant: Variant, entries: &mut Entries) -> Result<()> {
        let mut errors = Error::default();
        let spelling = errors.keep(self.spelling(variant));
        let operands = errors.keep(self.signature.get(variant));
        let targets = errors.keep(self.requirement.targets(variant));
        let doc = errors.keep(self.docs.get(variant, || self.doc.parse(variant, names::doc)));
        let (Some((opcode, name)), Some(operands), Some(targets), Some(doc)) = (spelling, operands, targets, doc)
        else {
            return Err(errors);
        };
        let forms = self.forms.iter().filter_map(|form| errors.keep(form.get(variant, &operands, &targets))?).collect();
        let instruction = Arc::new(Instruction {
            name,
            family: entries.family.clone(),
            opcode,
            doc,
            signature: operands.signature.clone(),
            targets,
            lax: self.lax.get(variant)?,
            forms,
            no_wrapper: self.no_wrapper.prose(variant)?,
            directives: self.directives.parse(variant, |text| names::word("list of directives", text, b", "))?,
            location: self.location.clone(),
        });
        let status = self.status(variant)?;
        for builtin in &self.builtins {
            entries.builtins.extend(errors.keep(builtin.get(variant, &instruction, &operands, &status)).flatten());
        }
        entries.add_instruction(instruction, &status);
        errors.or(())
    }

    fn spelling(&self, variant: Variant) -> Result<(Text, Text), Diagnostic> {
        let opcode = self.opcode.parse(variant, names::opcode)?;
        if let Some(name) = self.name.parse(variant, |name| names::identifier("instruction", name))? {
            return Ok((opcode, name));
        }
        let suffix = self.suffix.get(variant)?;
        let name = names::of_opcode(&opcode, suffix.as_deref().map(|suffix| suffix.trim_start_matches('_')));
        let place = &self.suffix.0.as_ref().unwrap_or(&self.opcode).location;
        Ok((opcode, names::identifier("instruction", &name).map_err(|diagnostic| diagnostic.at(place))?))
    }

    fn status(&self, variant: Variant) -> Result<Status, Diagnostic> {
        let of_values = self.grid.axes.iter().filter_map(|axis| axis.value(variant).unsupported.as_ref());
        // Not the first, so that the order of the axes does not matter.
        let of_a_value = of_values.min_by_key(|field| &field.text);
        let reason = self.unsupported.prose(variant)?.or(of_a_value.map(|field| names::prose(&field.text)));
        Ok(reason.map_or(Status::Working, Status::Unsupported))
    }
}
