//! Expands `[[cuda]]` tables: the functions of CUDA that are one instruction.

use std::sync::Arc;

use super::pattern::Pattern;
use super::scope::Scope;
use super::upstream::Expander;
use crate::error::{Diagnostic, Error};
use crate::model::{CudaCall, Line};
use crate::names;
use crate::read::Placed;
use crate::read::format::CudaTable;

pub fn calls<'a>(scope: &Scope<'a>, table: &Placed<CudaTable>) -> Expander<'a> {
    let [call, instruction] = [&table.call, &table.instruction].map(|cases| Pattern::new(scope, cases));
    let location = scope.locate(&table.span);
    Box::new(move |variant, entries| {
        let (function, text) = call.parse(variant, |text| {
            let (function, _) = text.split_once('(').filter(|_| text.ends_with(')')).ok_or_else(|| {
                Diagnostic::new(format!("`{text}` is not a call")).help("write it like `atomicMax(addr, value)`")
            })?;
            Ok((names::word("name of a function", function, b"")?, names::prose(text)))
        })?;
        let instruction = instruction.parse(variant, |name| names::identifier("instruction", name))?;
        entries.cuda_calls.push(Arc::new(CudaCall { function, text, instruction, location: location.clone() }));
        Ok(())
    })
}

/// An error for each call whose instruction is in none of the `lines`.
pub fn unknown_instructions<'a>(calls: &[Arc<CudaCall>], lines: impl Iterator<Item = &'a Line> + Clone) -> Error {
    let unknown = calls.iter().filter(|call| lines.clone().all(|line| line.spellings_of(&call.instruction).is_none()));
    let error = |call: &Arc<CudaCall>| {
        Diagnostic::new(format!("this file has no instruction `{}`", call.instruction)).at(&call.location)
    };
    unknown.map(error).collect()
}
