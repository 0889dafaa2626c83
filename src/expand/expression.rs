//! The expressions in `{{ … }}`, `when`, `if` and `let`: minijinja's, over a table's axes.

use std::rc::Rc;

use minijinja::value::ValueKind;
use minijinja::{Environment, ErrorKind, UndefinedBehavior, Value};

use super::grid::{Axis, Mask, Memo};
use super::pattern::Pattern;
use super::scope::{Origin, Scope};
use super::tokens;
use crate::error::{Diagnostic, Result};
use crate::limits;
use crate::model::Variant;
use crate::names::is_word;
use crate::read::Shared;

/// Stands for the dot in `axis.attribute`. An axis is a plain string or number, which can have no attributes.
const DOT: &str = "__";

const TYPES: &str = "types";
const TYPE_KEYS: [&str; 3] = ["bits", "llvm", "clang"];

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
    /// An axis or one attribute of it, with its value for each of the axis's. Most are no more, and need no interpreter.
    Variable(&'a Axis, Vec<Value>),
    /// With each variable in it.
    Computed(minijinja::Expression<'a, 'static>, Vec<(String, Rc<Self>)>, Memo<Value>),
    /// A `let` that is a list of cases.
    Cases(Pattern<'a>),
    /// It did not compile.
    Broken(Diagnostic),
}

impl<'a> Expression<'a> {
    pub fn new(source: &str, scope: &Scope<'a>, origin: Origin) -> Result<Rc<Self>, Diagnostic> {
        if source.len() > limits::EXPRESSION_BYTES {
            return Err(Diagnostic::new(format!("this is longer than {} bytes", limits::EXPRESSION_BYTES)));
        }
        let tokens = tokens::split(source.trim());
        let (mut code, mut variables, mut next) = (String::new(), Vec::new(), 0);
        while let Some(&token) = tokens.get(next) {
            let start = next;
            next += 1;
            if code.ends_with("].") && code.contains("types[") && !TYPE_KEYS.contains(&token) {
                // It would be undefined, and so pass for an `if` without an `else`.
                return Err(Diagnostic::unknown("attribute of a type:", token, TYPE_KEYS));
            } else if !token.starts_with(is_word) || code.ends_with('.') {
                code += token;
            } else if let Some(axis) = scope.grid.axis(token) {
                let attribute = if let [".", attribute, ..] = tokens[next..] { Some(attribute) } else { None };
                next += 2 * usize::from(attribute.is_some());
                let values = scope.read(axis, attribute)?;
                for literal in tokens::compared(&tokens[..start], &tokens[next..]) {
                    scope.check_value(axis, attribute, literal, origin)?;
                }
                let name = attribute.map_or(token.to_owned(), |attribute| [token, DOT, attribute].concat());
                code += &name;
                variables.push((name, Rc::new(Self::Variable(axis, values))));
            } else {
                code += token;
                variables.extend(scope.shorthand(token)?.map(|meaning| (token.to_owned(), meaning)));
            }
        }
        if let Some((_, only)) = variables.first().filter(|(name, _)| *name == code) {
            return Ok(only.clone());
        }
        let compiled = scope.environment().compile_expression_owned(code).map_err(|error| failure(&error))?;
        let is_known = |name: &String| name == TYPES || variables.iter().any(|(known, _)| known == name);
        if let Some(unknown) = compiled.undeclared_variables(false).into_iter().filter(|name| !is_known(name)).min() {
            return Err(scope.unknown_axis(&unknown));
        }
        let mask = variables.iter().fold(0, |mask, (_, variable)| mask | variable.mask());
        Ok(Rc::new(Self::Computed(compiled, variables, Memo::new(mask))))
    }

    pub fn mask(&self) -> Mask {
        match self {
            Self::Variable(axis, _) => axis.mask,
            Self::Computed(_, _, memo) => memo.mask,
            Self::Cases(pattern) => pattern.mask(),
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
            Self::Cases(pattern) => pattern.value(variant),
            Self::Broken(fault) => Err(fault.clone()),
            Self::Computed(compiled, variables, memo) => memo.get(variant, || {
                // One that fails is an error only if the expression gets to it, as `a[0] if a` does not for an empty `a`.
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

fn failure(error: &minijinja::Error) -> Diagnostic {
    const PREFIX: &str = "bad expression: ";
    match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => {
            Diagnostic::new(format!("this expression takes more than {} steps", limits::EXPRESSION_STEPS))
        }
        // That of a `let` within it.
        (_, Some(detail)) if detail.starts_with(PREFIX) => Diagnostic::new(detail),
        (kind, Some(detail)) => Diagnostic::new(format!("{PREFIX}{kind}: {detail}")),
        (kind, None) => Diagnostic::new(format!("{PREFIX}{kind}")),
    }
}
