//! The expressions in `{{ … }}`, `when` and `if`: minijinja's, over a table's axes.

use minijinja::value::ValueKind;
use minijinja::{Environment, ErrorKind, UndefinedBehavior, Value};

use super::grid::{Axis, Grid, Mask, Memo, Variant};
use crate::error::{Diagnostic, Result};
use crate::limits;
use crate::read::Shared;
use crate::tokens::{self, is_word};

/// Stands for the dot in `axis.attribute`. An axis is a plain string or number, which can have no attributes.
const DOT: &str = "__";

const TYPE_KEYS: [&str; 3] = ["bits", "llvm", "clang"];

/// The filters and constants that every expression can use.
pub fn environment(shared: &Shared) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_fuel(Some(limits::EXPRESSION_STEPS));
    let types = shared.types.iter().map(|(name, ty)| {
        let values = [ty.bits.into(), ty.llvm.clone().into(), Value::from(ty.clang.clone())];
        (name.clone(), Value::from_pairs(TYPE_KEYS.into_iter().zip(values)))
    });
    environment.add_global("types", Value::from_pairs(types));
    environment
}

/// An axis, or one attribute of it.
pub struct Variable<'a> {
    name: String,
    axis: &'a Axis,
    /// One for each value of the axis.
    values: Vec<Value>,
}

impl<'a> Variable<'a> {
    fn new(name: &str, grid: &'a Grid) -> Result<Self, Diagnostic> {
        let (axis, attribute) = name.split_once(DOT).map_or((name, None), |(axis, it)| (axis, Some(it)));
        let axis = grid.axis(axis)?;
        if let Some(attribute) = attribute.filter(|attribute| !axis.attributes.iter().any(|it| **it == **attribute)) {
            return Err(Diagnostic::unknown(&format!("attribute of `{}`:", axis.name), attribute, &axis.attributes));
        }
        let values = axis.values.iter().map(|it| match attribute {
            Some(wanted) => {
                it.attributes.iter().find(|(name, _)| **name == *wanted).map_or("".into(), |it| it.1.clone())
            }
            None => it.value.clone(),
        });
        Ok(Self { name: name.to_owned(), axis, values: values.collect() })
    }

    fn value(&self, variant: Variant) -> Value {
        self.values[self.axis.index(variant)].clone()
    }
}

pub enum Expression<'a> {
    /// Most are only a variable, and need no interpreter.
    Variable(Variable<'a>),
    Computed(minijinja::Expression<'a, 'static>, Vec<Variable<'a>>, Memo<Value>),
    /// It did not compile.
    Broken(Diagnostic),
}

impl<'a> Expression<'a> {
    pub fn new(source: &str, grid: &'a Grid, environment: &'a Environment<'static>) -> Result<Self, Diagnostic> {
        let mut rewritten = Rewritten::default();
        rewritten.add(source.trim(), grid, &[])?;
        let Rewritten { source, mut names } = rewritten;
        if names.first() == Some(&source) {
            return Variable::new(&source, grid).map(Self::Variable);
        }
        let compiled = environment.compile_expression_owned(source).map_err(|error| failure(&error))?;
        names.extend(compiled.undeclared_variables(false).into_iter().filter(|name| name != "types"));
        names.sort();
        names.dedup();
        let variables: Vec<_> = names.iter().map(|name| Variable::new(name, grid)).collect::<Result<_, _>>()?;
        let mask = variables.iter().fold(0, |mask, variable| mask | variable.axis.mask);
        Ok(Self::Computed(compiled, variables, Memo::new(mask)))
    }

    pub fn mask(&self) -> Mask {
        match self {
            Self::Variable(variable) => variable.axis.mask,
            Self::Computed(_, _, memo) => memo.mask,
            Self::Broken(_) => 0,
        }
    }

    pub fn evaluate(&self, variant: Variant) -> Result<Value, Diagnostic> {
        match self {
            Self::Variable(variable) => Ok(variable.value(variant)),
            Self::Broken(fault) => Err(fault.clone()),
            Self::Computed(compiled, variables, memo) => memo.get(variant, || {
                let context = Value::from_pairs(variables.iter().map(|it| (it.name.as_str(), it.value(variant))));
                let value = compiled.eval(context).map_err(|error| failure(&error))?;
                match value.len() {
                    _ if matches!(value.kind(), ValueKind::Seq | ValueKind::Map | ValueKind::Iterable) => {
                        Err(Diagnostic::new("this gives a list or a map, not a string, a number or a boolean"))
                    }
                    Some(length) if length > limits::EXPRESSION_BYTES => {
                        Err(Diagnostic::new(format!("this gives more than {} bytes", limits::EXPRESSION_BYTES)))
                    }
                    _ => Ok(if value.is_undefined() { "".into() } else { value }),
                }
            }),
        }
    }
}

fn failure(error: &minijinja::Error) -> Diagnostic {
    if error.kind() == ErrorKind::OutOfFuel {
        return Diagnostic::new(format!("this expression takes more than {} steps", limits::EXPRESSION_STEPS));
    }
    let detail = error.detail().map(|detail| format!(": {detail}")).unwrap_or_default();
    Diagnostic::new(format!("bad expression: {}{detail}", error.kind()))
}

/// An expression with each `axis.attribute` joined into one name, and each shorthand spelt out.
#[derive(Default)]
struct Rewritten {
    source: String,
    /// The axes and attributes in it. minijinja's own list misses some, such as the subject of a slice.
    names: Vec<String>,
}

impl Rewritten {
    /// `open` are the shorthands that `text` is a part of.
    fn add(&mut self, mut text: &str, grid: &Grid, open: &[&str]) -> Result<(), Diagnostic> {
        while let Some((token, rest)) = tokens::split_first(text) {
            if self.source.len() > limits::EXPRESSION_BYTES {
                return Err(Diagnostic::new(format!("this is longer than {} bytes", limits::EXPRESSION_BYTES)));
            }
            text = rest;
            let is_variable = token.starts_with(is_word) && !self.source.ends_with('.');
            if is_variable && grid.axes[1..].iter().any(|axis| *axis.name == *token) {
                let mut name = token.to_owned();
                if let Some(rest) = rest.strip_prefix('.') {
                    text = rest.trim_start_matches(is_word);
                    name.extend([DOT, &rest[..rest.len() - text.len()]]);
                }
                self.source += &name;
                self.names.push(name);
            } else if let Some((_, meaning)) = grid.shorthands.iter().find(|(name, _)| is_variable && **name == *token)
            {
                if open.contains(&token) || open.len() == limits::SHORTHAND_DEPTH {
                    return Err(Diagnostic::new(format!("`{token}` stands for itself, or is nested too deeply")));
                }
                self.source.push('(');
                self.add(meaning, grid, &[open, &[token]].concat())?;
                self.source.push(')');
            } else if self.source.ends_with("].") && self.source.contains("types[") && !TYPE_KEYS.contains(&token) {
                // It would be undefined, and so pass for an `if` without an `else`.
                return Err(Diagnostic::unknown("attribute of a type:", token, TYPE_KEYS));
            } else {
                self.source += token;
            }
        }
        Ok(())
    }
}
