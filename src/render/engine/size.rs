//! Refuses a template that would overflow the stack of minijinja's compiler, which recurses along each chain of
//! operators or of `elif`.

use std::sync::Arc;

use super::tags::Tag;
use crate::error::{Diagnostic, Error, Result};
use crate::limits;
use crate::source::SourceFile;

pub fn check(file: &Arc<SourceFile>, tags: &[Tag]) -> Result<()> {
    let mut errors = Error::default();
    for tag in tags {
        if let Some(token) = first_past_limit(tag) {
            let long = Diagnostic::new(format!("this tag has more than {} tokens", limits::TAG_TOKENS));
            errors.push(long.help("move parts of it to `set` tags").at(&file.locate(tag.tokens[token].span())));
        }
    }
    if let Some(tag) = tags.iter().filter(|tag| tag.keyword == "elif").nth(limits::TEMPLATE_BRANCHES) {
        let long = Diagnostic::new(format!("this template has more than {} `elif` tags", limits::TEMPLATE_BRANCHES));
        errors.push(long.help("look the cases up in a map").at(&file.locate(tag.span.clone())));
    }
    errors.or(())
}

/// The items of a list or a map do not nest in one another, so only the longest counts.
fn first_past_limit(tag: &Tag) -> Option<usize> {
    struct Bracket {
        has_items: bool,
        at_start: usize,
        longest: usize,
    }
    let (mut open, mut count) = (Vec::new(), 0);
    tag.tokens.iter().position(|token| {
        count += 1;
        if token.opens() {
            open.push(Bracket { has_items: token.text != "(", at_start: count, longest: count });
        } else if let Some(bracket) = open.pop_if(|_| token.closes()) {
            count = count.max(bracket.longest);
        } else if let Some(bracket) = open.last_mut().filter(|it| it.has_items && token.text == ",") {
            (bracket.longest, count) = (count.max(bracket.longest), bracket.at_start);
        }
        count > limits::TAG_TOKENS
    })
}
