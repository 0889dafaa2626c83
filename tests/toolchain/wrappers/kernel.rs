//! Writes kernels that call a wrapper, in C or Rust. It spells names and types as the docs promise them.

use itertools::Itertools as _;
use nvgen::model::{Effect, Instruction, Operand, Role};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Rust,
}

impl Language {
    pub fn pick<T>(self, c: T, rust: T) -> T {
        if self == Self::C { c } else { rust }
    }

    pub fn prelude(self) -> &'static str {
        self.pick(include_str!("prelude.h"), include_str!("prelude.rs"))
    }

    /// The prelude with only these families' headers. Including all of them takes longer than most tests' kernels.
    pub fn prelude_for<'a>(self, families: impl IntoIterator<Item = &'a str>) -> String {
        let mut includes = families.into_iter().unique().map(|family| format!("#include <nvptx/{family}.h>"));
        self.prelude().replace("#include <nvptx.h>", &includes.join("\n"))
    }
}

/// Where the address operands of a call come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Addresses {
    /// From memory, so that they can be traced, and the compiler knows nothing of them.
    Loaded,
    /// As in a real kernel: global ones are parameters, and shared ones point into a shared array.
    Real,
}

/// A kernel has a pointer parameter for each run-time input, then one for each output, then `marks`, `data` and `flags`.
pub struct Kernel<'a> {
    pub language: Language,
    pub instruction: &'a Instruction,
    pub addresses: Addresses,
}

/// The inputs that have a parameter.
pub fn run_time(instruction: &Instruction) -> impl Iterator<Item = &Operand> {
    instruction.signature.inputs.iter().map(|operand| &**operand).filter(|operand| operand.role != Role::Immediate)
}

/// The value that calls give an immediate. Neighbours get different ones, so that a swap shows.
pub fn constant(instruction: &Instruction, immediate: &Operand) -> i64 {
    let index = instruction.signature.immediates().position(|operand| operand.name == immediate.name).unwrap();
    let (least, greatest) = immediate.allowed.as_ref().map_or((2, 4), |allowed| allowed.bounds());
    if index % 2 == 0 { greatest } else { least }
}

/// The space into which a real kernel's operand would point.
pub fn window(operand: &Operand) -> Option<&str> {
    operand.pointer().map(|pointer| &*pointer.space.window)
}

pub fn c_type(operand: &Operand) -> String {
    let Operand { ty, length, .. } = operand;
    match operand.pointer() {
        Some(pointer) => format!("{}{} *", if pointer.mutable { "" } else { "const " }, ty.c),
        None if *length == 1 => ty.c.to_string(),
        None => format!("nvptx_{}{}x{length}", ty.name, if ty.fields.is_empty() { "" } else { "_" }),
    }
}

fn rust_type(operand: &Operand) -> String {
    let Operand { ty, length, .. } = operand;
    match operand.pointer() {
        Some(pointer) => format!("*{} {}", if pointer.mutable { "mut" } else { "const" }, ty.rust),
        None if *length == 1 => ty.rust.to_string(),
        None => format!("[{}; {length}]", ty.rust),
    }
}

impl Kernel<'_> {
    fn type_of(&self, operand: &Operand) -> String {
        self.language.pick(c_type(operand), rust_type(operand))
    }

    fn declare(&self, name: &str, ty: &str, value: &str) -> String {
        self.language.pick(format!("{ty} {name} = {value};"), format!("let mut {name}: {ty} = {value};"))
    }

    /// The whole kernel, which loads the arguments and then runs `body`.
    pub fn with_body(&self, prefix: &str, body: &str) -> String {
        let language = self.language;
        let int = language.pick("uint32_t", "u32");
        let inputs =
            run_time(self.instruction).enumerate().map(|(i, operand)| (format!("in{i}"), self.type_of(operand)));
        let outputs = self.instruction.signature.outputs.iter().enumerate();
        let outputs = outputs.map(|(i, operand)| (format!("out{i}"), self.type_of(operand)));
        let extras = ["marks", "data", "flags"].map(|name| (name.to_owned(), int.to_owned()));
        let parameter = |(name, ty)| language.pick(format!("{ty} *{name}"), format!("{name}: *mut {ty}"));
        let parameters = inputs.chain(outputs).chain(extras).map(parameter).collect::<Vec<_>>().join(", ");

        let load = |(i, input): (usize, &Operand)| {
            let ty = self.type_of(input);
            let value = match window(input).filter(|_| self.addresses == Addresses::Real) {
                Some("global") => language.pick(format!("({ty})in{i}"), format!("in{i} as _")),
                Some("shared") => language.pick(format!("({ty})SHARED(in{i})"), format!("shared(in{i} as _) as _")),
                _ => format!("*in{i}"),
            };
            self.declare(&format!("a{i}"), &ty, &value)
        };
        let loads: String = run_time(self.instruction).enumerate().map(load).collect();
        let head = language.pick("KERNEL void", "#[unsafe(no_mangle)] pub unsafe extern \"ptx-kernel\" fn");
        format!("{head} {prefix}_{}({parameters}) {{ {loads} {body} }}\n", self.instruction.name)
    }

    /// A statement that calls the wrapper, and keeps what it returns in `result`.
    pub fn call(&self, result: &str) -> String {
        let (instruction, language) = (self.instruction, self.language);
        let (mut arguments, mut generics, mut next) = (Vec::new(), Vec::new(), 0..);
        for input in &instruction.signature.inputs {
            match input.role {
                Role::Immediate => {
                    language.pick(&mut arguments, &mut generics).push(constant(instruction, input).to_string())
                }
                Role::Updated => arguments.push(format!("{}a{}", language.pick("&", "&mut "), next.next().unwrap())),
                _ => arguments.push(format!("a{}", next.next().unwrap())),
            }
        }
        let (arguments, generics) = (arguments.join(", "), generics.join(", "));
        match language {
            Language::Rust => {
                format!("let {result} = {}::<{generics}>({arguments});", instruction.rust_path().unwrap())
            }
            Language::C if instruction.signature.outputs.is_empty() => {
                format!("{}({arguments});", instruction.c_name().unwrap())
            }
            Language::C => format!("AUTO {result} = {}({arguments}); (void){result};", instruction.c_name().unwrap()),
        }
    }

    /// Statements that store `result` in the element `at` of each output's parameter, and each updated input in its own.
    pub fn store(&self, result: &str, at: usize) -> String {
        let element = |name: String| self.language.pick(format!("{name}[{at}]"), format!("*{name}.add({at})"));
        let outputs = &self.instruction.signature.outputs;
        let output = |(i, output): (usize, &std::sync::Arc<Operand>)| {
            let field = self.language.pick(format!(".{}", output.name), format!(".{i}"));
            format!("{} = {result}{};", element(format!("out{i}")), if outputs.len() > 1 { &field } else { "" })
        };
        let updated = run_time(self.instruction).enumerate().filter(|(_, input)| input.role == Role::Updated);
        let updated = updated.map(|(i, _)| format!("{} = a{i};", element(format!("in{i}"))));
        outputs.iter().enumerate().map(output).chain(updated).collect()
    }

    /// The kernel `call_<name>`, which calls the wrapper once and stores its results.
    pub fn plain(&self) -> String {
        self.with_body("call", &(self.call("r") + &self.store("r", 0)))
    }

    pub fn returns(&self) -> bool {
        !self.instruction.signature.effects.has(Effect::Diverges)
    }
}
