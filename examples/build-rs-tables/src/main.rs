//! Says what a Clang builtin becomes on an architecture, from tables that `build.rs` generates:
//!
//! ```text
//! cargo run -p build-rs-tables --example lower -- __nvvm_redux_sync_add sm_80
//! ```

mod tables {
    include!(concat!(env!("OUT_DIR"), "/tables/tables.rs"));
}

/// PTX 8.0.
const PTX: u32 = 80;

fn main() -> Result<(), String> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, architecture] = &arguments[..] else { return Err("give a builtin and an architecture".into()) };
    let builtin = tables::find_builtin(name).ok_or("unknown builtin")?;
    let architecture = tables::find_architecture(architecture).ok_or("unknown architecture")?;
    let need = tables::convention(builtin).ok_or("this builtin cannot work")?.need;
    if tables::missing(need, architecture, PTX).is_some() {
        return Err(format!("{name} needs {}", need.text()));
    }
    for intrinsic in tables::choices(builtin).iter().filter_map(|choice| choice.intrinsic) {
        for opcode in tables::opcodes(intrinsic) {
            println!("{name} -> {} -> {}", intrinsic.name(), opcode.spelling());
        }
    }
    Ok(())
}
