//! Matches the operands of a statement with those of one variant.

use super::index::{Isa, Spelt};
use super::refusal::{Fault, Refusal};
use crate::model::{FactKind, Grouping, Operand, Role, Shape};
use crate::names::PREDICATE;
use crate::ptx::{self, OperandKind};

const SINK: &str = "_";
/// The suffixes that pick an element of a vector register.
const ELEMENTS: [&str; 8] = [".x", ".y", ".z", ".w", ".r", ".g", ".b", ".a"];

/// The declaration of a name that a statement uses.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Declared<'a> {
    /// A register with a type like `b32`, and its number of elements.
    Register(&'a str, usize),
    /// A constant whose value is not known.
    Constant,
}

impl<'a> Declared<'a> {
    /// `None` unless it declares registers.
    pub fn of(declaration: &ptx::Declaration<'a>) -> Option<Self> {
        let length = declaration.modifiers.iter().find_map(|word| word.text.strip_prefix('v')?.parse().ok());
        let ty = declaration.modifiers.last().filter(|_| declaration.space.text == "reg")?;
        Some(Self::Register(ty.text, length.unwrap_or(1)))
    }
}

/// A register or constant in a statement, and what the instruction does with it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Binding<'a> {
    /// The operand as the statement has it.
    pub written: &'a ptx::Operand<'a>,
    /// The name of the instruction's operand. It is empty where a wrapper has a register of its own.
    pub name: &'a str,
    /// Which element of that operand it is.
    pub element: usize,
    /// The name of the element's type; for an address, of what lies there.
    pub ty: &'a str,
    /// For an address, the space that it lies in, like `shared` or `generic`.
    pub window: Option<&'a str>,
    /// The width of the register, if its declaration is known.
    pub bits: Option<u32>,
    /// Whether the instruction reads it.
    pub is_read: bool,
    /// Whether the instruction writes it.
    pub is_written: bool,
}

pub struct Matcher<'a, 'd> {
    isa: &'a Isa,
    pub variant: Spelt<'a>,
    declared: &'d dyn Fn(&str) -> Option<Declared<'d>>,
    /// The square brackets that the operand being matched is in.
    address: Option<&'a ptx::Operand<'a>>,
    pub bindings: Vec<Binding<'a>>,
    /// The special registers that stand where the variant takes any register.
    pub special_registers: Vec<Spelt<'a>>,
    /// How many operands are just the constant, sink or special register that the variant asks for.
    pub fixed_operands: usize,
    /// How many single values have braces where the variant has none, or the reverse.
    pub other_braces: usize,
}

impl<'a, 'd> Matcher<'a, 'd> {
    pub fn new(isa: &'a Isa, variant: Spelt<'a>, declared: &'d dyn Fn(&str) -> Option<Declared<'d>>) -> Self {
        Self {
            isa,
            variant,
            declared,
            address: None,
            bindings: Vec::new(),
            special_registers: Vec::new(),
            fixed_operands: 0,
            other_braces: 0,
        }
    }

