//! Effects that the compiler is told nothing of.

use super::rule::{Problem, Rule};
use crate::lint::asm::{Language, MemoryUse, Promises};
use crate::lint::body::Body;
use crate::model::{Effect, Effects};

pub const RULE: Rule = Rule {
    name: "undeclared-effect",
    reason: "The compiler merges, moves and drops a statement that it takes for pure.",
    faulty: r#"asm("ld.u32 %0, [%1];" : "=r"(x) : "l"(p));"#,
    fixed: r#"asm volatile("ld.u32 %0, [%1];" : "=r"(x) : "l"(p) : "memory");"#,
    check,
};

fn check(body: &Body) -> Vec<Problem> {
    let (promises, language) = (body.asm.promises, body.asm.language);
    if !promises.is_pure && promises.memory.is_none() {
        return Vec::new();
    }
    let mut problems =
        body.resolved().filter(|(_, resolved)| !resolved.effects.is_pure()).filter_map(|(step, resolved)| {
            let own = body.database.instruction_of(&resolved.variant).ok()?.signature.effects;
            // A pure instruction has effects through the special registers that it reads.
            let effects = if own.is_pure() { resolved.effects } else { own };
            // Another thread may change what such a load sees, though this one writes nothing.
            let is_strong = step.has_word(&body.database.words.consistency)
                && step.statement.opcode.modifiers.iter().all(|word| word.text != "weak");
            let (opcode, (effect, promise)) = (&step.statement.opcode, broken_promise(promises, effects, is_strong)?);
            let fix = match (language, effects.clobbers_memory()) {
                (Language::C, true) => "write `asm volatile`, and add the clobber `\"memory\"`",
                (Language::Rust, true) => "remove `pure`, `nomem` and `readonly` from the options",
                _ => language.how_to_keep(),
            };
            Some(Problem::warning(&opcode.span(), format!("`{opcode}` {effect}, but {promise}"), fix))
        });
    problems.next().into_iter().collect()
}

/// An effect and the promise that it breaks, in words. Compilers keep a collective in its place even if it is pure.
fn broken_promise(promises: Promises, effects: Effects, is_strong: bool) -> Option<(&'static str, &'static str)> {
    let (allows_reads, allows_writes) = match promises.memory {
        Some(memory) => (memory == MemoryUse::ReadOnly, false),
        None => (!promises.is_pure, !promises.is_pure),
    };
    let effect = match () {
        () if effects.has(Effect::Write) && !allows_writes => "writes memory",
        () if effects.has(Effect::Orders) && promises.is_pure => "orders memory accesses",
        () if effects.has(Effect::Read) && !effects.has(Effect::Invariant) && !allows_reads => "reads memory",
        () if (effects.has(Effect::Volatile) || effects.has(Effect::Read) && is_strong) && promises.is_pure => {
            "has a side effect or a result that changes"
        }
        () if effects.has(Effect::Diverges) && promises.is_pure => "does not return",
        () => return None,
    };
    Some((effect, if promises.is_pure { "the compiler takes the statement for pure" } else { "the options deny that" }))
}
