//! Expands an `[[instruction]]` table into instructions, with the intrinsics and builtins that reach them.

use std::sync::Arc;

use super::builtin::BuiltinPattern;
use super::form::FormPattern;
use super::fragment::FragmentsPattern;
use super::grid::{Grid, Memo};
use super::link::Entries;
use super::pattern::Pattern;
use super::requirement::{Requirement, StatedTargets};
use super::scope::Scope;
use super::signature::{Operands, SignaturePattern};
use super::slips;
use super::statement::PtxParts;
use super::variants::Validity;
use crate::error::{Diagnostic, Error, Result};
use crate::model::{Instruction, Status, Text, Variant, Words};
use crate::names;
use crate::names::GUARD_SUFFIX;
use crate::read::Placed;
use crate::read::format::InstructionTable;
use crate::source::Location;

pub struct InstructionPattern<'a> {
    pub grid: &'a Grid,
    pub validity: Validity<'a>,
    pub family: &'a Text,
    words: &'a Words,
    location: Location,
    /// The opcode, split before each dot.
    pub segments: Vec<Pattern<'a>>,
    pub name: Pattern<'a>,
    pub suffix: Pattern<'a>,
    doc: Pattern<'a>,
    pub docs: Memo<Text>,
    pub signature: SignaturePattern<'a>,
    fragments: FragmentsPattern<'a>,
    pub requirement: Requirement<'a>,
    lax: StatedTargets<'a>,
    pub unsupported: Pattern<'a>,
    pub no_wrapper: Pattern<'a>,
    directives: Pattern<'a>,
    forms: Vec<FormPattern<'a>>,
    builtins: Vec<BuiltinPattern<'a>>,
}

impl<'a> InstructionPattern<'a> {
    pub fn new(scope: &Scope<'a>, table: &Placed<InstructionTable>) -> Self {
        let location = scope.locate(&table.span);
        let validity = Validity::new(scope, table.variants(), table.guard.as_ref(), table.common.as_ref());
        let statement = PtxParts::split(&table.ptx);
        let signature = SignaturePattern::new(scope, table, &statement, validity.guard_axis());
        let doc = Pattern::new(scope, &table.doc);
        Self {
            grid: scope.grid,
            family: &scope.definitions.family,
            words: &scope.shared().words,
            segments: statement
                .segments()
                .into_iter()
                .map(|segment| Pattern::part(scope, segment, &table.ptx))
                .collect(),
            name: Pattern::new(scope, &table.name),
            suffix: Pattern::new(scope, &table.suffix),
            docs: Memo::new(doc.mask() | validity.guard_axis().map_or(0, |axis| axis.mask)),
            doc,
            requirement: Requirement::new(scope, &[&table.requires], location.clone()),
            fragments: FragmentsPattern::new(scope, &table.fragments, signature.mask()),
            lax: StatedTargets::new(scope, &table.lax),
            unsupported: Pattern::new(scope, &table.unsupported),
            no_wrapper: Pattern::new(scope, &table.no_wrapper),
            directives: Pattern::new(scope, &table.directives),
            forms: table.llvm.iter().map(|form| FormPattern::new(scope, form, &signature, table)).collect(),
            builtins: table
                .builtin
                .iter()
                .map(|builtin| BuiltinPattern::new(scope, builtin, &signature, table))
                .collect(),
            signature,
            validity,
            location,
        }
    }

