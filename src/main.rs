//! The `nvgen` command.

fn main() -> std::process::ExitCode {
    nvgen::cli::main()
}
