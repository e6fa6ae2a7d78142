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
fn the_newer_architectures() {
    check("kernels", "gfx950", "-O2");
    check("everyday", "gfx1100", "-O2");
    check("integers", "gfx1201", "-O1");
}

#[test]
fn matrix_cores() {
    for arch in ["gfx90a", "gfx950", "gfx1100", "gfx1201"] {
        check("matrices", arch, "-O2");
    }
}

#[test]
#[ignore = "compiles for about a quarter of an hour"]
fn every_architecture_at_every_level() {
    for name in ["integers", "floats", "kernels", "everyday"] {
        for arch in ["gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"] {
            for level in ["-O0", "-O1", "-O2", "-O3"] {
                // Unoptimised, HIP 5.2's headers leave in instructions that these two lack.
                let unbuildable =
                    [("everyday", "gfx1100"), ("everyday", "gfx1201"), ("kernels", "gfx1201")];
                if level != "-O0" || !unbuildable.contains(&(name, arch)) {
                    check(name, arch, level);
                }
            }
        }
    }
}
