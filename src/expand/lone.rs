//! Expands `[[intrinsic]]` and `[[builtin]]` tables: upstream names that stand for no instruction.

use std::sync::Arc;

use super::grid::Variant;
use super::link::Entries;
use super::pattern::Scope;
use super::{builtin, form, names, requirement};
use crate::error::{Diagnostic, Result};
use crate::model::{Argument, Builtin, Call, Intrinsic, Rule, Source, Status};
use crate::read::{LoneBuiltin, LoneIntrinsic, Table};

/// Adds the entries of one variant.
pub type Expander<'a> = Box<dyn Fn(Variant, &mut Entries) -> Result<()> + 'a>;

pub fn intrinsic<'a>(scope: &Scope<'a>, Table { fields, location, .. }: &'a Table<LoneIntrinsic>) -> Expander<'a> {
    let (name, doc) = (scope.pattern(&fields.name), scope.pattern(&fields.doc));
    let (results, parameters) = (scope.list(&fields.results), scope.list(&fields.parameters));
    let (unsupported, replacement) = (scope.optional(&fields.unsupported), scope.optional(&fields.replacement));
    Box::new(move |variant, entries| {
        let argument = |ty: &str| Ok(Arc::new(Argument { ty: form::llvm_type(ty)?, source: Source::Unused }));
        let unsupported = unsupported.prose(variant)?.map(Status::Unsupported);
        let retired = replacement.prose(variant)?.map(Status::Retired);
        entries.intrinsics.push(Intrinsic {
            name: name.parse(variant, form::intrinsic_name)?,
            family: entries.family.clone(),
            doc: doc.parse(variant, names::doc)?,
            status: retired.or(unsupported).unwrap_or(Status::Working),
            uses: Vec::new(),
            call: Arc::new(Call {
                arguments: parameters.parse(variant, argument)?,
                results: results.parse(variant, form::llvm_type)?,
            }),
            location: location.clone(),
        });
        Ok(())
    })
}

pub fn builtin<'a>(scope: &Scope<'a>, Table { fields, location, .. }: &'a Table<LoneBuiltin>) -> Expander<'a> {
    let (name, doc, prototype) =
        (scope.pattern(&fields.name), scope.pattern(&fields.doc), scope.pattern(&fields.prototype));
    let (attributes, intrinsic) = (scope.optional(&fields.attributes), scope.optional(&fields.intrinsic));
    let (unsupported, shared) = (scope.optional(&fields.unsupported), scope.shared);
    Box::new(move |variant, entries| {
        let intrinsic = intrinsic.parse(variant, form::intrinsic_name)?;
        let status = unsupported.prose(variant)?.map_or(Status::Working, Status::Unsupported);
        if intrinsic.is_none() && status == Status::Working {
            return Err(Diagnostic::new("this builtin needs `intrinsic` or `unsupported`").at(location).into());
        }
        let everywhere = requirement::combine([], shared)?;
        entries.builtins.push(Builtin {
            name: name.parse(variant, builtin::name)?,
            family: entries.family.clone(),
            doc: doc.parse(variant, names::doc)?,
            prototype: prototype.parse(variant, builtin::prototype)?,
            attributes: attributes.parse(variant, builtin::encoding)?.unwrap_or_default(),
            status,
            rule: Rule::Call,
            choices: Vec::new(),
            intrinsic,
            targets: everywhere.clone(),
            declared: everywhere,
            deviation: None,
            location: location.clone(),
        });
        Ok(())
    })
}
