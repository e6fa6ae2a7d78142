//! Writes the stand-ins that take the place of the linker's hooks on Windows.

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let out = std::env::var("OUT_DIR").expect("cargo sets it");
    std::fs::write(Path::new(&out).join("stand_ins.rs"), lanecount_hooks::stand_ins())
        .expect("OUT_DIR is writable");
}
