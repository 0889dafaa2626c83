//! Decides `#if` for each target, as far as CUDA's own macros allow. `None` is a value that cannot be known.

use super::tokens::{Kind, Token, bracketed, integer, starts_with};
use crate::model::{Reach, Selection};

/// The macros of a compilation for the GPU, of which the architecture or the PTX version may be known.
struct Macros(Selection);

impl Macros {
    /// The value of a macro, which is 0 for one that is not defined.
    fn value(&self, name: &str) -> Option<i64> {
        let from = |reach: Reach| {
            let architecture = self.0.architecture.as_ref()?;
            Some(if architecture.reach >= reach { i64::from(architecture.number) * 10 } else { 0 })
        };
        match name {
            "__CUDA_ARCH__" => from(Reach::Onward),
            "__CUDA_ARCH_FAMILY_SPECIFIC__" => from(Reach::Family),
            "__CUDA_ARCH_SPECIFIC__" => from(Reach::Alone),
            "__CUDACC_VER_MAJOR__" => self.cuda().map(|(major, _)| major),
            "__CUDACC_VER_MINOR__" => self.cuda().map(|(_, minor)| minor),
            "CUDA_VERSION" | "CUDART_VERSION" => self.cuda().map(|(major, minor)| major * 1000 + minor * 10),
            _ => {
                let number: i64 = name.strip_prefix("__CUDA_ARCH_FEAT_SM")?.strip_suffix("_ALL")?.parse().ok()?;
                Some((from(Reach::Alone)? / 10 == number).into())
            }
        }
    }

    fn is_defined(&self, name: &str) -> Option<bool> {
        match name {
            "__CUDA_ARCH__" | "__CUDACC__" | "__CUDACC_VER_MAJOR__" | "__CUDACC_VER_MINOR__" => Some(true),
            _ => self.value(name).map(|value| value != 0),
        }
    }

    /// The release of CUDA that brought the PTX version.
    fn cuda(&self) -> Option<(i64, i64)> {
        match i64::from(self.0.ptx?.0) {
            ..60 => None,
            ptx @ 60..63 => Some((9, ptx - 60)),
            ptx @ 63..70 => Some((10, ptx - 63)),
            // CUDA 12.6 brought no version of its own.
            ptx @ 86..90 => Some((12, ptx - 79)),
            ptx => Some((ptx / 10 + 4, ptx % 10)),
        }
    }
}

/// The `#if`s around the place that a reader has come to.
pub struct Conditions {
    /// First the macros of any target, then those of each.
    targets: Vec<Macros>,
    /// For each open `#if`, its state on each target.
    open: Vec<Vec<Branch>>,
}

#[derive(Clone, Copy)]
struct Branch {
    /// Whether the present branch is compiled.
    is_taken: Option<bool>,
    /// Whether an `#else` would be.
    is_else_taken: Option<bool>,
}

impl Conditions {
    pub fn new(targets: &[Selection]) -> Self {
        let targets: Vec<_> = [Selection::default()].iter().chain(targets).cloned().map(Macros).collect();
        let whole_file = vec![Branch { is_taken: Some(true), is_else_taken: None }; targets.len()];
        Self { targets, open: vec![whole_file] }
    }

    /// Takes in the directive that `tokens` start with.
    pub fn follow(&mut self, tokens: &[Token]) {
        let (line, later) = first_line(tokens);
        let [_, directive, condition @ ..] = line else { return };
        let is_defined = |macros: &Macros| macros.is_defined(condition.first()?.text);
        let is_include_guard = matches!((condition, first_line(later).0), ([tested], definition @ [_, _, _, ..])
            if starts_with(definition, &["#", "define", tested.text]));
        let holds = |macros: &Macros| match directive.text {
            "if" | "elif" => evaluate(condition, macros).map(|value| value != 0),
            "ifndef" if is_include_guard && self.open.len() == 1 => Some(true),
            "ifdef" | "elifdef" => is_defined(macros),
            "ifndef" | "elifndef" => not(is_defined(macros)),
            _ => Some(true),
        };
        let holds: Vec<_> = self.targets.iter().map(holds).collect();
        let reached: Vec<_> = match directive.text {
            "if" | "ifdef" | "ifndef" => self.innermost().iter().map(|outer| outer.is_taken).collect(),
            "elif" | "elifdef" | "elifndef" | "else" | "endif" if self.open.len() > 1 => {
                self.open.pop().into_iter().flatten().map(|previous| previous.is_else_taken).collect()
            }
            _ => return,
        };
        if directive.text != "endif" {
            let branch =
                |(reached, holds)| Branch { is_taken: and(reached, holds), is_else_taken: and(reached, not(holds)) };
            self.open.push(reached.into_iter().zip(holds).map(branch).collect());
        }
    }

