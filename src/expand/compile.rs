//! Compiles a table's strings, conditions and expressions. Through `let`, each of these can contain the others.

use std::rc::Rc;

use super::condition::{Clause, Condition};
use super::expression::{Expression, TYPE_KEYS, TYPES, failure};
use super::grid::{Axis, Memo};
use super::pattern::{Case, List, Pattern, spelt, split_outside_holes};
use super::scope::{Owner, Scope};
use super::tokens;
use crate::error::{Diagnostic, Result};
use crate::limits;
use crate::model::Text;
use crate::names::is_word;
use crate::read::format::{self, Cases, Selector};
use crate::read::{Many, Or, Placed, Scalar};
use crate::source::Location;

/// Stands for the dot in `axis.attribute`. An axis is a plain string or number, which can have no attributes.
const DOT: &str = "__";

impl<'a> Pattern<'a> {
    pub fn new(scope: &Scope<'a>, written: &Cases) -> Self {
        Self::of_cases(scope, written, Owner::Table)
    }

    pub fn of_cases(scope: &Scope<'a>, written: &Cases, owner: Owner) -> Self {
        if let Some(hidden) = written.iter().skip_while(|case| matches!(case.value, Or::Table(_))).nth(1) {
            let never = Diagnostic::new("this case is never reached").at(&scope.locate(&hidden.span));
            scope.report(
                never.help("this key takes one string; before it, write cases like { vec = \"v4\", then = \"…\" }"),
            );
        }
        Self::of(Case::all(scope, written, false, owner))
    }

    /// Compiles `text`, which is all or a part of the string `within`.
    pub fn part(scope: &Scope<'a>, text: &str, within: &Placed<Text>) -> Self {
        Self::of(vec![Case::new(scope, text, scope.locate(&within.span), Owner::Table)])
    }
}

impl<'a> List<'a> {
    pub fn new(scope: &Scope<'a>, written: &Cases, owner: Owner) -> Self {
        Self(Case::all(scope, written, true, owner))
    }
}

impl<'a> Case<'a> {
    /// Compiles `text`, which is all or a part of the string at `location`.
    fn new(scope: &Scope<'a>, mut text: &str, location: Location, owner: Owner) -> Self {
        let mut holes = Vec::new();
        while let Some(open) = hole_start(text) {
            let Some((source, rest)) = text[open + 2..].split_once("}}") else {
                let unclosed = Diagnostic::new("this `{{` is never closed").help("for two braces write {{ '{' * 2 }}");
                holes.push((String::new(), scope.broken(unclosed.at(&location))));
                break;
            };
            holes.push((text[..open].to_owned(), scope.expression(source, &location, owner)));
            text = rest;
        }
        let clause = Clause::always(location.clone());
        Self { clause, holes, tail: text.to_owned(), plain: None, location, text_bytes: scope.text_bytes }
    }

    /// The cases of a key. In a list, a string may end in `if` and an expression.
    fn all(scope: &Scope<'a>, written: &Cases, is_list: bool, owner: Owner) -> Vec<Self> {
        let mut cases = Vec::new();
        for Placed { value, span } in written.iter() {
            let location = scope.locate(span);
            match value {
                Or::Plain(text) => {
                    let (text, condition) = if is_list { split_outside_holes(text, " if ") } else { (&**text, "") };
                    let mut case = Self::new(scope, text, location.clone(), owner);
                    if let Some(source) = condition.strip_prefix(" if ") {
                        case.clause = Clause::of_expression(scope, source, location, owner);
                    }
                    cases.push(case);
                }
                Or::Table(selector) => {
                    let (clause, then) = Clause::of_selector(scope, selector, location.clone(), owner, Some("then"));
                    if then.is_none_or(|then| then.len() != 1 && !is_list) {
                        scope.report(Diagnostic::new("this case needs one `then`").at(&location));
                    }
                    cases.extend(then.into_iter().flat_map(|then| then.iter()).map(|Placed { value, span }| {
                        let (text, plain) = match value {
                            Scalar::Text(text) => (text.to_string(), None),
                            other => (spelt(&other.to_value()), Some(other.to_value())),
                        };
                        Self { clause: clause.clone(), plain, ..Self::new(scope, &text, scope.locate(span), owner) }
                    }));
                }
            }
        }
        cases
    }
}

/// The offset of the first hole. In `{{{ name }}}` the outer braces are text.
fn hole_start(text: &str) -> Option<usize> {
    let open = text.find("{{")?;
    Some(text.len() - text[open..].trim_start_matches('{').len() - 2)
}

impl<'a> Condition<'a> {
    pub fn new(scope: &Scope<'a>, written: Option<&format::Condition>) -> Self {
        Self(written.map(|written| clauses(scope, written, None).into_iter().map(|(clause, _)| clause).collect()))
    }
}

/// The clauses of a condition, each with whether it has the key `extra`.
pub fn clauses<'a>(scope: &Scope<'a>, written: &format::Condition, extra: Option<&str>) -> Vec<(Clause<'a>, bool)> {
    let mut clauses = Vec::new();
    for item in written.iter() {
        let location = scope.locate(&item.span);
        match &item.value {
            Or::Plain(Scalar::Text(source)) => {
                clauses.push((Clause::of_expression(scope, source, location, Owner::Table), false))
            }
            Or::Plain(Scalar::Boolean(holds)) => clauses.extend(holds.then_some((Clause::always(location), false))),
            Or::Plain(Scalar::Integer(_)) => scope.report(Diagnostic::new("a number is no condition").at(&location)),
            Or::Table(selector) => {
                let (clause, found) = Clause::of_selector(scope, selector, location, Owner::Table, extra);
                clauses.push((clause, found.is_some()));
            }
        }
    }
    clauses
}

