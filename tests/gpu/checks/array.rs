//! CUDA arrays, and the texture and surface objects over them. They are small, and live until the run ends.

use std::{mem, ptr};

use cudarc::driver::sys::{self, CUarray_format, CUmemorytype, CUresourcetype};

use crate::device::Buffer;

/// The geometry that an opcode names, with a size.
#[derive(Clone, Copy)]
pub struct Geometry {
    pub dimensions: usize,
    pub layered: bool,
    pub cube: bool,
    /// Elements along x, y and z; 1 along an axis that it lacks.
    pub size: [usize; 3],
    pub layers: usize,
}

impl Geometry {
    /// Takes as many axes of `size` as the geometry has, and `layers` if it has layers.
    pub fn of(opcode: &str, size: [usize; 3], layers: usize) -> Self {
        let name = opcode.split('.').find(|word| ["1d", "2d", "3d", "a1d", "a2d", "cube", "acube"].contains(word));
        let name = name.unwrap_or("3d");
        let (layered, cube) = (name.starts_with('a'), name.ends_with("cube"));
        let dimensions = name.trim_matches(char::is_alphabetic).parse().unwrap_or(2);
        let size = std::array::from_fn(|axis| if axis < dimensions { size[if cube { 0 } else { axis }] } else { 1 });
        Self { dimensions, layered, cube, size, layers: if layered { layers } else { 1 } }
    }

    /// Layers, times faces.
    pub fn images(&self) -> usize {
        self.layers * if self.cube { 6 } else { 1 }
    }

    pub fn elements(&self) -> usize {
        self.size.iter().product::<usize>() * self.images()
    }

    pub fn index(&self, image: usize, [x, y, z]: [usize; 3]) -> usize {
        let [width, height, depth] = self.size;
        ((image * depth + z) * height + y) * width + x
    }

    /// The image and the position of an element.
    pub fn locate(&self, index: usize) -> (usize, [usize; 3]) {
        let [width, height, depth] = self.size;
        (index / width / height / depth, [index % width, index / width % height, index / width / height % depth])
    }

    /// Of a mipmap.
    pub fn level(&self, level: usize) -> Self {
        Self { size: self.size.map(|size| (size >> level).max(1)), ..*self }
    }

    fn descriptor(&self, format: CUarray_format, channels: usize, flags: u32) -> sys::CUDA_ARRAY3D_DESCRIPTOR {
        let flag = |wanted, flag| if wanted { flag } else { 0 };
        let deep = self.dimensions == 3 || self.layered || self.cube;
        sys::CUDA_ARRAY3D_DESCRIPTOR {
            Width: self.size[0],
            Height: if self.dimensions > 1 { self.size[1] } else { 0 },
            Depth: if deep { self.size[2] * self.images() } else { 0 },
            Format: format,
            NumChannels: channels as u32,
            Flags: flags | flag(self.layered, sys::CUDA_ARRAY3D_LAYERED) | flag(self.cube, sys::CUDA_ARRAY3D_CUBEMAP),
        }
    }
}

pub struct Array {
    handle: sys::CUarray,
    geometry: Geometry,
}

impl Array {
    pub fn new(geometry: Geometry, format: CUarray_format, channels: usize, flags: u32) -> Self {
        let mut handle = ptr::null_mut();
        unsafe { sys::cuArray3DCreate_v2(&mut handle, &geometry.descriptor(format, channels, flags)) }
            .result()
            .unwrap();
        Self { handle, geometry }
    }

    pub fn write(&self, bytes: &[u8]) {
        self.copy(
            bytes.as_ptr().cast_mut(),
            bytes.len(),
            CUmemorytype::CU_MEMORYTYPE_HOST,
            CUmemorytype::CU_MEMORYTYPE_ARRAY,
        );
    }

    pub fn read(&self, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.copy(bytes.as_mut_ptr(), length, CUmemorytype::CU_MEMORYTYPE_ARRAY, CUmemorytype::CU_MEMORYTYPE_HOST);
        bytes
    }

