//! Follows the values of one of the driver's kernels through its PTX.

use std::collections::{BTreeSet, HashMap};

/// What is known of one operand of the traced instruction.
#[derive(Debug, Default)]
pub struct Traced {
    /// The arguments that it is made of.
    pub arguments: BTreeSet<usize>,
    /// The results that are made of it.
    pub results: BTreeSet<usize>,
}

#[derive(Debug, Default)]
pub struct Trace {
    /// Its registers, in the order of the text.
    pub registers: Vec<Traced>,
    /// Its numbers.
    pub numbers: Vec<i64>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !"%_-".contains(letter)).filter(|word| !word.is_empty())
}

/// The index of the value at `[array+offset]`.
fn index_in(array: &str, statement: &str) -> Option<usize> {
    let offset = statement.split_once(&format!("[{array}"))?.1.split_once(']')?.0;
    Some(offset.strip_prefix('+').map_or(0, |offset| offset.parse::<usize>().unwrap() / 16))
}

/// The last statement with this opcode, among those that neither load an argument nor store a result.
pub fn trace(kernel: &str, opcode: &str) -> Option<Trace> {
    let code: String = kernel.lines().flat_map(|line| [line.split("//").next().unwrap(), " "]).collect();
    // An instruction may list operands in a comment after it, to keep them in their registers.
    let code = code.replace("; /*", " ").replace("*/", ";");
    let statements: Vec<_> =
        code.split(';').map(|statement| statement.trim_start_matches(['{', '}', ' ', '\t'])).collect();
    let is_traced = |statement: &&str| {
        statement.split_whitespace().any(|word| word == opcode)
            && index_in("in", statement).or(index_in("out", statement)).is_none()
    };
    let position = statements.iter().rposition(is_traced)?;
    let declared = statements.iter().filter_map(|statement| statement.split_once(".reg ")?.1.split_once(' '));
    let declared: BTreeSet<_> = declared.flat_map(|(_, names)| words(names)).collect();
    let is_register = |word: &&str| {
        word.parse::<i64>().is_err()
            && (declared.contains(word) || declared.contains(word.trim_end_matches(char::is_numeric)))
    };

    // Before the instruction a register holds arguments, and after it operands.
    let mut holds: HashMap<&str, BTreeSet<usize>> = HashMap::new();
    let mut trace = Trace::default();
    for (index, statement) in statements.iter().enumerate().filter(|(_, statement)| !statement.contains(".reg ")) {
        if index == position {
            let operands = statement.split_once(opcode).unwrap();
            let operands = || words(operands.0).chain(words(operands.1));
            let number = |word: &str| match word.strip_prefix("0x") {
                Some(digits) => i64::from_str_radix(digits.trim_end_matches('U'), 16).ok(),
                None => word.parse().ok(),
            };
            trace.numbers = operands().filter_map(number).collect();
            let traced =
                |register| Traced { arguments: holds.get(register).cloned().unwrap_or_default(), ..Traced::default() };
            trace.registers = operands().filter(is_register).map(traced).collect();
            holds =
                operands().filter(is_register).zip(0..).map(|(register, place)| (register, [place].into())).collect();
            continue;
        }
        let end = if statement.split(',').next().unwrap().contains('{') { '}' } else { ',' };
        let (written, read) = statement.split_once(end).unwrap_or_default();
        let mut sources: BTreeSet<_> = words(read).filter_map(|word| holds.get(word)).flatten().copied().collect();
        sources.extend(index_in("in", statement).filter(|_| index < position));
        match index_in("out", statement) {
            Some(result) => sources.into_iter().for_each(|place| _ = trace.registers[place].results.insert(result)),
            None => holds.extend(words(written).filter(is_register).map(|register| (register, sources.clone()))),
        }
    }
    // llc may name a register of its own for a part that nothing uses.
    trace.registers.retain(|traced| !traced.arguments.is_empty() || !traced.results.is_empty());
    Some(trace)
}
