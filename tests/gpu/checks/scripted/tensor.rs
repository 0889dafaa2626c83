//! Copies and reductions of tensors in each rank and mode, across their borders; and changes to tensor maps.

use std::{iter, mem};

use cudarc::driver::sys::CUtensorMapDataType::{self, *};
use cudarc::driver::sys::CUtensorMapFloatOOBfill::{self, *};
use cudarc::driver::sys::CUtensorMapInterleave::{self, *};
use cudarc::driver::sys::CUtensorMapL2promotion::CU_TENSOR_MAP_L2_PROMOTION_NONE;
use cudarc::driver::sys::CUtensorMapSwizzle::{self, *};
use cudarc::driver::sys::{CUtensorMap, cuTensorMapEncodeIm2col, cuTensorMapEncodeTiled};
use fastrand::Rng;
use itertools::Itertools as _;

use super::copy::{Route, expect_update};
use super::{Proof, Verdict, execute};
use crate::checks::update::Update;
use crate::library::{Library, Subject};
use crate::script::Action::*;
use crate::script::{SHARED, Script, at, leader};
use crate::values::Bits;

const WORD: usize = 4;
const MAP_BYTES: usize = size_of::<CUtensorMap>();
/// What the mode im2col takes of each pixel, and of how many.
const CHANNELS: i64 = 4;
const PIXELS: usize = 9;

/// A tensor of words at the start of the memory, and how a copy sees it. The innermost dimension comes first.
#[derive(Clone)]
struct Tensor {
    address: u64,
    rank: usize,
    sizes: [u64; 5],
    /// In bytes, from the second dimension on.
    strides: [u64; 4],
    tile: [u32; 5],
    steps: [u32; 5],
    ty: CUtensorMapDataType,
    interleave: CUtensorMapInterleave,
    swizzle: CUtensorMapSwizzle,
    fill: CUtensorMapFloatOOBfill,
    /// For the mode im2col: how far both corners of the box of pixels are from those of an image.
    corner: Option<i32>,
}

impl Tensor {
    /// Its rows have gaps between them.
    fn new(library: &Library, rank: usize, corner: Option<i32>) -> Self {
        Self {
            address: library.memory.address,
            rank,
            sizes: [8, 4, 3, 3, 2],
            strides: [48, 192, 576, 1728],
            tile: [8, 3, 2, 2, 2],
            steps: [1; 5],
            ty: CU_TENSOR_MAP_DATA_TYPE_UINT32,
            interleave: CU_TENSOR_MAP_INTERLEAVE_NONE,
            swizzle: CU_TENSOR_MAP_SWIZZLE_NONE,
            fill: CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
            corner,
        }
    }

    /// The map that the driver makes for it.
    fn map(&self) -> Vec<u8> {
        let Self { ty, interleave, swizzle, fill, .. } = *self;
        let (rank, address, promotion) = (self.rank as u32, self.address as *mut _, CU_TENSOR_MAP_L2_PROMOTION_NONE);
        let (sizes, strides, steps) = (self.sizes.as_ptr(), self.strides.as_ptr(), self.steps.as_ptr());
        let mut map: CUtensorMap = unsafe { mem::zeroed() };
        let (to, tile, corners) = (&raw mut map, self.tile.as_ptr(), self.corner.map(|corner| [corner; 3]));
        let status = match corners.as_ref().map(|corners| corners.as_ptr()) {
            None => unsafe {
                cuTensorMapEncodeTiled(
                    to, ty, rank, address, sizes, strides, tile, steps, interleave, swizzle, promotion, fill,
                )
            },
            Some(corners) => unsafe {
                let (channels, pixels) = (CHANNELS as u32, PIXELS as u32);
                cuTensorMapEncodeIm2col(
                    to, ty, rank, address, sizes, strides, corners, corners, channels, pixels, steps, interleave,
                    swizzle, promotion, fill,
                )
            },
        };
        status.result().unwrap();
        bytemuck::cast_slice(&map.opaque).to_vec()
    }