    /// Adds a variant's entries. Only a common one without a guard has forms and builtins.
    pub fn expand(&self, variant: Variant, is_common: bool, entries: &mut Entries) -> Result<()> {
        let (mut instruction, operands) = self.instruction(variant, variant)?;
        instruction.is_common = is_common;
        instruction.fragments = self.fragments.get(variant, &operands.signature)?;
        let status = self.status(variant)?;
        if !is_common || self.signature.has_guard(variant) {
            entries.add_instruction(Arc::new(instruction), &[], &status);
            return Ok(());
        }
        let mut errors = Error::default();
        let forms =
            self.forms.iter().filter_map(|form| errors.keep(form.get(variant, &operands, &instruction.targets))?);
        let forms: Vec<_> = forms.collect();
        let release = instruction.targets.catalog.llvm.selected;
        instruction.forms = forms.iter().filter(|form| form.releases.contains(release)).cloned().collect();
        let instruction = Arc::new(instruction);
        for builtin in &self.builtins {
            errors.keep(builtin.add(variant, &instruction, &operands, &status, entries));
        }
        entries.add_instruction(instruction, &forms, &status);
        errors.or(())
    }

    /// The instruction of `variant` without its fragments and forms, on the targets of `like`.
    pub fn instruction(&self, variant: Variant, like: Variant) -> Result<(Instruction, Operands)> {
        let mut errors = Error::default();
        let spelling = errors.keep(self.spelling(variant));
        let operands = errors.keep(self.signature.get(variant));
        let targets = errors.keep(self.requirement.targets(like));
        let doc = errors.keep(self.doc(variant));
        let (Some((opcode, name)), Some(operands), Some(targets), Some(doc)) = (spelling, operands, targets, doc)
        else {
            return Err(errors);
        };
        slips::check_opcode(&opcode, &operands.signature, self.words)
            .map_err(|slip| self.segments[0].blame(variant, slip))?;
        let instruction = Instruction {
            name,
            family: self.family.clone(),
            opcode,
            doc,
            signature: operands.signature.clone(),
            fragments: Arc::default(),
            targets,
            lax: self.lax.get(variant)?,
            forms: Vec::new(),
            is_common: false,
            no_wrapper: self.no_wrapper.prose(variant)?,
            directives: self.directives.optional(variant, |text| names::word("list of directives", text, b", "))?,
            location: self.location.clone(),
        };
        Ok((instruction, operands))
    }

    pub fn doc(&self, variant: Variant) -> Result<Text, Diagnostic> {
        self.docs.get(variant, || {
            let doc = self.doc.parse(variant, names::doc)?;
            Ok(if self.signature.has_guard(variant) {
                format!("{doc} It does nothing unless `guard` is true.").into()
            } else {
                doc
            })
        })
    }

    pub fn opcode(&self, variant: Variant) -> Result<Text, Diagnostic> {
        let mut opcode = String::with_capacity(128);
        for segment in &self.segments {
            opcode += &segment.text(variant)?;
        }
        names::opcode(&opcode).map_err(|diagnostic| self.segments[0].blame(variant, diagnostic))
    }

    /// The opcode and the name.
    pub fn spelling(&self, variant: Variant) -> Result<(Text, Text), Diagnostic> {
        let opcode = self.opcode(variant)?;
        let stated = self.name.optional(variant, |name| names::identifier("instruction", name))?;
        let suffix = self.suffix.optional(variant, |suffix| Ok(suffix.trim_start_matches('_').to_owned()))?;
        let mut name = stated.map_or_else(|| names::of_opcode(&opcode, suffix.as_deref()), |stated| stated.to_string());
        if self.signature.has_guard(variant) {
            name.extend(["_", GUARD_SUFFIX]);
        }
        let blame = |diagnostic| self.segments[0].blame(variant, self.suffix.blame(variant, diagnostic));
        Ok((opcode, names::identifier("instruction", &name).map_err(blame)?))
    }

    pub fn status(&self, variant: Variant) -> Result<Status, Diagnostic> {
        let of_values = self.grid.axes.iter().filter_map(|axis| axis.value(variant).unsupported.as_ref());
        // The least reason is taken, so that the order of the axes does not matter.
        let of_a_value = of_values.min_by_key(|field| &field.text);
        let reason = self.unsupported.prose(variant)?.or(of_a_value.map(|field| names::prose(&field.text)));
        Ok(reason.map_or(Status::Working, Status::Unsupported))
    }
}
