//! The tokens of C, Rust and Python, as far as finding `asm` needs them.

use logos::{Lexer, Logos};

use crate::ptx::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name, a keyword or a number.
    Word,
    /// A string literal with its prefix and quotes. It may lack its end.
    String,
    Comment,
    Newline,
    /// Any other character, or a character literal.
    Other,
}

#[derive(Logos)]
#[logos(skip r"[ \t\r\x0c]+|\\[ \t\r]*\n")]
pub enum C {
    #[regex(r"[A-Za-z_$][A-Za-z0-9_$]*|[0-9]('?[A-Za-z0-9_.])*", |_| Kind::Word)]
    #[regex(r#""([^"\\\n]|\\\r?\n|\\[^\n])*"?"#, |_| Kind::String)]
    #[regex(r#"(u8|[uUL])?R"[A-Za-z0-9_*+=#!~|-]*\("#, raw_c_string)]
    #[regex(r"'([^'\\\n]|\\[^\n])'", |_| Kind::Other)]
    #[regex(r"//([^\n]|\\\r?\n)*", |_| Kind::Comment, allow_greedy = true)]
    #[token("/*", |lexer| read_until(lexer, "*/", Kind::Comment))]
    #[token("\n", |_| Kind::Newline)]
    Token(Kind),
}

#[derive(Logos)]
#[logos(skip r"[ \t\r]+")]
pub enum Rust {
    #[regex(r"[A-Za-z0-9_]+", |_| Kind::Word)]
    #[regex(r#""([^"\\]|\\(.|\n))*"?"#, |_| Kind::String)]
    #[regex(r#"[bc]?r#*""#, raw_rust_string)]
    #[regex(r"'([^'\\\n]|\\[^\n])'", |_| Kind::Other)]
    #[regex(r"//[^\n]*", |_| Kind::Comment, allow_greedy = true)]
    #[token("/*", nested_comment)]
    #[token("\n", |_| Kind::Newline)]
    Token(Kind),
}

#[derive(Logos)]
#[logos(skip r"[ \t\r\x0c]+|\\\r?\n")]
#[logos(subpattern prefix = r"[rRfFbBuU]?[rRfFbB]?")]
pub enum Python {
    #[regex(r"[A-Za-z0-9_]+", |_| Kind::Word)]
    #[regex(r#"(?&prefix)"([^"\\\n]|\\\r?\n|\\[^\n])*"?"#, |_| Kind::String)]
    #[regex(r"(?&prefix)'([^'\\\n]|\\\r?\n|\\[^\n])*'?", |_| Kind::String)]
    #[regex(r#"(?&prefix)"""("?"?([^"\\]|\\(.|\n)))*(""")?"#, |_| Kind::String)]
    #[regex(r"(?&prefix)'''('?'?([^'\\]|\\(.|\n)))*(''')?", |_| Kind::String)]
    #[regex(r"#[^\n]*", |_| Kind::Comment, allow_greedy = true)]
    #[token("\n", |_| Kind::Newline)]
    Token(Kind),
}

/// Extends the token to just after `end`, or to the end of the file.
fn read_until<'s, T: Logos<'s, Source = str>>(lexer: &mut Lexer<'s, T>, end: &str, kind: Kind) -> Kind {
    let rest = lexer.remainder();
    lexer.bump(rest.find(end).map_or(rest.len(), |at| at + end.len()));
    kind
}

fn raw_c_string(lexer: &mut Lexer<C>) -> Kind {
    let delimiter = lexer.slice().rsplit('"').next().unwrap_or_default().trim_end_matches('(');
    read_until(lexer, &format!("){delimiter}\""), Kind::String)
}

fn raw_rust_string(lexer: &mut Lexer<Rust>) -> Kind {
    let hashes = lexer.slice().trim_matches(|c| c != '#');
    read_until(lexer, &format!("\"{hashes}"), Kind::String)
}

fn nested_comment(lexer: &mut Lexer<Rust>) -> Kind {
    let (rest, mut depth, mut length) = (lexer.remainder().as_bytes(), 1, 0);
    while depth > 0 && length < rest.len() {
        (depth, length) = match rest[length..] {
            [b'/', b'*', ..] => (depth + 1, length + 2),
            [b'*', b'/', ..] => (depth - 1, length + 2),
            _ => (depth, length + 1),
        };
    }
    lexer.bump(length);
    Kind::Comment
}

