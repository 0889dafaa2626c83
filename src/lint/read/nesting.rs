//! Whether code in C or Rust is under a condition that the compiler decides, and the linter cannot.

use super::tokens::Token;

#[derive(Default)]
pub struct Nesting {
    /// For each open brace, whether its block is under such a condition.
    blocks: Vec<bool>,
    /// Whether the present statement has had a test of the target.
    is_after_test: bool,
    /// A statement within parentheses is the argument of a macro like `NV_IF_TARGET`, which may drop it.
    parentheses: usize,
    /// How many braces are open around the code that a conditional `return` may have made unreachable.
    after_return: Option<usize>,
}

impl Nesting {
    /// Takes in the first of `tokens`. `is_test` says that it starts a test of the target.
    pub fn follow(&mut self, tokens: &[Token], is_test: bool) {
        let is_before_else = || tokens.get(1).is_some_and(|next| next.text == "else");
        match tokens[0].text {
            "(" => self.parentheses += 1,
            ")" => self.parentheses = self.parentheses.saturating_sub(1),
            "{" => {
                self.blocks.push(self.is_conditional());
                self.is_after_test = false;
            }
            "}" => {
                self.is_after_test = self.blocks.pop() == Some(true) && is_before_else();
                self.after_return.take_if(|depth| *depth > self.blocks.len());
            }
            ";" if self.parentheses == 0 => self.is_after_test &= is_before_else(),
            _ => self.is_after_test |= is_test,
        }
    }

    /// Takes in a `return`. If that depends on the target, so does the rest of the block around its condition.
    pub fn follow_return(&mut self, is_under_directive: bool) {
        if self.parentheses == 0 && (is_under_directive || self.is_conditional()) {
            self.after_return.get_or_insert(self.blocks.partition_point(|is_conditional| !is_conditional));
        }
    }

    pub fn is_conditional(&self) -> bool {
        self.after_return.is_some() || self.is_after_test || self.parentheses > 0 || self.blocks.last() == Some(&true)
    }
}
