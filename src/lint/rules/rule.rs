//! What a rule is, and what it reports.

use serde::Serialize;

use crate::lint::body::Body;
use crate::ptx::Span;

pub struct Rule {
    pub name: &'static str,
    /// Why the fault matters.
    pub reason: &'static str,
    /// A statement in CUDA that breaks the rule.
    pub faulty: &'static str,
    /// The same statement, mended.
    pub fixed: &'static str,
    pub check: fn(&Body) -> Vec<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// ptxas refuses the statement.
    Error,
    /// The statement can give wrong code, or only the manual forbids it.
    Warning,
}

pub struct Problem {
    pub level: Severity,
    /// The faulty word in the PTX.
    pub span: Span,
    pub message: String,
    pub fix: String,
}

impl Problem {
    pub fn error(span: &Span, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { level: Severity::Error, span: span.clone(), message: message.into(), fix: fix.into() }
    }

    pub fn warning(span: &Span, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { level: Severity::Warning, ..Self::error(span, message, fix) }
    }
}
