//! `nvgen list --json`. The comments on the types in this folder are the descriptions in `nvgen schema list`.

mod instruction;
mod targets;
mod upstream;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use itertools::Itertools as _;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use self::instruction::{Instruction, Layout};
use self::targets::TargetSet;
use self::upstream::{Builtin, Intrinsic};
use super::until_exit;
use crate::model::{Architecture, Lowerings, Type, Version};
use crate::render::descriptors::Descriptor;
use crate::{Database, parallel};

/// The whole database, or the part that was selected.
#[derive(Serialize, JsonSchema)]
pub struct List<'a> {
    /// The version of this layout. Keys may be added without a new one.
    format: u32,
    /// The release of LLVM and Clang that it describes.
    llvm: u32,
    instructions: Vec<Instruction<'a>>,
    builtins: Vec<Builtin<'a>>,
    intrinsics: Vec<Intrinsic<'a>>,
    descriptors: Vec<Descriptor<'a>>,
    /// The sets of targets that entries name by their keys.
    target_sets: BTreeMap<&'a str, TargetSet<'a>>,
    /// Every architecture, oldest first.
    architectures: &'a [Arc<Architecture>],
    /// Every PTX version, oldest first. 7.8 is 78.
    ptx_versions: &'a [Version],
    /// The types that operands name.
    types: BTreeMap<&'a str, &'a Type>,
    /// The layouts that fragments name.
    layouts: BTreeMap<&'a str, Layout<'a>>,
}

pub fn write(database: &Database, out: &mut dyn Write) -> io::Result<()> {
    let instructions: Vec<Vec<_>> = parallel::map(&database.families, |family| {
        let mut lowerings = Lowerings::default();
        family.instructions.iter().map(|instruction| Instruction::new(instruction, &mut lowerings)).collect()
    });
    let of_instructions = database
        .instructions()
        .flat_map(|instruction| instruction.forms.iter().map(|form| &form.targets).chain([&instruction.targets]));
    let of_builtins = database.builtins().flat_map(|builtin| {
        builtin.choices.iter().map(|choice| &choice.targets).chain([&builtin.targets, &builtin.declared])
    });
    let mut target_sets = BTreeMap::new();
    for targets in of_instructions.chain(of_builtins) {
        target_sets.entry(&*targets.key).or_insert_with(|| TargetSet::new(targets));
    }
    let fragments = database.instructions().flat_map(|instruction| instruction.fragments.iter());
    let layouts = fragments.map(|fragment| &fragment.layout).unique_by(|layout| &layout.name);
    let list = List {
        format: 1,
        llvm: database.catalog.llvm.selected,
        instructions: instructions.into_iter().flatten().collect(),
        builtins: database.builtins().map(|builtin| Builtin::new(builtin)).collect(),
        intrinsics: database.intrinsics().map(|intrinsic| Intrinsic::new(intrinsic)).collect(),
        descriptors: database.descriptors().map(|descriptor| Descriptor::new(descriptor)).collect(),
        target_sets,
        architectures: &database.catalog.architectures,
        ptx_versions: &database.catalog.versions,
        types: database.types.iter().map(|ty| (&*ty.name, &**ty)).collect(),
        layouts: layouts.map(|layout| (&*layout.name, Layout::new(layout))).collect(),
    };
    let mut out = BufWriter::with_capacity(1 << 16, out);
    until_exit(list).serialize(&mut Serializer::with_formatter(&mut out, LinePerEntry::default()))?;
    writeln!(out).and_then(|()| out.flush())
}

/// Starts a line for each item of an outermost array.
#[derive(Default)]
struct LinePerEntry {
    depth: usize,
}

impl Formatter for LinePerEntry {
    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        out.write_all(b"[")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        out.write_all(if is_first { b"" } else { b"," })?;
        out.write_all(if self.depth == 1 { b"\n" } else { b"" })
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        out.write_all(b"]")
    }
}
