//! The `nvgen` command.

/// Rendering makes many small strings, which this allocator serves faster than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    nvgen::cli::main()
}
