//! Machine code, against what the host computes.
//!
//! Compiling takes all the time, so the programs share out the architectures and the levels.

use crate::program::{build, emulated, passes};

fn check(name: &str, arch: &str, level: &str) {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join(format!("{name}-{arch}{level}"));
    if let Some(program) = build(program, arch, &[level, &format!("{name}.hip")]) {
        passes(&mut emulated(&program));
    }
}

#[test]
fn integer_arithmetic() {
    check("integers", "gfx1030", "-O2");
}

#[test]
fn floating_point_arithmetic() {
    check("floats", "gfx942", "-O3");
}

#[test]
fn whole_kernels() {
    check("kernels", "gfx90a", "-O0");
}

#[test]
fn functions_of_the_headers() {
    check("everyday", "gfx1030", "-O1");
}

#[test]
#[ignore = "compiles for about eight minutes"]
fn every_architecture_at_every_level() {
    for name in ["integers", "floats", "kernels", "everyday"] {
        for arch in ["gfx90a", "gfx942", "gfx1030"] {
            for level in ["-O0", "-O1", "-O2", "-O3"] {
                check(name, arch, level);
            }
        }
    }
}