impl<'a> Clause<'a> {
    fn always(location: Location) -> Self {
        Self { axes: Vec::new(), expression: None, is_for_release: true, location }
    }

    fn of_expression(scope: &Scope<'a>, source: &str, location: Location, owner: Owner) -> Self {
        Self { expression: Some(scope.expression(source, &location, owner)), ..Self::always(location) }
    }

    /// Also returns what the selector has under `extra`. An axis hides a key of the same name.
    fn of_selector<'s>(
        scope: &Scope<'a>,
        selector: &'s Selector,
        location: Location,
        owner: Owner,
        extra: Option<&str>,
    ) -> (Self, Option<&'s Many<Scalar>>) {
        let (mut clause, mut found) = (Self::always(location), None);
        for (key, items) in selector {
            let key_location = scope.locate(&key.span);
            match (scope.grid.axis(key), &*key.value, &items[..]) {
                (Some(axis), ..) => clause.axes.push((axis, listed(scope, axis, items, owner))),
                (None, "when", [only]) if let Some(source) = only.text() => {
                    clause.expression = Some(scope.expression(source, &scope.locate(&only.span), owner));
                }
                (None, "when", _) => scope.report(Diagnostic::new("`when` takes one expression").at(&key_location)),
                (None, "releases", [only]) => match scope.shared().catalog.llvm.is_in(&only.to_value().to_string()) {
                    Ok(is_in) => clause.is_for_release = is_in,
                    Err(fault) => scope.report(fault.at(&scope.locate(&only.span))),
                },
                (None, "releases", _) => scope.report(Diagnostic::new("`releases` takes one range").at(&key_location)),
                (None, name, _) if Some(name) == extra => found = Some(items),
                (None, name, _) => clause.expression = Some(scope.broken(scope.unknown_axis(name).at(&key_location))),
            }
        }
        (clause, found)
    }
}

fn listed(scope: &Scope, axis: &Axis, items: &Many<Scalar>, owner: Owner) -> Vec<bool> {
    let wanted: Vec<_> = items.iter().map(|item| item.to_value().to_string()).collect();
    for (item, value) in items.iter().zip(&wanted).filter(|(_, value)| *value != "*") {
        scope
            .check_value(axis, None, value, owner)
            .unwrap_or_else(|fault| scope.report(fault.at(&scope.locate(&item.span))));
    }
    let values = scope.read(axis, None).unwrap_or_default();
    values
        .iter()
        .map(ToString::to_string)
        .map(|value| wanted.iter().any(|wanted| wanted == "*" || *wanted == value))
        .collect()
}

impl<'a> Scope<'a> {
    fn expression(&self, source: &str, location: &Location, owner: Owner) -> Rc<Expression<'a>> {
        Expression::new(source, self, owner).unwrap_or_else(|fault| self.broken(fault.at(location)))
    }

    fn broken(&self, fault: Diagnostic) -> Rc<Expression<'a>> {
        self.report(fault.clone());
        Rc::new(Expression::Broken(fault))
    }

    /// The expression that a name of `let` stands for. The table's `let` hides the file's.
    fn shorthand(&self, name: &str) -> Result<Option<Rc<Expression<'a>>>, Diagnostic> {
        let all = [(self.shorthands, Owner::Table), (&self.definitions.tables.shorthands, Owner::File)];
        let mut all = all.into_iter().flat_map(|(names, owner)| names.iter().map(move |entry| (entry, owner)));
        let Some(((key, cases), owner)) = all.find(|((key, _), _)| *key.value == *name) else { return Ok(None) };
        let depth = self.compiled.borrow().values().filter(|compiled| compiled.is_none()).count();
        match self.compiled.borrow().get(name) {
            Some(Some(known)) => return Ok(Some(known.clone())),
            None if depth < limits::SHORTHAND_DEPTH => {}
            _ => return Err(Diagnostic::new(format!("`{name}` stands for itself, or is nested too deeply"))),
        }
        self.compiled.borrow_mut().insert(key.value.clone(), None);
        let meaning = match &cases[..] {
            [only] if let Or::Plain(source) = &only.value => self.expression(source, &self.locate(&only.span), owner),
            _ => {
                let pattern = Pattern::of_cases(self, cases, owner);
                Rc::new(Expression::Cases(pattern.mask(), Box::new(move |variant| pattern.value(variant))))
            }
        };
        self.compiled.borrow_mut().insert(key.value.clone(), Some(meaning.clone()));
        Ok(Some(meaning))
    }
}

impl<'a> Expression<'a> {
    fn new(source: &str, scope: &Scope<'a>, owner: Owner) -> Result<Rc<Self>, Diagnostic> {
        if source.len() > limits::EXPRESSION_BYTES {
            return Err(Diagnostic::new(format!("this is longer than {} bytes", limits::EXPRESSION_BYTES)));
        }
        let tokens = tokens::split(source.trim());
        let (mut code, mut variables, mut next) = (String::new(), Vec::new(), 0);
        while let Some(&token) = tokens.get(next) {
            let start = next;
            next += 1;
            if code.ends_with("].") && code.contains("types[") && !TYPE_KEYS.contains(&token) {
                // The attribute would be undefined, and so pass for an `if` without an `else`.
                return Err(Diagnostic::unknown("attribute of a type:", token, TYPE_KEYS));
            } else if !token.starts_with(is_word) || code.ends_with('.') {
                code += token;
            } else if let Some(axis) = scope.grid.axis(token) {
                let attribute = if let [".", attribute, ..] = tokens[next..] { Some(attribute) } else { None };
                next += 2 * usize::from(attribute.is_some());
                let values = scope.read(axis, attribute)?;
                for literal in tokens::compared(&tokens[..start], &tokens[next..]) {
                    scope.check_value(axis, attribute, literal, owner)?;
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
}