    /// There are as many `operands` as the variant has shapes.
    pub fn all(&mut self, operands: &'a [ptx::Operand<'a>]) -> Result<(), Refusal> {
        let mut pairs = self.variant.line.shapes.iter().zip(operands).enumerate();
        pairs.try_for_each(|(place, (shape, written))| {
            self.address = matches!(written.kind, OperandKind::Address(..)).then_some(written);
            self.shape(shape, written, place == 0)
        })
    }

    /// `is_destination` is for a temporary register, about which the signature says nothing.
    fn shape(&mut self, shape: &'a Shape, written: &'a ptx::Operand<'a>, is_destination: bool) -> Result<(), Refusal> {
        let wrong =
            |fault| Refusal::new(fault, &written.span, format!("expected `{}`", self.variant.line.spelt(shape)));
        match (shape, &written.kind) {
            (Shape::Operand { index, selector }, _) => return self.operand(*index, selector, written),
            (Shape::Temporary(ty), _) => {
                let (is_read, is_written) = (!is_destination, is_destination);
                return self.bind(
                    Binding { written, name: "", element: 0, ty, window: None, bits: None, is_read, is_written },
                    false,
                );
            }
            // The coordinate in `[texture, {x}]`.
            (
                Shape::Group { grouping: Grouping::Vector, parts, .. },
                OperandKind::Name(..) | OperandKind::Integer(_),
            ) if parts.len() == 1 && self.address.is_some() && self.has_optional_braces() => {
                return self.shape(&parts[0], written, false);
            }
            // An element of an array, as in `tile[4]`, is an address too.
            (Shape::Group { grouping: Grouping::Address, parts, suffix }, OperandKind::Offset(both))
                if parts.len() == 1 && suffix.is_empty() && self.declaration(&both[0]).is_none() =>
            {
                return self.shape(&parts[0], written, false);
            }
            (Shape::Group { grouping, parts, suffix }, _) => {
                if Grouping::of(written) != Some((*grouping, suffix)) || parts.len() != written.parts().len() {
                    return Err(wrong(Fault::Shape));
                }
                let is_destination = is_destination && *grouping != Grouping::Address;
                return parts
                    .iter()
                    .zip(written.parts())
                    .try_for_each(|(part, written)| self.shape(part, written, is_destination));
            }
            (Shape::Fixed(text), OperandKind::Name(name, suffix)) if text.strip_prefix(name) == Some(suffix) => {}
            (Shape::Fixed(_), _) => return Err(wrong(Fault::Shape)),
            (Shape::Constant(wanted), OperandKind::Integer(value)) if wanted == value => {}
            (Shape::Constant(wanted), OperandKind::Float { bits, .. }) if *wanted == bits.cast_signed() => {}
            (Shape::Constant(_), _) if self.may_be_any_constant(written) => return Ok(()),
            (&Shape::Constant(wanted), _) => return Err(Refusal { constant: Some(wanted), ..wrong(Fault::Immediate) }),
        }
        self.fixed_operands += 1;
        Ok(())
    }

    fn operand(&mut self, index: usize, selector: &[Shape], written: &'a ptx::Operand<'a>) -> Result<(), Refusal> {
        let (operand, name) = (self.variant.line.operand(index), &*self.variant.line.operand(index).name);
        let window = Some(self.variant.fact(index, FactKind::Window)).filter(|window| !window.is_empty());
        let length = if window.is_some() { 1 } else { self.variant.fact(index, FactKind::Length).parse().unwrap_or(1) };
        let is_output = index < self.variant.line.signatures[0].outputs.len();
        let (is_read, is_written) = (!is_output, is_output || operand.role == Role::Updated);
        let binding = Binding {
            written,
            name,
            element: 0,
            ty: self.variant.fact(index, FactKind::Type),
            window,
            bits: None,
            is_read,
            is_written,
        };

        let needs_no_braces = match length {
            1 => self.has_optional_braces(),
            // `%tid` is a vector of four.
            4 if written.name().is_some_and(|name| self.isa.special_register(&format!("{name}.x")).is_some()) => {
                is_read
            }
            _ => matches!(self.declaration(written), Some(Declared::Register(_, found)) if found == length),
        };
        let is_braced = length > 1 || (operand.braced && operand.length == 1 && window.is_none());
        self.other_braces += usize::from(length == 1 && is_braced != matches!(written.kind, OperandKind::Vector(_)));
        match &written.kind {
            OperandKind::Vector(elements) if elements.len() == length => {
                elements.iter().enumerate().try_for_each(|(element, written)| {
                    // ptxas overlooks a predicate or a number in some vectors.
                    let is_overlooked = matches!(self.declaration(written), Some(Declared::Register(PREDICATE, _)))
                        || is_read && matches!(written.kind, OperandKind::Integer(_) | OperandKind::Float { .. });
                    let outcome = self.bind(Binding { written, element, ..binding.clone() }, false);
                    outcome.map_err(
                        |refusal| if is_overlooked { Refusal { fault: Fault::Lax, ..refusal } } else { refusal },
                    )
                })
            }
            _ if is_braced && !needs_no_braces => {
                let plural = if length == 1 { "" } else { "s" };
                Err(Refusal::new(
                    Fault::Shape,
                    &written.span,
                    format!("`{name}` needs {length} register{plural} in braces"),
                ))
            }
            _ => {
                self.check_selector(selector, written)?;
                if operand.role == Role::Immediate {
                    self.check_immediate(operand, written)?;
                }
                self.bind(binding, !selector.is_empty())
            }
        }
    }

    /// Checks one register or constant.
    fn bind(&mut self, binding: Binding<'a>, has_selector: bool) -> Result<(), Refusal> {
        let Binding { written, name, ty, is_written, window, .. } = binding;
        let subject = if name.is_empty() { "this operand".into() } else { format!("`{name}`") };
        let refuse = |fault, problem: &str| Err(Refusal::new(fault, &written.span, format!("{subject} {problem}")));
        let takes_predicate = ty == PREDICATE && window.is_none();
        match (&written.kind, self.declaration(written)) {
            (OperandKind::Name(SINK, ""), _) if is_written => {}
            (OperandKind::Name(SINK, _), _) => return refuse(Fault::Shape, "is read, so it cannot be `_`"),
            (OperandKind::Name(register, suffix), declaration) => {
                let special =
                    self.isa.special_register(&[*register, suffix].concat()).filter(|_| declaration.is_none());
                match declaration {
                    _ if !has_selector && !suffix.is_empty() && !ELEMENTS.contains(suffix) => {
                        return refuse(Fault::Shape, &format!("cannot have `{suffix}`"));
                    }
                    _ if is_written && (special.is_some() || declaration == Some(Declared::Constant)) => {
                        return refuse(Fault::Shape, "is written, so it must be an ordinary register");
                    }
                    Some(Declared::Register(found, _)) if (found == PREDICATE) != takes_predicate => {
                        return refuse(
                            Fault::Type,
                            if takes_predicate { "must be a predicate" } else { "cannot be a predicate" },
                        );
                    }
                    _ => self.special_registers.extend(special),
                }
            }
            (OperandKind::Not(inner), _) if takes_predicate && !is_written => {
                return self.bind(Binding { written: inner, ..binding }, false);
            }
            (OperandKind::Not(inner) | OperandKind::Negated(inner), _)
                if !is_written && self.declaration(inner) == Some(Declared::Constant) => {}
            (OperandKind::Offset(both), _) if both.iter().all(|part| self.is_register(part)) => {
                return refuse(Fault::Shape, "may have only a constant as its offset");
            }
            (OperandKind::Vector(_) | OperandKind::Pair(_) | OperandKind::Not(_) | OperandKind::Negated(_), _) => {
                return refuse(Fault::Shape, "must be one plain value");
            }
            (OperandKind::Address(..), _) => return refuse(Fault::Shape, "takes no square brackets"),
            _ if is_written => return refuse(Fault::Shape, "is written, so it must be a register"),
            _ => {}
        }
        // An address may have an offset.
        let base = if window.is_some() { written.parts().first().unwrap_or(written) } else { written };
        let register = if let Some(Declared::Register(found, _)) = self.declaration(base) { Some(found) } else { None };
        if let Some((fault, problem)) = self.isa.misfit(&self.variant, &binding, register, self.address) {
            return refuse(fault, &problem);
        }
        self.bindings.push(Binding { bits: register.and_then(|found| self.isa.bits(found)), ..binding });
        Ok(())
    }

    fn check_immediate(&mut self, operand: &Operand, written: &ptx::Operand) -> Result<(), Refusal> {
        let problem = match (&written.kind, &operand.allowed) {
            (&OperandKind::Integer(value), Some(allowed)) if !allowed.contains(value) => {
                format!("must be in {allowed}")
            }
            (OperandKind::Integer(_) | OperandKind::Float { .. }, _) => {
                self.fixed_operands += 1;
                return Ok(());
            }
            // A float reaches ptxas in a register, which it folds.
            _ if !operand.is_literal() || self.may_be_any_constant(written) => return Ok(()),
            _ => "must be a constant".into(),
        };
        Err(Refusal::new(Fault::Immediate, &written.span, format!("`{}` {problem}", operand.name)))
    }

    /// Matches a suffix like `.b3210`. Each immediate in it is one digit, except that the last takes all that are left.
    fn check_selector(&self, selector: &[Shape], written: &ptx::Operand) -> Result<(), Refusal> {
        let suffix = if let OperandKind::Name(_, suffix) = written.kind { suffix } else { "" };
        let rest = selector.iter().enumerate().try_fold(suffix, |rest, (place, part)| match part {
            Shape::Operand { index, .. } => {
                let (digits, rest) = rest.split_at_checked(if place + 1 == selector.len() { rest.len() } else { 1 })?;
                let (value, allowed) = (digits.parse().ok()?, &self.variant.line.operand(*index).allowed);
                allowed.as_ref().is_none_or(|allowed| allowed.contains(value)).then_some(rest)
            }
            Shape::Fixed(letters) => rest.strip_prefix(&**letters),
            _ => None,
        });
        match selector.is_empty() || rest == Some("") {
            true => Ok(()),
            false => {
                let fault = if suffix.is_empty() { Fault::Lax } else { Fault::Shape };
                Err(Refusal::new(fault, &written.span, "this is not a selector that the operand can have"))
            }
        }
    }

    fn has_optional_braces(&self) -> bool {
        self.variant.is_among(&self.isa.words.optional_braces)
    }

    fn declaration(&self, written: &ptx::Operand) -> Option<Declared<'d>> {
        (self.declared)(written.name()?)
    }

    fn is_register(&self, written: &ptx::Operand) -> bool {
        matches!(self.declaration(written), Some(Declared::Register(..)))
    }

    fn may_be_any_constant(&self, written: &ptx::Operand) -> bool {
        if let OperandKind::Not(inner) | OperandKind::Negated(inner) = &written.kind {
            return self.declaration(inner) == Some(Declared::Constant);
        }
        matches!(
            written.kind,
            OperandKind::Name(..) | OperandKind::Expression(_) | OperandKind::List(_) | OperandKind::Offset(_)
        ) && !self.is_register(written)
    }
}