#[derive(Clone, Debug)]
pub struct Token<'s> {
    pub kind: Kind,
    pub text: &'s str,
    pub start: usize,
    /// Whether it is the first of its line, where lines that end in a backslash count as one.
    pub starts_line: bool,
    /// For an opening bracket, how many tokens later it is closed. It is 0 for any other token.
    reach: usize,
}

impl Token<'_> {
    pub fn span(&self) -> Span {
        self.start..self.start + self.text.len()
    }
}

/// The tokens of a file.
#[derive(Default)]
pub struct Tokens<'s> {
    pub code: Vec<Token<'s>>,
    pub comments: Vec<Token<'s>>,
}

impl<'s> Tokens<'s> {
    pub fn read<T: Logos<'s, Source = str, Extras = ()>>(source: &'s str, kind_of: fn(T) -> Kind) -> Self {
        let (mut tokens, mut starts_line) = (Self::default(), true);
        // Each kind of bracket has its own stack, because the branches of an `#if` need not be balanced.
        let mut open: [Vec<usize>; 3] = Default::default();
        for (token, span) in Lexer::<T>::new(source).spanned() {
            let kind = token.map_or(Kind::Other, kind_of);
            let span = source.floor_char_boundary(span.start)..source.ceil_char_boundary(span.end);
            let token = Token { kind, start: span.start, text: &source[span], starts_line, reach: 0 };
            match kind {
                Kind::Newline => starts_line = true,
                Kind::Comment => tokens.comments.push(token),
                _ => {
                    let index = tokens.code.len();
                    let bracket = |brackets: &[u8]| brackets.iter().position(|&b| token.text.as_bytes() == [b]);
                    if let Some(stack) = bracket(b"([{") {
                        open[stack].push(index);
                    } else if let Some(opening) = bracket(b")]}").and_then(|stack| open[stack].pop()) {
                        tokens.code[opening].reach = index - opening;
                    }
                    tokens.code.push(token);
                    starts_line = false;
                }
            }
        }
        tokens
    }
}

/// The tokens inside the brackets that `tokens` starts with, the closing bracket, and the tokens after it.
pub fn bracketed<'t, 's>(tokens: &'t [Token<'s>]) -> Option<(&'t [Token<'s>], &'t Token<'s>, &'t [Token<'s>])> {
    let reach = tokens.first()?.reach;
    Some((tokens.get(1..reach)?, tokens.get(reach)?, &tokens[reach + 1..]))
}

/// The parts between the separators that are outside all brackets. A last part that is empty is left out.
pub fn split<'t, 's>(tokens: &'t [Token<'s>], separator: &str) -> Vec<&'t [Token<'s>]> {
    let (mut parts, mut start, mut index) = (Vec::new(), 0, 0);
    while let Some(token) = tokens.get(index) {
        if token.text == separator {
            parts.push(&tokens[start..index]);
            start = index + 1;
        }
        index += token.reach + 1;
    }
    parts.extend(tokens.get(start..).filter(|last| !last.is_empty()));
    parts
}

/// Whether the tokens start with these texts.
pub fn starts_with(tokens: &[Token], texts: &[&str]) -> bool {
    tokens.len() >= texts.len() && tokens.iter().zip(texts).all(|(token, text)| token.text == *text)
}

/// The value of tokens that are one integer literal, perhaps with a minus sign.
pub fn integer(tokens: &[Token]) -> Option<i64> {
    match tokens {
        [minus, number] if minus.text == "-" => integer(std::slice::from_ref(number)).map(|value| -value),
        [number] => match number.text.trim_end_matches(['u', 'U', 'l', 'L']) {
            digits if digits.starts_with("0x") => i64::from_str_radix(&digits[2..], 16).ok(),
            // C takes this for octal, and Rust for decimal.
            digits if digits.len() > 1 && digits.starts_with('0') => None,
            digits => digits.parse().ok(),
        },
        _ => None,
    }
}
