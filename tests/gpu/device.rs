//! The CUDA driver: memory, modules and launches. A driver error is a panic, since the context may not survive it.

use std::ffi::{CString, c_void};
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use std::{fs, mem, ptr};

use bytemuck::Pod;
use cudarc::driver::{CudaContext, DriverError, result, sys};

/// Its first use makes it current, which everything else here relies on.
pub static CONTEXT: LazyLock<Arc<CudaContext>> = LazyLock::new(|| CudaContext::new(0).expect("no GPU"));

/// A kernel that takes longer is taken to hang.
const PATIENCE: Duration = Duration::from_secs(5);

/// Waits for the kernels launched so far. It gives their fault, or that one is not ready in time.
pub fn wait(patience: Duration) -> Result<(), DriverError> {
    let start = Instant::now();
    loop {
        let status = unsafe { sys::cuStreamQuery(ptr::null_mut()) };
        if status != sys::CUresult::CUDA_ERROR_NOT_READY || start.elapsed() > patience {
            return status.result();
        }
    }
}

/// Global memory.
pub struct Buffer {
    pub address: u64,
    pub bytes: usize,
}

impl Buffer {
    pub fn holding<T: Pod>(values: &[T]) -> Self {
        let bytes = size_of_val(values);
        let buffer = Self { address: unsafe { result::malloc_sync(bytes) }.unwrap(), bytes };
        buffer.write(values);
        buffer
    }

    /// Overwrites the start.
    pub fn write<T: Pod>(&self, values: &[T]) {
        assert!(size_of_val(values) <= self.bytes);
        unsafe { result::memcpy_htod_sync(self.address, values) }.unwrap();
    }

    /// Waits for the kernels launched so far, and reads the first `count` values.
    pub fn read<T: Pod>(&self, count: usize) -> Vec<T> {
        assert!(count * size_of::<T>() <= self.bytes);
        wait(PATIENCE).expect("a kernel faults or hangs");
        let mut values = vec![T::zeroed(); count];
        unsafe { result::memcpy_dtoh_sync(&mut values, self.address) }.unwrap();
        values
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // This fails only after an error that has been reported.
        let _ = unsafe { result::free_sync(self.address) };
    }
}

/// Machine code, which stays loaded until the run ends.
pub struct Module(sys::CUmodule);

impl Module {
    pub fn load(path: &Path) -> Self {
        let name = path.display().to_string();
        Self::compile(fs::read(path).unwrap_or_else(|error| panic!("{name}: {error}")), &name)
    }

    /// Takes PTX, which the driver compiles, or a cubin.
    pub fn compile(mut image: Vec<u8>, name: &str) -> Self {
        image.push(0);
        let mut log = [0_u8; 4096];
        let mut options =
            [sys::CUjit_option::CU_JIT_ERROR_LOG_BUFFER, sys::CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), log.len() as *mut c_void];
        let mut module = ptr::null_mut();
        let status = unsafe {
            sys::cuModuleLoadDataEx(&mut module, image.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr())
        };
        let log = String::from_utf8_lossy(&log);
        status.result().unwrap_or_else(|error| panic!("{name}: {error}\n{}", log.trim_end_matches('\0')));
        Self(module)
    }

    pub fn kernel(&self, name: &str) -> Kernel {
        let function = unsafe { result::module::get_function(self.0, CString::new(name).unwrap()) };
        Kernel(function.unwrap_or_else(|error| panic!("{name}: {error}")))
    }
}

/// The threads of a launch.
#[derive(Clone, Copy)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub cluster: Option<[u32; 3]>,
    pub shared_bytes: u32,
}

impl Grid {
    pub const fn line(blocks: u32, threads: u32) -> Self {
        Self { blocks: [blocks, 1, 1], threads: [threads, 1, 1], cluster: None, shared_bytes: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Kernel(sys::CUfunction);

impl Kernel {
    /// A parameter narrower than 64 bits takes the low bits of its argument.
    pub fn launch(self, grid: Grid, arguments: &[u64]) {
        let mut pointers: Vec<_> = arguments.iter().map(|argument| ptr::from_ref(argument) as *mut c_void).collect();
        let [x, y, z] = grid.cluster.unwrap_or_default();
        let mut cluster = sys::CUlaunchAttribute {
            id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
            pad: [0; 4],
            value: unsafe { mem::zeroed() },
        };
        (cluster.value.clusterDim.x, cluster.value.clusterDim.y, cluster.value.clusterDim.z) = (x, y, z);
        let config = sys::CUlaunchConfig {
            gridDimX: grid.blocks[0],
            gridDimY: grid.blocks[1],
            gridDimZ: grid.blocks[2],
            blockDimX: grid.threads[0],
            blockDimY: grid.threads[1],
            blockDimZ: grid.threads[2],
            sharedMemBytes: grid.shared_bytes,
            hStream: ptr::null_mut(),
            attrs: &mut cluster,
            numAttrs: grid.cluster.is_some().into(),
        };
        if grid.shared_bytes > 0 {
            let limit = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            unsafe { result::function::set_function_attribute(self.0, limit, grid.shared_bytes as i32) }.unwrap();
        }
        unsafe { sys::cuLaunchKernelEx(&config, self.0, pointers.as_mut_ptr(), ptr::null_mut()) }.result().unwrap();
    }
}

/// How long the GPU takes over what `work` launches.
pub fn seconds(work: impl FnOnce()) -> f64 {
    let stream = CONTEXT.default_stream();
    let now = || stream.record_event(Some(sys::CUevent_flags::CU_EVENT_DEFAULT)).unwrap();
    let start = now();
    work();
    f64::from(start.elapsed_ms(&now()).unwrap()) / 1e3
}
