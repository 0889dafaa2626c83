//! The entries of one family.

use std::sync::Arc;

use itertools::Itertools as _;

use super::{Builtin, CudaCall, Descriptor, Enum, Instruction, Intrinsic, Layout, Releases, Text};

/// The entries of one definition file, or of several with the same name. Each list is sorted by name, and instructions
/// with the numbers in their names compared as numbers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Family {
    /// The file's name without `.toml`.
    pub name: Text,
    /// A description of the whole family.
    pub doc: Text,
    /// Its common instructions, or those that the selection asks for.
    pub instructions: Vec<Arc<Instruction>>,
    /// Its intrinsics, unsupported and retired ones included.
    pub intrinsics: Vec<Arc<Intrinsic>>,
    /// Its builtins, unsupported ones included.
    pub builtins: Vec<Arc<Builtin>>,
    /// The calls of CUDA's functions that are one of its instructions.
    pub cuda_calls: Vec<Arc<CudaCall>>,
    /// Its descriptors.
    pub descriptors: Vec<Arc<Descriptor>>,
    /// The layouts of its fragments.
    pub layouts: Vec<Arc<Layout>>,
    /// The hand-written functions of its templates, each with the instructions that it calls.
    pub(crate) extras: Vec<(Text, Vec<Text>)>,
    /// The names of intrinsics and builtins that only other releases of LLVM have.
    #[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only `show` reads them"))]
    pub(crate) of_other_releases: Vec<(Text, Releases)>,
}

impl Family {
    /// The enums that the fields of its descriptors take.
    pub fn enums(&self) -> impl Iterator<Item = &Arc<Enum>> {
        let fields = self.descriptors.iter().flat_map(|descriptor| &descriptor.fields);
        fields.filter_map(|field| field.as_enum()).unique_by(|named| (&named.name, named.location.file()))
    }
}
