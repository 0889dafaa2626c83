//! Expands `[[intrinsic]]` and `[[builtin]]` tables: upstream names that stand for no instruction.

use std::sync::Arc;

use super::link::Entries;
use super::pattern::{List, Pattern};
use super::scope::{Origin, Scope};
use super::{builtin, form, requirement};
use crate::error::{Diagnostic, Result};
use crate::model::{Argument, Builtin, Call, Intrinsic, Rule, Source, Status, Variant};
use crate::names;
use crate::read::Placed;
use crate::read::format::{BuiltinTable, IntrinsicTable};

/// Adds the entry of one variant.
pub type Expander<'a> = Box<dyn Fn(Variant, &mut Entries) -> Result<()> + 'a>;

pub fn intrinsic<'a>(scope: &Scope<'a>, table: &Placed<IntrinsicTable>) -> Expander<'a> {
    let [name, doc, unsupported, replacement] =
        [&table.name, &table.doc, &table.unsupported, &table.replacement].map(|cases| Pattern::new(scope, cases));
    let [results, parameters] = [&table.results, &table.parameters].map(|cases| List::new(scope, cases, Origin::Table));
    let (family, location) = (&scope.definitions.family, scope.locate(&table.span));
    Box::new(move |variant, entries| {
        let argument = |ty: &str| Ok(Arc::new(Argument { ty: form::llvm_type(ty)?, source: Source::Unused }));
        let unsupported = unsupported.prose(variant)?.map(Status::Unsupported);
        let retired = replacement.prose(variant)?.map(Status::Retired);
        entries.intrinsics.push(Intrinsic {
            name: name.parse(variant, form::intrinsic_name)?,
            family: family.clone(),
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

pub fn builtin<'a>(scope: &Scope<'a>, table: &Placed<BuiltinTable>) -> Expander<'a> {
    let [name, doc, prototype, attributes, intrinsic, unsupported] =
        [&table.name, &table.doc, &table.prototype, &table.attributes, &table.intrinsic, &table.unsupported]
            .map(|cases| Pattern::new(scope, cases));
    let (definitions, location) = (scope.definitions, scope.locate(&table.span));
    Box::new(move |variant, entries| {
        let intrinsic = intrinsic.optional(variant, form::intrinsic_name)?;
        let status = unsupported.prose(variant)?.map_or(Status::Working, Status::Unsupported);
        if intrinsic.is_none() && status == Status::Working {
            return Err(Diagnostic::new("this builtin needs `intrinsic` or `unsupported`").into());
        }
        let everywhere = requirement::combine([], &definitions.shared)?;
        entries.builtins.push(Builtin {
            name: name.parse(variant, builtin::name)?,
            family: definitions.family.clone(),
            doc: doc.parse(variant, names::doc)?,
            prototype: prototype.parse(variant, builtin::prototype)?,
            attributes: attributes.optional(variant, builtin::encoding)?.unwrap_or_default(),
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
