//! `nvgen list`.

use std::fmt::{self, Write as _};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::model::{Builtin, Family, Instruction, Intrinsic, Operand, Role, Signature, Status};
use crate::{Database, parallel};

/// The version of the JSON's layout.
const FORMAT: u32 = 1;

/// A line an entry: name, kind, family, and targets or status, with tabs between.
pub fn text(database: &Database) -> String {
    let mut text = String::new();
    let mut line = |columns: [&str; 4]| text.extend([&*columns.join("\t"), "\n"]);
    for it in database.instructions() {
        line([&it.name, "instruction", &it.family, &it.targets.text]);
    }
    for it in database.builtins() {
        let last = if it.status == Status::Working { &it.targets.text } else { it.status.as_str() };
        line([&it.name, "builtin", &it.family, last]);
    }
    for it in database.intrinsics() {
        line([&it.name, "intrinsic", &it.family, it.status.as_str()]);
    }
    text
}

/// One JSON document, with a line an entry. It is put together from text, because a tree of it all would be slow.
pub fn json(database: &Database) -> String {
    let families: Vec<_> = parallel::map(&database.families, |family| {
        [instructions(family), lines(&family.builtins, builtin), lines(&family.intrinsics, intrinsic)]
    });
    let mut text = format!("{{\"format\":{FORMAT}");
    for (index, key) in ["instructions", "builtins", "intrinsics"].into_iter().enumerate() {
        text.extend([",\"", key, "\":["]);
        text.extend(families.iter().map(|lists| &*lists[index]));
        text.truncate(text.trim_end_matches(',').len());
        text += "\n]";
    }
    text + "}\n"
}

/// An object for each entry, each with a line break before it and a comma after it.
fn lines<T>(entries: &[Arc<T>], mut members: impl FnMut(&mut String, &T) -> fmt::Result) -> String {
    let mut text = String::new();
    for entry in entries {
        text += "\n{";
        members(&mut text, entry).expect("a string takes any text");
        text += "},";
    }
    text
}

fn string<'a>(text: impl Into<Option<&'a str>>) -> String {
    serde_json::to_string(&text.into()).expect("JSON can hold any text")
}

/// Names, opcodes and prototypes hold nothing that JSON escapes; `crate::names` sees to that.
fn instructions(family: &Family) -> String {
    let mut signatures: FxHashMap<*const Signature, String> = FxHashMap::default();
    lines(&family.instructions, |text, it| {
        let Instruction { name, family, opcode, targets, .. } = it;
        let signature = signatures.entry(Arc::as_ptr(&it.signature)).or_insert_with(|| signature(&it.signature));
        let (c, rust, doc) = (string(it.c_name().as_deref()), string(it.rust_path().as_deref()), string(&*it.doc));
        let llvm = Value::from_iter(it.forms.iter().map(|form| form.operation.to_string()));
        write!(text, r#""name":"{name}","family":"{family}","opcode":"{opcode}","c":{c},"rust":{rust},"#)?;
        write!(text, r#"{signature},"targets":"{targets}","llvm":{llvm},"doc":{doc}"#)
    })
}

fn signature(signature: &Signature) -> String {
    let [inputs, outputs] = [&signature.inputs, &signature.outputs].map(|it| Value::from_iter(it.iter().map(operand)));
    let effects = Value::from_iter(signature.effects.iter().map(<&str>::from));
    let operands = string(signature.named.trim_start());
    format!(r#""operands":{operands},"inputs":{inputs},"outputs":{outputs},"effects":{effects}"#)
}

fn operand(it: &Arc<Operand>) -> Value {
    let immediate = (it.role == Role::Immediate).then(|| match &it.allowed {
        Some(allowed) => json!({ "min": allowed.bounds().0, "max": allowed.bounds().1, "text": allowed.to_string() }),
        None => json!({ "text": "any" }),
    });
    let mut operand = json!({ "name": *it.name, "type": *it.ty.name, "length": it.length, "immediate": immediate });
    if let Some(pointer) = it.pointer() {
        operand["pointer"] =
            json!({ "space": *pointer.space.name, "mutable": pointer.mutable, "alignment": pointer.alignment });
    }
    operand
}

fn builtin(text: &mut String, it: &Builtin) -> fmt::Result {
    let Builtin { name, family, prototype, attributes, rule, targets, .. } = it;
    let instructions = Value::from_iter(it.choices.iter().map(|choice| &*choice.instruction.name));
    write!(text, r#""name":"{name}","family":"{family}","prototype":"{prototype}","attributes":"{attributes}","#)?;
    write!(text, r#""rule":"{rule}","targets":"{targets}","instructions":{instructions},"#)?;
    status(text, &it.status, it.deviation.as_deref())
}

fn intrinsic(text: &mut String, it: &Intrinsic) -> fmt::Result {
    let Intrinsic { name, family, .. } = it;
    let instructions = Value::from_iter(it.uses.iter().map(|it| &*it.instruction.name));
    write!(text, r#""name":"{name}","family":"{family}","enumerator":"{}","#, it.enumerator())?;
    write!(text, r#""instructions":{instructions},"#)?;
    status(text, &it.status, it.deviation().map(|it| &**it))
}

fn status(text: &mut String, status: &Status, deviation: Option<&str>) -> fmt::Result {
    write!(text, r#""status":"{}","deviation":{}"#, status.as_str(), string(deviation))?;
    match status {
        Status::Working => Ok(()),
        Status::Unsupported(reason) => write!(text, r#","reason":{}"#, string(&**reason)),
        Status::Retired(replacement) => write!(text, r#","replacement":{}"#, string(&**replacement)),
    }
}
