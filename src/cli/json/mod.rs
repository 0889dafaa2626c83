//! `list --json` and `show --json`. The comments on the types in this folder are the descriptions in `nvgen schema list`.

mod instruction;
mod targets;
mod upstream;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::sync::Arc;

use itertools::Itertools as _;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use self::instruction::Instruction;
use self::targets::TargetSet;
use self::upstream::{Builtin, Intrinsic};
use super::process::{print_with, until_exit};
use crate::model::{self, Architecture, Layout, Lowerings, Type, Version};
use crate::render::descriptors::Descriptor;
use crate::{Database, Found, Result, parallel};

/// The entries that were selected or found, and the tables that they refer to.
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
    layouts: BTreeMap<&'a str, &'a Layout>,
}

/// The entries to print.
pub struct Entries<'a> {
    instructions: Vec<&'a Arc<model::Instruction>>,
    builtins: Vec<&'a Arc<model::Builtin>>,
    intrinsics: Vec<&'a Arc<model::Intrinsic>>,
    descriptors: Vec<&'a Arc<model::Descriptor>>,
}

impl<'a> Entries<'a> {
    pub fn all(database: &'a Database) -> Self {
        Self {
            instructions: database.instructions().collect(),
            builtins: database.builtins().collect(),
            intrinsics: database.intrinsics().collect(),
            descriptors: database.descriptors().collect(),
        }
    }

    pub fn of(found: &'a Found) -> Self {
        Self {
            instructions: found.instructions.iter().collect(),
            builtins: Vec::from_iter(found.builtin),
            intrinsics: Vec::from_iter(found.intrinsic),
            descriptors: Vec::from_iter(found.descriptor),
        }
    }
}

impl<'a> List<'a> {
    fn new(database: &'a Database, entries: &Entries<'a>) -> Result<Self> {
        let Entries { instructions, builtins, intrinsics, descriptors } = entries;
        let by_family = instructions.chunk_by(|a, b| a.family == b.family).collect_vec();
        let described: Result<Vec<_>> = parallel::map(&by_family, |instructions| {
            let (mut lowerings, mut generics) = (Lowerings::default(), database.generic_paths(instructions)?);
            let describe = |&entry: &&'a Arc<model::Instruction>| {
                Instruction::new(entry, generics.remove(&entry.name), &mut lowerings)
            };
            Ok(instructions.iter().map(describe).collect_vec())
        });
        let of_instructions = instructions
            .iter()
            .flat_map(|instruction| instruction.forms.iter().map(|form| &form.targets).chain([&instruction.targets]));
        let of_builtins = builtins.iter().flat_map(|builtin| {
            builtin.choices.iter().map(|choice| &choice.targets).chain([&builtin.targets, &builtin.declared])
        });
        let target_sets = of_instructions.chain(of_builtins).unique_by(|targets| &targets.key);
        let fragments = instructions.iter().flat_map(|instruction| instruction.fragments.iter());
        let layouts = fragments.map(|fragment| &fragment.layout).unique_by(|layout| &layout.name);
        Ok(Self {
            format: 1,
            llvm: database.catalog.llvm.selected,
            instructions: described?.into_iter().flatten().collect(),
            builtins: builtins.iter().map(|builtin| Builtin::new(builtin)).collect(),
            intrinsics: intrinsics.iter().map(|intrinsic| Intrinsic::new(intrinsic)).collect(),
            descriptors: descriptors.iter().map(|descriptor| Descriptor::new(descriptor)).collect(),
            target_sets: target_sets.map(|targets| (&*targets.key, TargetSet::new(targets))).collect(),
            architectures: &database.catalog.architectures,
            ptx_versions: &database.catalog.versions,
            types: database.types.iter().map(|ty| (&*ty.name, &**ty)).collect(),
            layouts: layouts.map(|layout| (&*layout.name, &**layout)).collect(),
        })
    }
}

pub fn print(database: &Database, entries: &Entries) -> Result<ExitCode> {
    let list = until_exit(List::new(database, entries)?);
    print_with(|out| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        list.serialize(&mut Serializer::with_formatter(&mut out, LinePerEntry::default()))?;
        writeln!(out).and_then(|()| out.flush())
    })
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
