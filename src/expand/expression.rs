//! The expressions in `{{ … }}`, `when` and `if`: minijinja's, over a table's axes.

use minijinja::{Environment, UndefinedBehavior, Value, context};

use super::grid::{Axis, Grid, Mask, Memo, Variant};
use crate::error::{Diagnostic, Result};
use crate::limits;
use crate::model::Text;
use crate::read::Shared;

/// Stands for the dot in `axis.attribute`. An axis is a plain string or number, which can have no attributes.
const DOT: &str = "__";

/// The filters and constants that every expression can use.
pub fn environment(shared: &Shared) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_fuel(Some(limits::EXPRESSION_STEPS));
    let types = shared.types.iter().map(|(name, ty)| {
        (name.clone(), context! { bits => ty.bits, llvm => ty.llvm.clone(), clang => ty.clang.clone() })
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
}

impl<'a> Expression<'a> {
    pub fn new(source: &str, grid: &'a Grid, environment: &'a Environment<'static>) -> Result<Self, Diagnostic> {
        let mut rewritten = Rewritten::default();
        rewritten.add(source.trim(), grid, &grid.shorthands)?;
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
        }
    }

    pub fn evaluate(&self, variant: Variant) -> Result<Value, Diagnostic> {
        match self {
            Self::Variable(variable) => Ok(variable.value(variant)),
            Self::Computed(compiled, variables, memo) => memo.get(variant, || {
                let context = Value::from_pairs(variables.iter().map(|it| (it.name.as_str(), it.value(variant))));
                let value = compiled.eval(context).map_err(|error| failure(&error))?;
                match value.len() {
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
    let detail = error.detail().map(|detail| format!(": {detail}")).unwrap_or_default();
    Diagnostic::new(format!("bad expression: {}{detail}", error.kind()))
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// An expression with each `axis.attribute` joined into one name, and each shorthand spelt out.
#[derive(Default)]
struct Rewritten {
    source: String,
    /// The axes and attributes in it. minijinja's own list misses some, such as the subject of a slice.
    names: Vec<String>,
}

impl Rewritten {
    /// A shorthand sees only the earlier ones, so none can refer to itself.
    fn add(&mut self, mut text: &str, grid: &Grid, shorthands: &[(Text, Text)]) -> Result<(), Diagnostic> {
        let word_length = |text: &str| text.len() - text.trim_start_matches(is_word).len();
        while let Some(first) = text.chars().next() {
            if self.source.len() > limits::EXPRESSION_BYTES {
                return Err(Diagnostic::new(format!("this is longer than {} bytes", limits::EXPRESSION_BYTES)));
            }
            let length = if matches!(first, '\'' | '"') { literal_length(text) } else { word_length(text) };
            let (token, rest) = text.split_at(length.max(first.len_utf8()));
            text = rest;
            let is_variable = is_word(first) && !self.source.ends_with('.');
            if is_variable && grid.axes[1..].iter().any(|axis| *axis.name == *token) {
                let mut name = token.to_owned();
                if let Some(rest) = rest.strip_prefix('.') {
                    let attribute;
                    (attribute, text) = rest.split_at(word_length(rest));
                    name.extend([DOT, attribute]);
                }
                self.source += &name;
                self.names.push(name);
            } else if let Some(index) = shorthands.iter().position(|(name, _)| is_variable && **name == *token) {
                self.source.push('(');
                self.add(&shorthands[index].1, grid, &shorthands[..index])?;
                self.source.push(')');
            } else {
                self.source += token;
            }
        }
        Ok(())
    }
}

/// The length of the string literal with which `text` starts.
fn literal_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 1;
    while at < bytes.len() && bytes[at] != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}
