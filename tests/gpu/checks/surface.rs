//! Surface loads, stores and reductions, inside and outside the surface. What they leave is read back.

use cudarc::driver::sys::CUDA_ARRAY3D_SURFACE_LDST;
use cudarc::driver::sys::CUarray_format::*;
use fastrand::Rng;

use super::array::{Array, Geometry};
use super::update::Update;
use super::{Proof, Verdict, texture};
use crate::call::{BLOCK, Call, Place, expect_bytes};
use crate::device::Grid;
use crate::library::{Library, Subject};
use crate::values::{Bits, from_bytes, random_bytes};

const AXES: [&str; 3] = ["x", "y", "z"];

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let instruction = &subject.instruction;
    let Some(data) = instruction.signature.operands().find(|operand| &*operand.name == "data") else {
        return texture::check_query(library, subject, rng);
    };
    let bytes = data.length * data.ty.bits as usize / 8;
    let (format, channels) = match data.ty.bits {
        8 => (CU_AD_FORMAT_UNSIGNED_INT8, bytes),
        16 => (CU_AD_FORMAT_UNSIGNED_INT16, bytes / 2),
        _ => (CU_AD_FORMAT_UNSIGNED_INT32, bytes / 4),
    };
    let geometry = Geometry::of(&instruction.opcode, [BLOCK, 5, 3], 4);
    let array = Array::new(geometry, format, channels, CUDA_ARRAY3D_SURFACE_LDST);
    let surface = Surface { geometry, handle: array.surface(), bytes };
    let contents = random_bytes(geometry.elements() * bytes, rng);
    array.write(&contents);
    if instruction.opcode.starts_with("suld") {
        surface.expect_loads(library, subject, &contents, rng)?;
        return Ok(Some(Proof::Reference));
    }

    let update = Update::of(&instruction.opcode, &data.ty.name, false);
    let (store, reaches) = surface.call(subject, rng);
    let (data, mut expected) = (store.column("data"), contents.clone());
    for thread in (0..store.threads()).filter(|&thread| reaches[thread]) {
        let (element, value) = (&mut expected[thread * bytes..][..bytes], store.bytes(data, thread));
        element.copy_from_slice(&update.map_or_else(|| value.to_vec(), |update| update.apply_to_all(element, value)));
    }
    for variant in &subject.variants {
        array.write(&contents);
        library.run(variant, &store);
        expect_bytes(&array.read(expected.len()), &expected).map_err(|fault| format!("{}: {fault}", variant.label))?;
    }
    // A formatted store of 32-bit integers leaves the same bits as a raw one.
    if instruction.is_common {
        let load = &library.subjects[&format!("suld_b{}", &instruction.name["sust_b".len()..])];
        surface.expect_loads(library, load, &expected, rng)?;
    }
    Ok(Some(Proof::Reference))
}

struct Surface {
    geometry: Geometry,
    handle: u64,
    /// Of an element.
    bytes: usize,
}

impl Surface {
    /// Each thread aims at the element of its number. Unless that would trap, most at a border aim past it instead.
    /// Also says which threads reach their element all the same.
    fn call(&self, subject: &Subject, rng: &mut Rng) -> (Call, Vec<bool>) {
        let (geometry, opcode) = (self.geometry, &subject.instruction.opcode);
        let grid = Grid::line((geometry.elements() / BLOCK) as u32, BLOCK as u32);
        let mut call = Call::new(&subject.instruction, grid, Place::Global, rng);
        let mut reaches = vec![true; call.threads()];
        call.set("surface", |_, _| self.handle.into());
        call.set_if_present("layer", |thread, _| geometry.locate(thread).0 as Bits);
        for (axis, name) in AXES.into_iter().enumerate().take(geometry.dimensions) {
            let unit = if axis == 0 && !opcode.contains(".p.") { self.bytes } else { 1 };
            call.set(name, |thread, _| {
                let position = geometry.locate(thread).1[axis];
                let outward = i128::from(position == geometry.size[axis] - 1) - i128::from(position == 0);
                let past = if opcode.ends_with("trap") || thread % 7 == 1 { 0 } else { outward * rng.i128(1..4) };
                reaches[thread] &= past == 0 || opcode.ends_with("clamp");
                ((position as i128 + past) * unit as i128).cast_unsigned()
            });
        }
        (call, reaches)
    }

    fn expect_loads(&self, library: &Library, load: &Subject, contents: &[u8], rng: &mut Rng) -> Result<(), String> {
        let (call, reaches) = self.call(load, rng);
        let each = self.bytes / call.column("data").elements;
        library.agree(load, &call)?.expect("data", |thread, element| match reaches[thread] {
            true => from_bytes(&contents[thread * self.bytes + element * each..][..each]),
            false => 0,
        })
    }
}
