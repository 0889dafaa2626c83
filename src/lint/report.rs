//! What a run found, as text, JSON or SARIF.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use itertools::Itertools as _;
use serde_json::{Value, json};

use super::replacement::Replacement;
use super::rules::{RULES, Severity};
use crate::source::Location;

#[derive(Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    /// How many `asm` statements were read.
    pub checked: usize,
    /// The statements whose text is put together elsewhere.
    pub skipped: Vec<Location>,
}

pub struct Finding {
    pub location: Location,
    pub rule: &'static str,
    pub level: Severity,
    pub message: String,
    pub fix: String,
    pub replacement: Option<Replacement>,
}

impl Report {
    pub fn append(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.checked += other.checked;
        self.skipped.extend(other.skipped);
    }

    pub fn text(&self, lists_skipped: bool) -> String {
        let findings = self.findings.iter().map(|finding| finding.text() + "\n\n");
        let listed = self.skipped.iter().filter(|_| lists_skipped);
        let skipped = listed.map(|location| format!("{location}: skipped: its text is put together elsewhere\n"));
        let errors = self.findings.iter().filter(|finding| finding.level == Severity::Error).count();
        let count = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let summary = format!(
            "{} and {} in {}; {} skipped\n",
            count(errors, "error"),
            count(self.findings.len() - errors, "warning"),
            count(self.checked, "statement"),
            self.skipped.len(),
        );
        findings.chain(skipped).chain([summary]).collect()
    }

    pub fn json(&self, lists_skipped: bool) -> Value {
        let findings = self.findings.iter().map(|Finding { location, rule, level, message, fix, replacement }| {
            let replacement = replacement.as_ref().map(|replacement| &replacement.call);
            json!({
                "file": location.file(), "line": location.line(), "column": column(location),
                "rule": rule, "level": level, "message": message, "fix": fix, "replacement": replacement,
            })
        });
        let mut report =
            json!({ "findings": findings.collect_vec(), "checked": self.checked, "skipped": self.skipped.len() });
        if lists_skipped {
            let place = |at: &Location| json!({ "file": at.file(), "line": at.line(), "column": column(at) });
            report["skipped_at"] = self.skipped.iter().map(place).collect();
        }
        report
    }

    pub fn sarif(&self) -> Value {
        let rules = RULES.iter().map(|rule| {
            let help = format!("Faulty:\n{}\nFixed:\n{}", rule.faulty, rule.fixed);
            json!({ "id": rule.name, "shortDescription": { "text": rule.reason }, "help": { "text": help } })
        });
        let results = self.findings.iter().map(|finding| {
            let Finding { location, .. } = finding;
            let text = [finding.message.clone(), finding.fix.clone()].into_iter().chain(finding.offer()).join("; ");
            let region = json!({ "startLine": location.line(), "startColumn": column(location) });
            json!({
                "ruleId": finding.rule, "level": finding.level, "message": { "text": text },
                "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri(location.file()) }, "region": region } }],
            })
        });
        let driver = json!({ "name": "nvgen", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect_vec() });
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{ "tool": { "driver": driver }, "columnKind": "unicodeCodePoints", "results": results.collect_vec() }],
        })
    }
}

impl Finding {
    fn offer(&self) -> Option<String> {
        let Replacement { call, is_rare } = self.replacement.as_ref()?;
        Some(format!("or call nvgen's `{call}`{}", if *is_rare { ", which needs --used-by or --rare" } else { "" }))
    }

    fn text(&self) -> String {
        // Drawing takes time by the length of the line, and a generated file may be a single one.
        const LONGEST_EXCERPT: usize = 4096;
        let (location @ Location { file, span }, message) = (&self.location, &self.message);
        let style = if self.level == Severity::Error { Level::ERROR } else { Level::WARNING };
        let group = Group::with_title(style.primary_title(message).id(self.rule));
        let (lines, start) = file.lines_around(span);
        let group = if lines.len() <= LONGEST_EXCERPT {
            let snippet = Snippet::source(lines).line_start(location.line()).path(location.file());
            group.element(snippet.annotation(AnnotationKind::Primary.span(span.start - start..span.end - start)))
        } else {
            group.element(Origin::path(location.file()).line(location.line()).char_column(column(location)))
        };
        let helps = [self.fix.clone()].into_iter().chain(self.offer()).map(|help| Level::HELP.message(help));
        Renderer::plain().render(&[group.elements(helps)])
    }
}

/// In characters, counted from 1.
fn column(Location { file, span }: &Location) -> usize {
    file.text[..span.start].rsplit('\n').next().unwrap_or_default().chars().count() + 1
}

/// A path as a URI reference. A relative one stays relative, as code scanning wants it.
fn uri(path: &str) -> String {
    let path = path.replace(std::path::MAIN_SEPARATOR, "/");
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte);
    let encode = |byte: u8| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") };
    let encoded: String = path.trim_start_matches("./").bytes().map(encode).collect();
    if encoded.starts_with('/') { format!("file://{encoded}") } else { encoded }
}

/// The rules as the Markdown of docs/lint.md.
pub fn rules_page() -> String {
    let marked = |mark: char, code: &str| code.lines().map(|line| format!("{mark}{line}\n")).join("");
    let mut sections = RULES.iter().map(|rule| {
        format!(
            "`{}`: {}\n\n```diff\n{}{}```\n",
            rule.name,
            rule.reason,
            marked('-', rule.faulty),
            marked('+', rule.fixed)
        )
    });
    sections.join("\n")
}
