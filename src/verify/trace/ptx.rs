//! Splits the PTX that compilers write into functions, statements and operands.

/// A function with a body.
#[derive(Debug)]
pub struct Function {
    /// Its symbol.
    pub name: String,
    /// The names of its parameters.
    pub parameters: Vec<String>,
    /// Its instructions, without declarations and labels.
    pub statements: Vec<Statement>,
}

/// One instruction in a function.
#[derive(Debug)]
pub struct Statement {
    /// With all its modifiers.
    pub opcode: String,
    /// What follows the opcode.
    pub text: String,
    /// The registers, constants and symbols in `text`, from left to right.
    pub atoms: Vec<Atom>,
}

/// A register, a constant or a symbol.
#[derive(Debug)]
pub struct Atom {
    /// As written, without `offset`.
    pub text: String,
    /// The 8 in `[%rd1+8]`.
    pub offset: i64,
    /// Whether it stands in square brackets.
    pub is_address: bool,
    /// The operand that it belongs to. The elements of a vector share one.
    pub operand: usize,
}

/// The functions that a module defines.
pub fn functions(module: &str) -> Vec<Function> {
    let module = without_comments(module);
    let mut functions = Vec::new();
    let (mut depth, mut head, mut body) = (0_usize, 0, 0);
    for (at, mark) in module.match_indices(['{', '}', ';']) {
        match (mark, depth) {
            ("{", 0) => (depth, body) = (1, at),
            ("{", _) => depth += 1,
            ("}", 1) => {
                functions.extend(function(&module[head..body], &module[body + 1..at]));
                (depth, head) = (0, at + 1);
            }
            ("}", 2..) => depth -= 1,
            (_, 0) => head = at + 1,
            _ => {}
        }
    }
    functions
}

fn function(head: &str, body: &str) -> Option<Function> {
    let (_, head) = head.split_once(".func").or_else(|| head.split_once(".entry"))?;
    let returned = head.trim_start().strip_prefix('(').and_then(|rest| rest.split_once(')'));
    let (name, list) = returned.map_or(head, |(_, rest)| rest).split_once('(')?;
    let declared = list.split(')').next()?.split(',');
    let parameters =
        declared.filter_map(|declaration| declaration.split('[').next()?.split_whitespace().last().map(String::from));
    let statements = body.split(';').filter_map(Statement::parse).collect();
    Some(Function { name: name.trim().into(), parameters: parameters.collect(), statements })
}

impl Statement {
    /// Reads the text before a `;`. A declaration gives nothing.
    pub fn parse(text: &str) -> Option<Self> {
        let words = text.split(|c: char| c.is_whitespace() || "{}".contains(c));
        let opcode =
            words.into_iter().find(|word| !word.is_empty() && !word.starts_with('@') && !word.ends_with(':'))?;
        let rest = &text[opcode.as_ptr().addr() - text.as_ptr().addr() + opcode.len()..];
        let text = rest.split_whitespace().collect::<Vec<_>>().join(" ");
        (!opcode.starts_with('.')).then(|| Self { opcode: opcode.into(), atoms: atoms(&text), text })
    }

    /// The atoms of one operand.
    pub fn operand(&self, index: usize) -> impl Iterator<Item = &Atom> {
        self.atoms.iter().filter(move |atom| atom.operand == index)
    }
}

/// The atoms of a list of operands.
pub fn atoms(operands: &str) -> Vec<Atom> {
    const MARKS: [char; 7] = ['{', '}', '[', ']', ',', '|', ';'];
    let mut atoms = Vec::new();
    let (mut operand, mut in_vector, mut is_address) = (0, false, false);
    for piece in without_comments(operands).split_inclusive(MARKS) {
        let text = piece.trim_end_matches(MARKS).trim();
        let displaced = text.split_once('+').and_then(|(base, offset)| Some((base.trim(), number(offset.trim())?)));
        let (text, offset) = displaced.unwrap_or((text, 0));
        if !text.is_empty() {
            atoms.push(Atom { text: text.into(), offset, is_address, operand });
        }
        match piece.chars().last() {
            Some(mark @ ('{' | '}')) => in_vector = mark == '{',
            Some(mark @ ('[' | ']')) => is_address = mark == '[',
            Some(',') if !in_vector && !is_address => operand += 1,
            _ => {}
        }
    }
    atoms
}

/// The value of an integer, or the bits of a float, in any of PTX's spellings.
pub fn number(text: &str) -> Option<i64> {
    let text = text.trim_end_matches('U');
    match ["0x", "0f", "0F", "0d", "0D"].iter().find_map(|prefix| text.strip_prefix(prefix)) {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(u64::cast_signed),
        None => text.parse::<i128>().ok().map(|value| value as i64),
    }
}

fn without_comments(mut text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    while let Some((before, rest)) = text.split_once('/') {
        code += before;
        text = match rest.as_bytes().first() {
            Some(b'/') => &rest[rest.find('\n').unwrap_or(rest.len())..],
            Some(b'*') => rest.split_once("*/").map_or("", |(_, after)| after),
            _ => rest,
        };
    }
    code + text
}
