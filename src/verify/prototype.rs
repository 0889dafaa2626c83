//! Reads a prototype in Clang's encoding as C types.

use std::iter::Peekable;
use std::str::Chars;

/// The type of a builtin.
pub struct Prototype {
    /// The type of its result.
    pub result: String,
    /// What it always takes.
    pub parameters: Vec<Parameter>,
    /// Whether it takes more.
    pub is_variadic: bool,
}

/// One parameter of a builtin.
pub struct Parameter {
    /// Its type, which a name can follow.
    pub ty: String,
    /// Whether the argument must be a constant.
    pub is_constant: bool,
}

impl Prototype {
    /// Gives nothing if a code is unknown.
    pub fn parse(encoding: &str) -> Option<Self> {
        let mut codes = encoding.trim_end_matches('.').chars().peekable();
        let result = parameter(&mut codes)?.ty;
        let mut parameters = Vec::new();
        while codes.peek().is_some() {
            parameters.push(parameter(&mut codes)?);
        }
        Some(Self { result, parameters, is_variadic: encoding.ends_with('.') })
    }
}

fn parameter(codes: &mut Peekable<Chars>) -> Option<Parameter> {
    let is_constant = codes.next_if_eq(&'I').is_some();
    let mut ty = value(codes)?;
    while let Some(code) = codes.next_if(|&code| "CD*".contains(code)) {
        match (code, number(codes)) {
            ('C', _) => ty += " const",
            ('D', _) => ty += " volatile",
            (_, Some(space)) => ty += &format!(" __attribute__((address_space({space}))) *"),
            (_, None) => ty += " *",
        }
    }
    Some(Parameter { ty, is_constant })
}

fn value(codes: &mut Peekable<Chars>) -> Option<String> {
    Some(match codes.next()? {
        'U' => format!("unsigned {}", value(codes)?),
        'S' => format!("signed {}", value(codes)?),
        'L' => format!("long {}", value(codes)?).replace("long long long int", "__int128"),
        // int64_t and int32_t.
        'W' => format!("long long {}", value(codes)?),
        'Z' => value(codes)?,
        kind @ ('V' | 'E') => {
            let (length, element) = (number(codes)?, value(codes)?);
            match kind {
                'V' => format!("__typeof__({element} __attribute__((vector_size({length} * sizeof({element})))))"),
                _ => format!("__typeof__({element} __attribute__((ext_vector_type({length}))))"),
            }
        }
        'v' => "void".into(),
        'b' => "_Bool".into(),
        'c' => "char".into(),
        's' => "short".into(),
        'i' => "int".into(),
        'z' => "__SIZE_TYPE__".into(),
        'h' => "__fp16".into(),
        'x' => "_Float16".into(),
        'y' => "__bf16".into(),
        'f' => "float".into(),
        'd' => "double".into(),
        _ => return None,
    })
}

fn number(codes: &mut Peekable<Chars>) -> Option<u32> {
    std::iter::from_fn(|| codes.next_if(char::is_ascii_digit)).collect::<String>().parse().ok()
}
