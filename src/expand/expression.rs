//! The expressions in `{{ … }}`, `when`, `if` and `let`: minijinja's, over a table's axes.

use std::rc::Rc;

use minijinja::value::ValueKind;
use minijinja::{Environment, ErrorKind, UndefinedBehavior, Value};

use super::grid::{Axis, Mask, Memo};
use crate::error::{Diagnostic, Result};
use crate::limits;
use crate::model::Variant;
use crate::read::Shared;

pub const TYPES: &str = "types";
pub const TYPE_KEYS: [&str; 3] = ["bits", "llvm", "clang"];

/// The filters and constants that every expression can use.
pub fn environment(shared: &Shared) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_debug(false);
    environment.set_fuel(Some(limits::EXPRESSION_STEPS));
    let types = shared.types.iter().map(|(name, ty)| {
        let values = [ty.bits.into(), ty.llvm.clone().into(), Value::from(ty.clang.clone())];
        (name.clone(), Value::from_pairs(TYPE_KEYS.into_iter().zip(values)))
    });
    environment.add_global(TYPES, Value::from_pairs(types));
    environment
}

pub enum Expression<'a> {
    /// An axis or one attribute of it, with a result for each value of the axis. Most expressions are only this, and
    /// need no interpreter.
    Variable(&'a Axis, Vec<Value>),
    /// Any other expression, with the variables in it.
    Computed(minijinja::Expression<'a, 'static>, Vec<(String, Rc<Self>)>, Memo<Value>),
    /// A `let` that is a list of cases.
    Cases(Mask, Box<dyn Fn(Variant) -> Result<Value, Diagnostic> + 'a>),
    /// An expression that did not compile.
    Broken(Diagnostic),
}

impl<'a> Expression<'a> {
    pub fn mask(&self) -> Mask {
        match self {
            Self::Variable(axis, _) => axis.mask,
            Self::Computed(_, _, memo) => memo.mask,
            Self::Cases(mask, _) => *mask,
            Self::Broken(_) => 0,
        }
    }

    /// A string, a number or a boolean.
    pub fn evaluate(&self, variant: Variant) -> Result<Value, Diagnostic> {
        let value = self.value(variant)?;
        match value.kind() {
            ValueKind::Undefined => Ok("".into()),
            ValueKind::Seq | ValueKind::Map | ValueKind::Iterable => {
                Err(Diagnostic::new("this gives a list or a map, not a string, a number or a boolean"))
            }
            _ => Ok(value),
        }
    }

    /// A `let` may be any value.
    fn value(&self, variant: Variant) -> Result<Value, Diagnostic> {
        match self {
            Self::Variable(axis, values) => Ok(values[axis.index(variant)].clone()),
            Self::Cases(_, value) => value(variant),
            Self::Broken(fault) => Err(fault.clone()),
            Self::Computed(compiled, variables, memo) => memo.get(variant, || {
                // A variable that fails is an error only if the expression reads it, as `a[0] if a` does not for an empty `a`.
                let values = variables.iter().map(|(name, variable)| {
                    let failed =
                        |fault: Diagnostic| minijinja::Error::new(ErrorKind::InvalidOperation, fault.message).into();
                    (name.as_str(), variable.value(variant).unwrap_or_else(failed))
                });
                let value = compiled.eval(Value::from_pairs(values)).map_err(|error| failure(&error))?;
                if value.as_str().is_some_and(|text| text.len() > limits::EXPRESSION_BYTES) {
                    return Err(Diagnostic::new(format!("this gives more than {} bytes", limits::EXPRESSION_BYTES)));
                }
                Ok(value)
            }),
        }
    }
}

pub fn failure(error: &minijinja::Error) -> Diagnostic {
    const PREFIX: &str = "bad expression: ";
    match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => {
            Diagnostic::new(format!("this expression takes more than {} steps", limits::EXPRESSION_STEPS))
        }
        // The failure of a `let` within the expression.
        (_, Some(detail)) if detail.starts_with(PREFIX) => Diagnostic::new(detail),
        (kind, Some(detail)) => Diagnostic::new(format!("{PREFIX}{kind}: {detail}")),
        (kind, None) => Diagnostic::new(format!("{PREFIX}{kind}")),
    }
}