    /// Whether no compilation for a GPU gets here, as under `#if 0`.
    pub fn is_never_met(&self) -> bool {
        self.innermost()[0].is_taken == Some(false)
    }

    /// For each target, whether it is sure to get here.
    pub fn are_met(&self) -> impl Iterator<Item = bool> {
        self.innermost()[1..].iter().map(|branch| branch.is_taken == Some(true))
    }

    fn innermost(&self) -> &[Branch] {
        self.open.last().expect("the entry for the whole file stays")
    }
}

fn first_line<'t, 's>(tokens: &'t [Token<'s>]) -> (&'t [Token<'s>], &'t [Token<'s>]) {
    tokens.split_at(tokens.iter().skip(1).position(|token| token.starts_line).map_or(tokens.len(), |index| index + 1))
}

fn not(value: Option<bool>) -> Option<bool> {
    value.map(|value| !value)
}

fn and(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(false) || b == Some(false) { Some(false) } else { a.and(b) }
}

fn evaluate(tokens: &[Token], macros: &Macros) -> Option<i64> {
    // This bounds the depth of the recursion.
    const MOST_TOKENS: usize = 1000;
    let mut expression = Expression { rest: tokens.get(..MOST_TOKENS).unwrap_or(tokens), macros };
    expression.binary(0).filter(|_| expression.rest.is_empty() && tokens.len() <= MOST_TOKENS)
}

/// What is left to read of a condition.
struct Expression<'t> {
    rest: &'t [Token<'t>],
    macros: &'t Macros,
}

impl Expression<'_> {
    /// Reads operators that bind at least as tightly as `lowest`. It stops at one that it does not know.
    fn binary(&mut self, lowest: u8) -> Option<i64> {
        const OPERATORS: [(&[&str], u8); 12] = [
            (&["|", "|"], 0),
            (&["&", "&"], 1),
            (&["=", "="], 2),
            (&["!", "="], 2),
            (&["<", "="], 3),
            (&[">", "="], 3),
            (&["<"], 3),
            (&[">"], 3),
            (&["+"], 4),
            (&["-"], 4),
            (&["*"], 5),
            (&["/"], 5),
        ];
        let mut left = self.unary();
        while let Some(&(operator, precedence)) =
            OPERATORS.iter().find(|(operator, precedence)| *precedence >= lowest && starts_with(self.rest, operator))
        {
            self.rest = &self.rest[operator.len()..];
            left = apply(&operator.concat(), left, self.binary(precedence + 1));
        }
        left
    }

    fn unary(&mut self) -> Option<i64> {
        if let Some((inside, _, rest)) = bracketed(self.rest) {
            self.rest = rest;
            return evaluate(inside, self.macros);
        }
        let first = self.rest.split_off_first()?;
        if first.text == "!" {
            return self.unary().map(|value| (value == 0).into());
        }
        let arguments = bracketed(self.rest).map(|(arguments, _, rest)| {
            self.rest = rest;
            arguments
        });
        match (first.text, arguments) {
            ("defined", Some([name])) => self.macros.is_defined(name.text).map(i64::from),
            ("defined", None) => self.macros.is_defined(self.rest.split_off_first()?.text).map(i64::from),
            ("__CUDA_ARCH_HAS_FEATURE__", Some([name])) => {
                self.macros.value(&format!("__CUDA_ARCH_FEAT_{}", name.text))
            }
            (name, None) if first.kind == Kind::Word => {
                integer(std::slice::from_ref(first)).or_else(|| self.macros.value(name))
            }
            _ => None,
        }
    }
}

fn apply(operator: &str, left: Option<i64>, right: Option<i64>) -> Option<i64> {
    let truth = |value: Option<i64>| value.map(|value| value != 0);
    match operator {
        "&&" => and(truth(left), truth(right)).map(i64::from),
        "||" => not(and(not(truth(left)), not(truth(right)))).map(i64::from),
        "==" => Some((left? == right?).into()),
        "!=" => Some((left? != right?).into()),
        "<=" => Some((left? <= right?).into()),
        ">=" => Some((left? >= right?).into()),
        "<" => Some((left? < right?).into()),
        ">" => Some((left? > right?).into()),
        "+" => left?.checked_add(right?),
        "-" => left?.checked_sub(right?),
        "*" => left?.checked_mul(right?),
        _ => left?.checked_div(right?),
    }
}
