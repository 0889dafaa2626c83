//! Finds the tags of a template. minijinja has no stable interface to its own reading of them.

use std::ops::Range;

use crate::tokens;

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// How many brackets are open around it.
    pub depth: usize,
}

impl Token<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(tokens::is_word)
    }

    pub fn opens(&self) -> bool {
        matches!(self.text, "(" | "[" | "{")
    }

    pub fn closes(&self) -> bool {
        matches!(self.text, ")" | "]" | "}")
    }

    /// What stands between the quotes of a string.
    pub fn literal(&self) -> Option<&str> {
        self.text.strip_prefix(['\'', '"'])?.strip_suffix(['\'', '"'])
    }

    pub fn unquoted(&self) -> &str {
        self.literal().unwrap_or(self.text)
    }
}

/// Whether `word` shows that a template reckons with an undefined value.
pub fn expects_undefined(word: &str) -> bool {
    matches!(word, "default" | "defined" | "undefined")
}

/// A `{% statement %}` or an `{{ expression }}`.
pub struct Tag<'a> {
    pub span: Range<usize>,
    /// The first word of a statement. Empty for an expression.
    pub keyword: &'a str,
    /// The rest of its code.
    pub tokens: Vec<Token<'a>>,
    /// Where its code ends, and the closing delimiter starts.
    pub code_end: usize,
    /// The index of the tag that opens the block which this one continues or ends; else its own.
    opener: usize,
    /// The index of the tag that ends the block which this one opens; else its own.
    closer: usize,
}

impl<'a> Tag<'a> {
    /// The target of a `set`, and the value if it is in the tag.
    pub fn assignment(&self) -> Option<(&[Token<'a>], Option<&[Token<'a>]>)> {
        (self.keyword == "set").then(|| match self.tokens.iter().position(|it| matches!(it.text, "=" | "|")) {
            Some(end) => (&self.tokens[..end], (self.tokens[end].text == "=").then(|| &self.tokens[end + 1..])),
            None => (&self.tokens[..], None),
        })
    }

    /// Its words, but for the keys that follow a dot.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        names(&self.tokens)
    }

    /// The variables to which it may give a value.
    pub fn bound_names(&self) -> impl Iterator<Item = &'a str> {
        names(match self.keyword {
            "for" => self.tokens.split(|it| it.text == "in").next().unwrap_or_default(),
            "macro" | "call" | "with" | "import" | "from" => &self.tokens,
            _ => self.assignment().map_or(&[], |(target, _)| target),
        })
    }

    fn opens_block(&self) -> bool {
        matches!(self.keyword, "for" | "if" | "with" | "filter" | "macro" | "call" | "block" | "autoescape")
            || matches!(self.assignment(), Some((_, None)))
    }
}

fn names<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    let is_key = |index: usize| index > 0 && tokens[index - 1].text == ".";
    tokens.iter().enumerate().filter(move |(index, it)| it.is_word() && !is_key(*index)).map(|(_, it)| it.text)
}

/// The index of the tag around an offset in the template.
pub fn index_at(tags: &[Tag], offset: usize) -> Option<usize> {
    tags.iter().position(|tag| tag.span.contains(&offset))
}

/// All tags of the statement to which the one at `index` belongs: from `if` to `endif` for an `elif`.
pub fn statement<'t, 'a>(tags: &'t [Tag<'a>], index: usize) -> &'t [Tag<'a>] {
    let opener = tags[index].opener;
    &tags[opener..=tags[opener].closer.max(index)]
}

pub fn find(text: &str) -> Vec<Tag<'_>> {
    let (mut tags, mut open_blocks, mut at) = (Vec::<Tag>::new(), Vec::new(), 0);
    while let Some(brace) = text[at..].find('{') {
        let (start, index) = (at + brace, tags.len());
        let mut tag = match text.as_bytes().get(start + 1) {
            Some(b'{') => read(text, start, "}}", index),
            Some(b'%') => read(text, start, "%}", index),
            Some(b'#') => {
                at = text[start + 2..].find("#}").map_or(text.len(), |end| start + end + 4);
                continue;
            }
            _ => {
                at = start + 1;
                continue;
            }
        };
        at = tag.span.end;
        if tag.keyword == "raw" {
            at += raw_length(&text[at..]);
        } else if tag.opens_block() {
            open_blocks.push(index);
        } else if matches!(tag.keyword, "elif" | "else") {
            tag.opener = open_blocks.last().copied().unwrap_or(index);
        } else if let Some(opener) = open_blocks.pop_if(|_| tag.keyword.starts_with("end") && tag.keyword != "endraw") {
            (tag.opener, tags[opener].closer) = (opener, index);
        }
        tags.push(tag);
    }
    tags
}

fn read<'a>(text: &'a str, start: usize, delimiter: &str, index: usize) -> Tag<'a> {
    let (mut rest, mut tokens, mut depth) = (after_sign(&text[start + 2..]), Vec::new(), 0_usize);
    while depth > 0 || !after_sign(rest).starts_with(delimiter) {
        let Some((first, after)) = tokens::split_first(rest) else { break };
        let mut token = Token { text: first, start: text.len() - rest.len(), depth };
        token.depth = depth.saturating_sub(token.closes().into());
        (rest, depth) = (after, token.depth + usize::from(token.opens()));
        if !first.trim_ascii().is_empty() {
            tokens.push(token);
        }
    }
    let keyword = if delimiter == "%}" && !tokens.is_empty() { tokens.remove(0).text } else { "" };
    let end = text.len() - after_sign(rest).len().saturating_sub(delimiter.len());
    Tag { span: start..end, keyword, tokens, code_end: text.len() - rest.len(), opener: index, closer: index }
}

/// Skips the sign that controls whitespace at a delimiter.
fn after_sign(text: &str) -> &str {
    text.strip_prefix(['-', '+']).unwrap_or(text)
}

/// How much of `text` comes before `{% endraw %}`.
fn raw_length(text: &str) -> usize {
    let is_end = |start: &usize| {
        let after_word = after_sign(&text[start + 2..]).trim_ascii_start().strip_prefix("endraw");
        after_word.is_some_and(|rest| after_sign(rest.trim_ascii_start()).starts_with("%}"))
    };
    text.match_indices("{%").map(|(start, _)| start).find(is_end).unwrap_or(text.len())
}
