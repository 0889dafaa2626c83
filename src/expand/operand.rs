//! Parses an operand: `value: u32`, `d: &mut [f32; 64]`, `addr: *mut shared b64`, `n: const u32 in 0..=7`.

use std::sync::Arc;

use crate::error::{Diagnostic, Result};
use crate::limits;
use crate::model::{Allowed, Operand, Pointer, Register, Role, Type};
use crate::names;
use crate::read::Shared;

/// The space of a pointer that names none.
const GENERIC: &str = "generic";

pub fn parse(text: &str, shared: &Shared) -> Result<Operand, Diagnostic> {
    let Some((name, rest)) = text.split_once(':') else {
        return Err(Diagnostic::new(format!("`{text}` is not an operand")).help("write it like `value: u32`"));
    };
    let name = names::operand(name.trim())?;
    let (rest, distinct) = rest.trim().strip_suffix(" distinct").map_or((rest, false), |rest| (rest, true));
    let (rest, allowed) = split_clause(rest, " in ");
    let (rest, alignment) = split_clause(rest, " align ");
    let (first, after_first) = rest.split_once(' ').unwrap_or((rest, ""));
    let (space, rest) = match first {
        "*const" | "*mut" => {
            let spaced = after_first.trim().split_once(' ').filter(|(space, _)| !space.starts_with('['));
            spaced.unwrap_or((GENERIC, after_first))
        }
        "&mut" | "const" => ("", after_first),
        _ => ("", rest),
    };
    let (ty, length) = elements(rest.trim(), shared)?;
    let role = match first {
        "&mut" => Role::Updated,
        "const" => Role::Immediate,
        "*const" | "*mut" => {
            let unknown = || Diagnostic::unknown("space", space, shared.spaces.keys());
            let size = (ty.bits * length.unwrap_or(1) as u32).div_ceil(8).next_power_of_two();
            let alignment = alignment.map_or(Ok(size), power_of_two)?;
            let space = shared.spaces.get(space).ok_or_else(unknown)?.clone();
            Role::Pointer(Pointer { space, mutable: first == "*mut", alignment })
        }
        _ => Role::Value,
    };
    let is_pointer = matches!(role, Role::Pointer(_));
    let is_integer = length.is_none() && !is_pointer && ty.llvm.starts_with('i') && ty.fields.is_empty() && ty.bits > 1;
    let is_float = length.is_none() && matches!(ty.register, Register::F32 | Register::F64);
    let misfit = if alignment.is_some() && !is_pointer {
        Some("only a pointer has an alignment")
    } else if distinct && role != Role::Value {
        Some("only a value in registers can be `distinct`")
    } else if allowed.is_some() && !is_integer {
        Some("only a single integer can have a range")
    } else if role == Role::Immediate && !is_integer && !is_float {
        Some("only a single integer, `f32` or `f64` can be `const`")
    } else {
        (ty.bits == 0 && !is_pointer).then_some("this type can only be pointed to")
    };
    if let Some(misfit) = misfit {
        return Err(Diagnostic::new(misfit));
    }
    let allowed = allowed.map(|text| allowed_values(text, &ty)).transpose()?;
    Ok(Operand { name, ty, length: length.unwrap_or(1), braced: length.is_some(), role, allowed, distinct })
}

fn split_clause<'t>(text: &'t str, keyword: &str) -> (&'t str, Option<&'t str>) {
    text.split_once(keyword).map_or((text.trim(), None), |(before, clause)| (before.trim(), Some(clause.trim())))
}

/// `u32` or `[u32; 4]`. An array whose length turned out empty is no array, so that one table can hold both.
fn elements(text: &str, shared: &Shared) -> Result<(Arc<Type>, Option<usize>), Diagnostic> {
    let array = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')?.split_once(';'));
    let (name, length) = array.map_or((text, ""), |(name, length)| (name.trim(), length.trim()));
    let ty = shared.types.get(name).ok_or_else(|| Diagnostic::unknown("type", name, shared.types.keys()))?;
    let within_limit = length.parse().ok().filter(|length| (1..=limits::OPERAND_LENGTH).contains(length));
    if within_limit.is_none() && !length.is_empty() {
        return Err(Diagnostic::new(format!("`{length}` is not a length from 1 to {}", limits::OPERAND_LENGTH)));
    }
    Ok((ty.clone(), within_limit))
}

fn power_of_two(text: &str) -> Result<u32, Diagnostic> {
    let alignment = text.parse().ok().filter(|alignment: &u32| alignment.is_power_of_two());
    alignment.ok_or_else(|| Diagnostic::new(format!("the alignment `{text}` is not a power of two")))
}

/// `0..=7`, `24..=256 step 8`, or `-1 | 1`.
fn allowed_values(text: &str, ty: &Type) -> Result<Allowed, Diagnostic> {
    let magnitude = 1_i128 << (ty.bits.min(62) - u32::from(ty.signed));
    let fitting = if ty.signed { -magnitude..magnitude } else { 0..magnitude };
    let number = |text: &str| {
        let number = text.trim().parse::<i64>().ok().filter(|&number| fitting.contains(&number.into()));
        let bad = || Diagnostic::new(format!("`{}` is not a value of `{}`", text.trim(), ty.name));
        number.ok_or_else(|| bad().help("write the values like `0..=7`, `24..=256 step 8` or `-1 | 1`"))
    };
    let Some((min, rest)) = text.split_once("..=") else {
        let mut values = text.split('|').map(number).collect::<Result<Vec<_>, _>>()?;
        values.sort_unstable();
        values.dedup();
        return Ok(Allowed::List(values));
    };
    let (max, step) = split_clause(rest, " step ");
    let (min, max, step) = (number(min)?, number(max)?, step.map_or(Ok(1), number)?);
    if min > max || step < 1 {
        return Err(Diagnostic::new(format!("`{text}` holds no value")));
    }
    Ok(Allowed::Range { min, max, step })
}
