//! CUDA's names for instructions.

use super::Text;
use crate::Location;

/// A call of a CUDA function that nvcc compiles to one instruction. An overloaded function has one for each type.
#[derive(Debug)]
#[non_exhaustive]
pub struct CudaCall {
    /// `atomicMax`.
    pub function: Text,
    /// The call, with the names of the instruction's operands: `atomicMax(addr, value)`.
    pub text: Text,
    /// The name of the instruction, which may be a rare one.
    pub instruction: Text,
    /// The table that defines it.
    pub location: Location,
}
