//! One file a rule. `nvgen lint --rules` prints their reasons and examples for docs/lint.md.

mod duplicate_output;
mod guarded_output;
mod input_written;
mod invalid_opcode;
mod invalid_operand;
mod invalid_syntax;
mod missing_early_clobber;
mod missing_on_target;
mod narrow_address;
mod output_read_first;
mod output_unwritten;
mod rule;
mod split_carry;
mod undeclared_effect;
mod unscoped_name;

pub use self::rule::{Problem, Rule, Severity};

pub const RULES: &[Rule] = &[
    invalid_syntax::RULE,
    invalid_opcode::RULE,
    invalid_operand::RULE,
    missing_on_target::RULE,
    input_written::RULE,
    output_read_first::RULE,
    output_unwritten::RULE,
    duplicate_output::RULE,
    guarded_output::RULE,
    missing_early_clobber::RULE,
    undeclared_effect::RULE,
    split_carry::RULE,
    narrow_address::RULE,
    unscoped_name::RULE,
];
