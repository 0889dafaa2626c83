//! `nvgen list`.

use crate::Database;
use crate::model::Status;

/// A line an entry: name, kind, family, and targets or status, with tabs between.
pub fn text(database: &Database) -> String {
    let mut text = String::new();
    let mut line = |columns: [&str; 4]| text.extend([&*columns.join("\t"), "\n"]);
    for instruction in database.instructions() {
        line([&instruction.name, "instruction", &instruction.family, &instruction.targets.text]);
    }
    for builtin in database.builtins() {
        let last = if builtin.status == Status::Working { &builtin.targets.text } else { builtin.status.as_str() };
        line([&builtin.name, "builtin", &builtin.family, last]);
    }
    for intrinsic in database.intrinsics() {
        line([&intrinsic.name, "intrinsic", &intrinsic.family, intrinsic.status.as_str()]);
    }
    text
}
