//! The profiles to merge. They are made once, and kept in the target folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use lanecount_profile::{Profile, raw, write_atomically};
use lanecount_testkit::{llvm_tool, succeed};

const RUNS: usize = 64;

/// Raw profiles that a clang-built program wrote.
pub fn runs(folder: &Path) -> Vec<PathBuf> {
    std::fs::create_dir_all(folder).unwrap();
    let program = cached(folder.join("program"), |path| {
        eprintln!("compiling a program of 50,000 functions");
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/merge/program.cpp");
        let mut clang = Command::new(llvm_tool("clang++"));
        succeed(clang.args(["-std=c++17", "-fprofile-instr-generate", source, "-o"]).arg(path));
    });
    let run = |seed: usize| {
        cached(folder.join(format!("run-{seed}.profraw")), |path| {
            succeed(Command::new(&program).arg(seed.to_string()).env("LLVM_PROFILE_FILE", path));
        })
    };
    (0..RUNS).map(run).collect()
}

/// Each run as llvm-profdata indexes it.
pub fn indexed(folder: &Path, runs: &[PathBuf]) -> Vec<PathBuf> {
    let index = |(number, run)| {
        cached(folder.join(format!("shard-{number}.profdata")), |path| {
            let mut llvm_profdata = Command::new(llvm_tool("llvm-profdata"));
            succeed(llvm_profdata.arg("merge").arg(run).arg("-o").arg(path));
        })
    };
    runs.iter().enumerate().map(index).collect()
}

/// Each run with names of its own, so that no two have a function in common.
pub fn unrelated(folder: &Path, runs: &[PathBuf]) -> Vec<PathBuf> {
    let rename = |(number, run)| {
        cached(folder.join(format!("unrelated-{number}.profraw")), |path| {
            let mut profile = Profile::read(run).unwrap();
            for record in &mut profile.records {
                record.name.extend(format!(".{number}").bytes());
            }
            write_atomically(path, raw::write(&profile, raw::Version::V10)).unwrap();
        })
    };
    runs.iter().enumerate().map(rename).collect()
}

fn cached(path: PathBuf, make: impl FnOnce(&Path)) -> PathBuf {
    if !path.exists() {
        make(&path);
    }
    path
}
