//! The archive and the wheel, for machines with no Rust and an older C library.
//!
//! Both hold one binary. It carries the libraries that go into users' programs, so those are built
//! against the old C library too.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use lanecount_testkit::{tools_dir, workspace};

use crate::install;
use crate::process::run;

/// The minor version of the oldest glibc.
const GLIBC: u32 = 28;
const OUT: &str = "target/dist";
const CONTENTS: [&str; 6] =
    ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "docs", "examples"];

pub fn dist() -> Result<()> {
    let (compiler, build) = (old_compiler()?, workspace().join("target/dist-build"));
    let name = format!("lanecount-{}-x86_64-linux", env!("CARGO_PKG_VERSION"));
    let staged = build.join(&name);
    for folder in [Path::new(OUT), &staged] {
        if folder.exists() {
            fs_err::remove_dir_all(folder)?;
        }
        fs_err::create_dir_all(folder)?;
    }

    // Rust links with its own LLD, which the emulators need, only through a compiler named `cc`.
    let first = build.join("compiler");
    fs_err::create_dir_all(&first)?;
    run(Command::new("ln").arg("-sf").arg(compiler).arg(first.join("cc")))?;
    let usual = env::var_os("PATH").unwrap_or_default();
    let path = [first].into_iter().chain(env::split_paths(&usual));
    run(Command::new(install::python_tool("maturin")?)
        .args(["build", "--release", "--locked", "--out", OUT])
        .args(["--compatibility", &format!("manylinux_2_{GLIBC}")])
        .env("CARGO_TARGET_DIR", &build)
        .env("CC", "cc")
        .env("PATH", env::join_paths(path)?))?;

    let binary = build.join("release/lanecount");
    let newest = newest_glibc(&fs_err::read(&binary)?);
    ensure!(newest <= GLIBC, "the binary, or a library in it, needs glibc 2.{newest}");
    run(Command::new("cp").arg("-r").arg(binary).args(CONTENTS).arg(&staged))?;
    let archive = format!("{OUT}/{name}.tar.gz");
    run(Command::new("tar")
        .args(["--owner=0", "--group=0", "--sort=name", "-czf", &archive, "-C"])
        .arg(&build)
        .arg(&name))?;
    for entry in fs_err::read_dir(OUT)? {
        println!("{}", entry?.path().display());
    }
    Ok(())
}

/// gcc from conda-forge, with the headers and libraries of the old glibc.
fn old_compiler() -> Result<PathBuf> {
    let folder = format!("glibc-2.{GLIBC}");
    install::conda(&folder, &format!("gcc_impl_linux-64=13 sysroot_linux-64=2.{GLIBC}"))?;
    let prefix = tools_dir().join(folder);
    let compiler = prefix.join("bin/x86_64-conda-linux-gnu-gcc");
    ensure!(compiler.exists(), "the compiler for the old C library needs micromamba");

    // conda has every link search its own folder, which users do not have.
    let asked = Command::new(&compiler).arg("-print-file-name=specs").output()?;
    let specs = PathBuf::from(String::from_utf8(asked.stdout)?.trim_end());
    let text = fs_err::read_to_string(&specs).context("conda's gcc has no specs")?;
    let without = text.replace(&format!("-rpath {}/lib", prefix.display()), "");
    if without != text {
        fs_err::write(specs, without)?;
    }
    Ok(compiler)
}

/// maturin checks the binary, but does not see the libraries that it carries.
fn newest_glibc(binary: &[u8]) -> u32 {
    const PREFIX: &[u8] = b"\0GLIBC_2.";
    let minor = |at: usize| {
        let digits = binary[at + PREFIX.len()..].split(|byte| !byte.is_ascii_digit()).next()?;
        str::from_utf8(digits).ok()?.parse().ok()
    };
    memchr::memmem::find_iter(binary, PREFIX).filter_map(minor).max().unwrap_or(0)
}

#[test]
fn the_newest_version_is_found_anywhere_in_a_file() {
    assert_eq!(newest_glibc(b"\0GLIBC_2.2.5\0GLIBC_2.34\0x\0GLIBC_2.9\0GLIBC_PRIVATE"), 34);
}
