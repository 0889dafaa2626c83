//! Texture fetches: each thread aims at a texel of its own choice, in a texture whose every value is different.

use cudarc::driver::sys::CUarray_format::{self, *};
use cudarc::driver::sys::{CUDA_ARRAY3D_SURFACE_LDST, CUDA_ARRAY3D_TEXTURE_GATHER};
use fastrand::Rng;

use super::array::{self, Array, Geometry};
use super::{Proof, Verdict};
use crate::call::{BLOCK, Call, Place};
use crate::device::{Buffer, Grid};
use crate::library::{Library, Subject};
use crate::values::{Bits, Float};

const GRID: Grid = Grid::line(2, BLOCK as u32);
const SIZE: [usize; 3] = [32, 16, 8];
const LAYERS: usize = 3;
const LEVELS: usize = 3;
const OFFSET: [isize; 4] = [3, -2, 1, 0];
const AXES: [&str; 3] = ["x", "y", "z"];

/// What a thread fetches.
struct Aim {
    level: usize,
    image: usize,
    position: [usize; 3],
    coordinates: [f64; 3],
    /// The one gradient that is not zero, and its value.
    gradient: (String, f64),
}

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let instruction = &subject.instruction;
    if instruction.signature.outputs[0].length == 1 {
        return check_query(library, subject, rng);
    }
    let (opcode, output) = (&instruction.opcode, &instruction.signature.outputs[0]);
    // CUDA makes no textures with several samples or with depths, and none to gather from but plain ones.
    let needs_graphics = ["2dms", "_compare"].iter().any(|word| instruction.name.contains(word))
        || opcode.starts_with("tld4") && !opcode.contains(".2d.");
    // How these round or scale has no model.
    if needs_graphics || opcode.contains(".f16") || opcode.contains(".level.") && opcode.ends_with(".s32") {
        return Ok(None);
    }
    let gathered = opcode.strip_prefix("tld4.").and_then(|rest| "rgba".find(&rest[..1]));
    let mipmapped = opcode.contains(".level.") || opcode.contains(".grad.");
    let geometry = Geometry::of(opcode, SIZE, LAYERS);
    let value = |level: usize, index: usize, channel: usize| {
        let number = ((index * LEVELS + level) * 4 + channel) as f64;
        if &*output.ty.name == "f32" { (number as f32).to_bits() } else { !(number as u32) }
    };
    let texels = |level| -> Vec<u32> {
        (0..geometry.level(level).elements() * 4).map(|index| value(level, index / 4, index % 4)).collect()
    };

    let (format, linear) = (format(&output.ty.name), Buffer::holding(&texels(0)));
    let (texture, arrays) = if mipmapped {
        array::mipmap(geometry, format, LEVELS)
    } else if instruction.signature.safety.as_ref().is_some_and(|rule| rule.contains("linear memory")) {
        (array::linear_texture(&linear, format), Vec::new())
    } else {
        let array = Array::new(geometry, format, 4, gathered.map_or(0, |_| CUDA_ARRAY3D_TEXTURE_GATHER));
        (array.texture(geometry.cube), vec![array])
    };
    arrays.iter().enumerate().for_each(|(level, array)| array.write(bytemuck::cast_slice(&texels(level))));

    let mut call = Call::new(instruction, GRID, Place::Global, rng);
    let aims: Vec<_> = (0..call.threads()).map(|_| aim(geometry, if mipmapped { LEVELS } else { 1 }, rng)).collect();
    call.set("texture", |_, _| texture.into());
    call.set_if_present("layer", |thread, _| (aims[thread].image / (geometry.images() / geometry.layers)) as Bits);
    call.set_if_present("level", |thread, _| Float::F32.encode(aims[thread].level as f64));
    for (axis, name) in AXES.into_iter().enumerate() {
        // A gather takes the four texels around a corner.
        let shift = gathered.map_or(0.0, |_| 0.5);
        call.set_if_present(name, |thread, _| match opcode.ends_with(".s32") {
            true => aims[thread].position[axis] as Bits,
            false => Float::F32.encode(aims[thread].coordinates[axis] + shift),
        });
        for gradient in [format!("d{name}dx"), format!("d{name}dy")] {
            let slope = |(name, slope): &(String, f64)| if *name == gradient { *slope } else { 0.0 };
            call.set_if_present(&gradient, |thread, _| Float::F32.encode(slope(&aims[thread].gradient)));
        }
    }
    call.set_if_present("offset", |_, axis| OFFSET[axis].cast_unsigned() as Bits);
    let offset = if call.has("offset") { OFFSET } else { [0; 4] };
    let outcome = library.agree(subject, &call)?;
    if call.has("resident") {
        outcome.expect("resident", |_, _| 1)?;
    }
    outcome.expect(&output.name, |thread, element| {
        let Aim { level, image, position, .. } = aims[thread];
        let (right, down) = gathered.map_or((0, 0), |_| [(0, 1), (1, 1), (1, 0), (0, 0)][element]);
        let position = [0, 1, 2].map(|axis| {
            let moved = (position[axis] + [right, down, 0][axis]).saturating_add_signed(offset[axis]);
            moved.min(geometry.level(level).size[axis] - 1)
        });
        value(level, geometry.level(level).index(image, position), gathered.unwrap_or(element)).into()
    })?;
    Ok(Some(Proof::Reference))
}

