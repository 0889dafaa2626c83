//! Comments that silence a rule for one statement: `nvgen: allow(input-written)`.

use super::tokens::Tokens;
use crate::ptx::Span;
use crate::source::SourceFile;

const MARKER: &str = "nvgen: allow(";

/// The rules that comments silence, each with the line that it is silenced on. The lines are in rising order.
pub struct Silenced<'s>(Vec<(Span, &'s str)>);

impl<'s> Silenced<'s> {
    /// A comment after code is for its own line, and any other for the next line with code.
    pub fn read(file: &SourceFile, tokens: &Tokens<'s>) -> Self {
        let mut silenced = Vec::new();
        for comment in &tokens.comments {
            let Some((rules, _)) = comment.text.split_once(MARKER).and_then(|(_, rest)| rest.split_once(')')) else {
                continue;
            };
            let line_at = |offset: usize| file.lines_around(&(offset..offset));
            let (line, start) = line_at(comment.start);
            let next = tokens.code.get(tokens.code.partition_point(|token| token.start < comment.start));
            let is_alone = line[..comment.start - start].trim().is_empty();
            let (line, start) = next.filter(|_| is_alone).map_or((line, start), |next| line_at(next.start));
            silenced.extend(rules.split(',').map(|rule| (start..start + line.len(), rule.trim())));
        }
        Self(silenced)
    }

    /// Whether `rule` is silenced on any line of the statement at `span`.
    pub fn has(&self, rule: &str, span: &Span) -> bool {
        let from_first_line = &self.0[self.0.partition_point(|(line, _)| line.end <= span.start)..];
        from_first_line.iter().take_while(|(line, _)| line.start < span.end).any(|(_, silenced)| *silenced == rule)
    }
}
