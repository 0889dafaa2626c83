//! A matrix product C = A × Bᵀ on the card, and what the CPU and cuBLAS make of it.

use std::{iter, mem, ptr};

use cudarc::cublas::{self, sys as blas};
use cudarc::driver::sys;
use fastrand::Rng;
use half::{bf16, f16};

use crate::device::Buffer;

/// So many bytes after C must stay as they were.
const MARGIN: usize = 1 << 16;
/// In every format, these bytes make a NaN.
const UNWRITTEN: u8 = 0xff;

/// The type of a matrix's elements.
#[derive(Clone, Copy)]
pub enum Format {
    Half,
    Bfloat,
    Single,
}

impl Format {
    fn bytes(self) -> usize {
        if let Self::Single = self { 4 } else { 2 }
    }

    fn push(self, value: f32, bytes: &mut Vec<u8>) {
        match self {
            Self::Half => bytes.extend(f16::from_f32(value).to_le_bytes()),
            Self::Bfloat => bytes.extend(bf16::from_f32(value).to_le_bytes()),
            Self::Single => bytes.extend(value.to_le_bytes()),
        }
    }

    fn read(self, bytes: &[u8], index: usize) -> f64 {
        match self {
            Self::Half => f16::from_le_bytes(bytes.as_chunks().0[index]).to_f64(),
            Self::Bfloat => bf16::from_le_bytes(bytes.as_chunks().0[index]).to_f64(),
            Self::Single => f32::from_le_bytes(bytes.as_chunks().0[index]).into(),
        }
    }

    /// The greatest relative error of a rounding to it.
    fn precision(self) -> f64 {
        let digits = match self {
            Self::Half => f16::MANTISSA_DIGITS,
            Self::Bfloat => bf16::MANTISSA_DIGITS,
            Self::Single => f32::MANTISSA_DIGITS,
        };
        1.0 / f64::from(1 << digits)
    }

    fn in_cublas(self) -> blas::cudaDataType {
        match self {
            Self::Half => blas::cudaDataType::CUDA_R_16F,
            Self::Bfloat => blas::cudaDataType::CUDA_R_16BF,
            Self::Single => blas::cudaDataType::CUDA_R_32F,
        }
    }
}

pub struct Product {
    /// m, n and k.
    pub sizes: [usize; 3],
    /// That of A and B, then that of C.
    formats: [Format; 2],
    pub inputs: [Buffer; 2],
    pub c: Buffer,
    /// Elements of C with their indices, in double precision.
    expected: Vec<(usize, f64)>,
}

impl Product {
    /// The CPU computes every `step`th element of C.
    pub fn new(sizes @ [m, n, k]: [usize; 3], formats @ [input, output]: [Format; 2], step: usize) -> Self {
        let mut rng = Rng::with_seed(1);
        let [a, b] = [m, n].map(|rows| {
            let mut bytes = Vec::new();
            (0..rows * k).for_each(|_| input.push(rng.f32() * 2.0 - 1.0, &mut bytes));
            bytes
        });
        let values = |bytes: &[u8]| (0..bytes.len() / input.bytes()).map(|index| input.read(bytes, index)).collect();
        let [a_values, b_values]: [Vec<f64>; 2] = [values(&a), values(&b)];
        let element = |index: usize| {
            iter::zip(&a_values[index / n * k..][..k], &b_values[index % n * k..]).map(|(a, b)| a * b).sum()
        };
        let expected = (0..m * n).step_by(step).map(|index| (index, element(index))).collect();
        let c = Buffer::holding(&vec![UNWRITTEN; m * n * output.bytes() + MARGIN]);
        Self { sizes, formats, inputs: [Buffer::holding(&a), Buffer::holding(&b)], c, expected }
    }

    /// C must end within one rounding of what the CPU has, beyond the errors of a long sum in single precision.
    pub fn check(&self, launch: impl FnOnce()) -> Result<(), String> {
        self.c.write(&vec![UNWRITTEN; self.c.bytes]);
        launch();
        let (c, format) = (self.c.read::<u8>(self.c.bytes), self.formats[1]);
        if c.iter().rev().take(MARGIN).any(|&byte| byte != UNWRITTEN) {
            return Err("it wrote past the end of C".into());
        }
        self.expected.iter().try_for_each(|&(index, expected)| {
            let actual = format.read(&c, index);
            let is_close = (actual - expected).abs() <= expected.abs() * format.precision() + 0.005;
            is_close.then_some(()).ok_or_else(|| format!("element {index} is {actual}, not {expected}"))
        })
    }

    /// cuBLAS counts by columns, so it is asked for Cᵀ = B × Aᵀ.
    pub fn launch_cublas(&self, handle: blas::cublasHandle_t) {
        use blas::cublasOperation_t::{CUBLAS_OP_N as N, CUBLAS_OP_T as T};
        let ([m, n, k], [input, output]) = (self.sizes.map(|size| size as i32), self.formats.map(Format::in_cublas));
        let [a, b, c] = [&self.inputs[0], &self.inputs[1], &self.c].map(|matrix| matrix.address as *mut _);
        let [one, zero] = [&1_f32, &0_f32].map(|factor| ptr::from_ref(factor).cast());
        let (sum, any) = (blas::cublasComputeType_t::CUBLAS_COMPUTE_32F, blas::cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT);
        #[rustfmt::skip]
        let status = unsafe {
            cublas::result::gemm_ex(handle, T, N, n, m, k, one, b, input, k, a, input, k, zero, c, output, n, sum, any)
        };
        status.unwrap();
    }

    /// The map of A or B, in boxes whose rows have 128 swizzled bytes.
    pub fn tensor_map(&self, input: usize, box_rows: u32) -> Buffer {
        let (rows, columns) = (self.sizes[input] as u64, self.sizes[2] as u64);
        let mut map: sys::CUtensorMap = unsafe { mem::zeroed() };
        let status = unsafe {
            sys::cuTensorMapEncodeTiled(
                &mut map,
                sys::CUtensorMapDataType::CU_TENSOR_MAP_DATA_TYPE_UINT16,
                2,
                self.inputs[input].address as *mut _,
                [columns, rows].as_ptr(),
                [columns * 2].as_ptr(),
                [64, box_rows].as_ptr(),
                [1, 1].as_ptr(),
                sys::CUtensorMapInterleave::CU_TENSOR_MAP_INTERLEAVE_NONE,
                sys::CUtensorMapSwizzle::CU_TENSOR_MAP_SWIZZLE_128B,
                sys::CUtensorMapL2promotion::CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                sys::CUtensorMapFloatOOBfill::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
            )
        };
        status.result().unwrap();
        Buffer::holding(&map.opaque)
    }
}