    fn copy(&self, host: *mut u8, length: usize, from: CUmemorytype, to: CUmemorytype) {
        let (height, depth) = (self.geometry.size[1], self.geometry.size[2] * self.geometry.images());
        let pitch = length / height / depth;
        let mut copy = mem::MaybeUninit::<sys::CUDA_MEMCPY3D>::zeroed();
        // SAFETY: zero is a value of every field but these two.
        let copy = unsafe {
            (&raw mut (*copy.as_mut_ptr()).srcMemoryType).write(from);
            (&raw mut (*copy.as_mut_ptr()).dstMemoryType).write(to);
            copy.assume_init_mut()
        };
        (copy.srcHost, copy.srcArray, copy.srcPitch, copy.srcHeight) = (host.cast(), self.handle, pitch, height);
        (copy.dstHost, copy.dstArray, copy.dstPitch, copy.dstHeight) = (host.cast(), self.handle, pitch, height);
        (copy.WidthInBytes, copy.Height, copy.Depth) = (pitch, height, depth);
        unsafe { sys::cuMemcpy3D_v2(copy) }.result().unwrap();
    }

    fn resource(&self) -> sys::CUDA_RESOURCE_DESC {
        let mut resource = resource(CUresourcetype::CU_RESOURCE_TYPE_ARRAY);
        resource.res.array.hArray = self.handle;
        resource
    }

    pub fn surface(&self) -> u64 {
        let mut surface = 0;
        unsafe { sys::cuSurfObjectCreate(&mut surface, &self.resource()) }.result().unwrap();
        surface
    }

    pub fn texture(&self, normalized: bool) -> u64 {
        texture(&self.resource(), normalized, 1)
    }
}

/// A texture of four channels with normalized coordinates, and the arrays of its levels.
pub fn mipmap(geometry: Geometry, format: CUarray_format, levels: usize) -> (u64, Vec<Array>) {
    let mut mipmap = ptr::null_mut();
    let descriptor = geometry.descriptor(format, 4, 0);
    unsafe { sys::cuMipmappedArrayCreate(&mut mipmap, &descriptor, levels as u32) }.result().unwrap();
    let level = |level: usize| {
        let mut handle = ptr::null_mut();
        unsafe { sys::cuMipmappedArrayGetLevel(&mut handle, mipmap, level as u32) }.result().unwrap();
        Array { handle, geometry: geometry.level(level) }
    };
    let mut resource = resource(CUresourcetype::CU_RESOURCE_TYPE_MIPMAPPED_ARRAY);
    resource.res.mipmap.hMipmappedArray = mipmap;
    (texture(&resource, true, levels), (0..levels).map(level).collect())
}

/// A texture of four channels over plain memory.
pub fn linear_texture(buffer: &Buffer, format: CUarray_format) -> u64 {
    let mut resource = resource(CUresourcetype::CU_RESOURCE_TYPE_LINEAR);
    (resource.res.linear.devPtr, resource.res.linear.sizeInBytes) = (buffer.address, buffer.bytes);
    (resource.res.linear.format, resource.res.linear.numChannels) = (format, 4);
    texture(&resource, false, 1)
}

fn resource(kind: CUresourcetype) -> sys::CUDA_RESOURCE_DESC {
    sys::CUDA_RESOURCE_DESC { resType: kind, res: unsafe { mem::zeroed() }, flags: 0 }
}

/// It takes the nearest texel of the nearest level.
fn texture(resource: &sys::CUDA_RESOURCE_DESC, normalized: bool, levels: usize) -> u64 {
    let sampling = sys::CUDA_TEXTURE_DESC {
        addressMode: [sys::CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP; 3],
        flags: sys::CU_TRSF_READ_AS_INTEGER | if normalized { sys::CU_TRSF_NORMALIZED_COORDINATES } else { 0 },
        maxMipmapLevelClamp: (levels - 1) as f32,
        ..unsafe { mem::zeroed() }
    };
    let mut texture = 0;
    unsafe { sys::cuTexObjectCreate(&mut texture, resource, &sampling, ptr::null()) }.result().unwrap();
    texture
}