fn format(ty: &str) -> CUarray_format {
    match ty {
        "f32" => CU_AD_FORMAT_FLOAT,
        "s32" => CU_AD_FORMAT_SIGNED_INT32,
        _ => CU_AD_FORMAT_UNSIGNED_INT32,
    }
}

/// Picks a texel, and finds the coordinates of its centre and a gradient of one texel of its level.
fn aim(geometry: Geometry, levels: usize, rng: &mut Rng) -> Aim {
    let level = rng.usize(..levels);
    let size = geometry.level(level).size.map(|size| size as f64);
    let (image, position) = geometry.level(level).locate(rng.usize(..geometry.level(level).elements()));
    let normalized = levels > 1 || geometry.cube;
    let mut coordinates =
        [0, 1, 2].map(|axis| (position[axis] as f64 + 0.5) / if normalized { size[axis] } else { 1.0 });
    let mut axis = rng.usize(..geometry.dimensions);
    let mut slope = 1.0 / size[axis];
    if geometry.cube {
        // A face reaches from -1 to 1, and the faces are +x, -x, +y, -y, +z, -z.
        let (face, [s, t, _]) = (image % 6, coordinates.map(|coordinate| 2.0 * coordinate - 1.0));
        coordinates = [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]][face];
        (axis, slope) = ((face / 2 + 1 + axis) % 3, 2.0 * slope);
    }
    Aim { level, image, position, coordinates, gradient: (format!("d{}d{}", AXES[axis], AXES[rng.usize(..2)]), slope) }
}

/// The size of a texture or a surface.
pub fn check_query(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let instruction = &subject.instruction;
    let array = Array::new(Geometry::of("3d", SIZE, 1), CU_AD_FORMAT_FLOAT, 4, CUDA_ARRAY3D_SURFACE_LDST);
    let handle = if instruction.opcode.starts_with("suq") { array.surface() } else { array.texture(false) };
    let mut call = Call::new(instruction, GRID, Place::Global, rng);
    call.set(&instruction.signature.inputs[0].name, |_, _| handle.into());
    call.set_if_present("level", |_, _| 0);
    let axis = ["width", "height", "depth"].iter().position(|query| instruction.opcode.contains(query));
    let size = SIZE[axis.ok_or("there is no reference for this query")?];
    library.agree(subject, &call)?.expect("value", |_, _| size as Bits)?;
    Ok(Some(Proof::Reference))
}