    /// Puts its map into global memory, and gives that to the instruction.
    fn give(&self, script: &mut Script) {
        script.call.memory[at(1, 0)..][..MAP_BYTES].copy_from_slice(&self.map());
        script.step(leader(0), AcquireMap, [at(1, 0)]).point("tensor_map", at(1, 0));
    }

    /// The offset of an element, unless it lies outside.
    fn offset(&self, position: &[i64]) -> Option<usize> {
        let dimensions = position.iter().zip(self.sizes).zip(iter::once(WORD as u64).chain(self.strides));
        let part =
            |((&index, size), stride)| (0..size as i64).contains(&index).then(|| index as usize * stride as usize);
        dimensions.map(part).sum()
    }

    /// The positions in a tile, in their order in shared memory.
    fn tile_at(&self, start: &[i64]) -> Vec<Vec<i64>> {
        let ranges = iter::zip(start, self.tile).map(|(&start, size)| start..start + i64::from(size)).collect_vec();
        let outermost_first = ranges.into_iter().rev().multi_cartesian_product();
        outermost_first.map(|position| position.into_iter().rev().collect()).collect()
    }

    /// The same for the mode im2col, which goes through the box of each image like an odometer.
    fn pixels_from(&self, start: &[i64], corner: i64, offsets: &[i64]) -> Vec<Vec<i64>> {
        let next = |pixel: &Vec<i64>| {
            let has_room = |&axis: &usize| pixel[axis] + 1 < self.sizes[axis] as i64 + corner;
            let (mut next, axis) = (pixel.clone(), (1..self.rank - 1).find(has_room).unwrap_or(self.rank - 1));
            next[1..axis].fill(corner);
            next[axis] += 1;
            Some(next)
        };
        let pixels = iter::successors(Some(start.to_vec()), next).take(PIXELS);
        let element = |(mut position, channel): (Vec<i64>, i64)| {
            iter::zip(&mut position, iter::once(&channel).chain(offsets)).for_each(|(index, shift)| *index += shift);
            position
        };
        pixels.cartesian_product(0..CHANNELS).map(element).collect()
    }
}

pub fn give_any_map(library: &Library, script: &mut Script) {
    Tensor::new(library, 2, None).give(script);
}

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let opcode = &*subject.instruction.opcode;
    let Some(rank) = opcode.split('.').find_map(|word| word.strip_suffix('d')?.parse().ok()) else {
        let check = if opcode.contains(".replace.") { check_replacement } else { check_map_copy };
        return check(library, subject, rng);
    };
    let has = |operand: &str| subject.instruction.signature.inputs.iter().any(|input| &*input.name == operand);
    // Only a load can reach below zero.
    let least = if has("src") { 0 } else { -1 };
    let tensor = Tensor::new(library, rank, opcode.contains("im2col").then_some(least as i32));
    let offsets = if has("offsets") { &[1, 0, 2][..rank - 2] } else { &[] };
    let (start, positions) = if tensor.corner.is_some() {
        // Two pixels before the end of the first image, so that every dimension wraps.
        let mut start = tensor.sizes[..rank].iter().map(|&size| size as i64 + least - 1).collect_vec();
        (start[0], start[1], start[rank - 1]) = (CHANNELS, start[1] - 1, 0);
        (start.clone(), tensor.pixels_from(&start, least, offsets))
    } else {
        let start = &[4, 2, least, 1, 1][..rank];
        (start.to_vec(), tensor.tile_at(start))
    };
    let places = positions.iter().map(|position| tensor.offset(position)).collect_vec();

    let write = |script: &mut Script, _: &mut Rng| {
        tensor.give(script);
        script.call.set("coordinates", |_, axis| start[axis] as Bits);
        script.call.set_if_present("offsets", |_, axis| offsets[axis] as Bits);
        script.point("src", SHARED);
        let memory = script.memory();
        let load = |script: &mut Script, to| {
            let word = |place: &Option<usize>| place.map_or(&[0; WORD][..], |place| &memory[place..][..WORD]);
            script.expect(to, places.iter().flat_map(word).copied().collect());
        };
        let store = |script: &mut Script, _| {
            for (place, word) in iter::zip(&places, memory[SHARED..].chunks(WORD)) {
                place.iter().for_each(|&place| expect_update(script, Update::of(opcode, "u32", false), place, word));
            }
        };
        match (has("dst"), has("src")) {
            (true, _) => Route::of(&subject.instruction).deliver(script, places.len() * WORD, load),
            (_, true) => Route::of(&subject.instruction).deliver(script, places.len() * WORD, store),
            _ => _ = script.step(leader(0), Call, []),
        }
    };
    if opcode.contains("prefetch") {
        execute(library, subject, rng, write)
    } else {
        super::check(library, subject, rng, write)
    }
}

