//! Expands `[[intrinsic]]` and `[[builtin]]` tables: upstream names that stand for no instruction.

use std::sync::Arc;

use super::link::Entries;
use super::pattern::{List, Pattern};
use super::releases::{StatedReleases, first_without};
use super::scope::{Owner, Scope};
use super::{builtin, form, requirement};
use crate::error::{Diagnostic, Result};
use crate::model::{Argument, Builtin, Call, Intrinsic, Releases, Rule, Source, Status, Variant};
use crate::names;
use crate::read::Placed;
use crate::read::format::{BuiltinTable, IntrinsicTable};

/// Adds the entry of one variant.
pub type Expander<'a> = Box<dyn Fn(Variant, &mut Entries) -> Result<()> + 'a>;

pub fn intrinsic<'a>(scope: &Scope<'a>, table: &Placed<IntrinsicTable>) -> Expander<'a> {
    let [name, doc, unsupported, replacement] =
        [&table.name, &table.doc, &table.unsupported, &table.replacement].map(|cases| Pattern::new(scope, cases));
    let [results, parameters] = [&table.results, &table.parameters].map(|cases| List::new(scope, cases, Owner::Table));
    let (family, location) = (&scope.definitions.family, scope.locate(&table.span));
    let (llvm, stated) = (&scope.shared().catalog.llvm, StatedReleases::new(scope, &[&table.releases]));
    Box::new(move |variant, entries| {
        let argument = |ty: &str| Ok(Arc::new(Argument { ty: form::llvm_type(ty)?, source: Source::Unused }));
        let (stated, replacement) = (stated.get(variant)?, replacement.prose(variant)?);
        let releases = match (first_without(stated, llvm), &replacement) {
            (None, Some(_)) => Releases::default(),
            (Some(end), None) => {
                return Err(
                    Diagnostic::new(format!("LLVM {end} drops this intrinsic, so it needs `replacement`")).into()
                );
            }
            _ => stated,
        };
        let intrinsic = Intrinsic {
            name: name.parse(variant, form::intrinsic_name)?,
            family: family.clone(),
            doc: doc.parse(variant, names::doc)?,
            status: unsupported.prose(variant)?.map_or(Status::Working, Status::Unsupported),
            releases,
            replacement,
            uses: Vec::new(),
            call: Arc::new(Call {
                arguments: parameters.parse(variant, argument)?,
                results: results.parse(variant, form::llvm_type)?,
            }),
            location: location.clone(),
        };
        entries.add_intrinsic(intrinsic, llvm);
        Ok(())
    })
}

pub fn builtin<'a>(scope: &Scope<'a>, table: &Placed<BuiltinTable>) -> Expander<'a> {
    let [name, doc, prototype, attributes, intrinsic, unsupported] =
        [&table.name, &table.doc, &table.prototype, &table.attributes, &table.intrinsic, &table.unsupported]
            .map(|cases| Pattern::new(scope, cases));
    let (definitions, location) = (scope.definitions, scope.locate(&table.span));
    let releases = StatedReleases::new(scope, &[&table.releases]);
    Box::new(move |variant, entries| {
        let (name, releases) = (name.parse(variant, builtin::name)?, releases.get(variant)?);
        if !releases.contains(definitions.shared.catalog.llvm.selected) {
            entries.of_other_releases.push((name, releases));
            return Ok(());
        }
        let intrinsic = intrinsic.optional(variant, form::intrinsic_name)?;
        let status = unsupported.prose(variant)?.map_or(Status::Working, Status::Unsupported);
        if intrinsic.is_none() && status == Status::Working {
            return Err(Diagnostic::new("this builtin needs `intrinsic` or `unsupported`").into());
        }
        let everywhere = requirement::combine([], &definitions.shared)?;
        entries.builtins.push(Builtin {
            name,
            family: definitions.family.clone(),
            doc: doc.parse(variant, names::doc)?,
            prototype: prototype.parse(variant, builtin::prototype)?,
            attributes: attributes.optional(variant, builtin::encoding)?.unwrap_or_default(),
            status,
            releases,
            rule: Rule::Call,
            choices: Vec::new(),
            intrinsic,
            targets: everywhere.clone(),
            declared: everywhere,
            deviation: None,
            clang_calls: None,
            location: location.clone(),
        });
        Ok(())
    })
}