fn check_map_copy(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    super::check(library, subject, rng, |script, _| {
        let map = Tensor::new(library, 3, None).map();
        script.call.memory[SHARED..][..MAP_BYTES].copy_from_slice(&map);
        script.expect(0, map);
        script.with_operand(0..32, Point, "src", SHARED);
        script.with_operand(0..32, Point, "dst", 0);
        script.step(0..32, Call, []);
    })
}

/// Something must change, and each byte that does must become what the driver encodes for the new value. The driver
/// also sets bytes that follow from several fields, which the instruction leaves alone.
fn check_replacement(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let opcode = &*subject.instruction.opcode;
    const NUMBER: u32 = 3;
    let mut before = Tensor::new(library, 5, None);
    (before.ty, before.swizzle) = (CU_TENSOR_MAP_DATA_TYPE_FLOAT16, CU_TENSOR_MAP_SWIZZLE_32B);
    (before.sizes, before.strides, before.tile[0]) = ([16; 5], [64, 1 << 10, 1 << 14, 1 << 18], 16);
    let (mut after, immediate) = (before.clone(), subject.immediates.first().map_or(0, |&value| value as usize));
    let field = opcode.split('.').nth(3).expect("it names a field");
    match (field, immediate) {
        ("global_address", _) => after.address += 4096,
        ("rank", _) => after.rank = NUMBER as usize + 1,
        ("box_dim", axis) => after.tile[axis] = NUMBER,
        ("global_dim", axis) => after.sizes[axis] = NUMBER.into(),
        ("element_stride", axis) => after.steps[axis] = NUMBER,
        ("global_stride", axis) => after.strides[axis] *= 2,
        ("elemtype", 10) => after.ty = CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
        ("interleave_layout", 2) => after.interleave = CU_TENSOR_MAP_INTERLEAVE_32B,
        ("swizzle_mode", 3) => after.swizzle = CU_TENSOR_MAP_SWIZZLE_128B,
        ("fill_mode", 1) => after.fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA,
        _ => panic!("{field} with {immediate} has no model"),
    }
    let value = match field {
        "global_address" => after.address,
        "global_stride" => after.strides[immediate],
        _ => NUMBER.into(),
    };
    let (offset, mut script) = (if opcode.contains("shared") { SHARED } else { 0 }, Script::new(subject, true, rng));
    script.call.memory[offset..][..MAP_BYTES].copy_from_slice(&before.map());
    script.set("value", value as usize);
    script.point("tensor_map", offset);
    script.step(leader(0), Call, []);
    let old = script.memory();
    script.expect(offset, after.map());
    let new = script.memory();
    script.check_with(library, subject, |actual| {
        let is_explained =
            itertools::izip!(actual, &old, &new).all(|(actual, old, new)| actual == old || actual == new);
        let [actual_map, old_map, new_map] = [actual, &old, &new].map(|memory| &memory[offset..][..MAP_BYTES]);
        let fault = || {
            format!("the map differs from the driver's\n{old_map:02x?} became\n{actual_map:02x?}, not\n{new_map:02x?}")
        };
        (is_explained && actual != old).then_some(()).ok_or_else(fault)
    })?;
    Ok(Some(Proof::Reference))
}
