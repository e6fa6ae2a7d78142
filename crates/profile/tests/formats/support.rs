//! Files for tests, and the two tools that are compared on them.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::process::Command;

use lanecount_profile::merge::{Input, Merged, merge};
use lanecount_profile::{Format, Profile, indexed, raw};
use lanecount_testkit::llvm_tool;
use tempfile::TempDir;

pub const V10: Format = Format::Raw(raw::Version::V10);
pub const V11: Format = Format::Raw(raw::Version::V11);
pub const V13: Format = Format::Indexed(indexed::Version::V13);
pub const V14: Format = Format::Indexed(indexed::Version::V14);
pub const BINARY_FORMATS: [Format; 4] = [V10, V11, V13, V14];

pub struct Folder {
    root: TempDir,
    files: usize,
}

impl Folder {
    pub fn new() -> Self {
        Self { root: tempfile::tempdir().unwrap(), files: 0 }
    }

    pub fn new_path(&mut self) -> PathBuf {
        self.files += 1;
        self.root.path().join(self.files.to_string())
    }

    pub fn put_bytes(&mut self, bytes: &[u8]) -> Input {
        let path = self.new_path();
        std::fs::write(&path, bytes).unwrap();
        Input::new(path)
    }

    pub fn put(&mut self, profile: &Profile, format: Format) -> Input {
        self.put_bytes(&profile.to_bytes(format))
    }
}

pub fn weighted(input: Input, weight: u64) -> Input {
    Input { weight: NonZeroU64::new(weight).unwrap(), ..input }
}

pub fn merge_on(threads: usize, inputs: &[Input]) -> Merged {
    merge(inputs, NonZeroUsize::new(threads), || ())
}

/// The sum of inputs that must all be valid.
#[track_caller]
pub fn sum_of(inputs: &[Input]) -> Profile {
    let merged = merge_on(2, inputs);
    assert!(merged.failures.is_empty(), "{:?}", merged.failures);
    merged.profile
}

pub fn llvm_profdata(subcommand: &str) -> Command {
    let mut command = Command::new(llvm_tool("llvm-profdata"));
    command.arg(subcommand);
    command
}

pub fn llvm_merge(inputs: &[Input]) -> Command {
    let mut command = llvm_profdata("merge");
    command.args(["-j", "1", "--keep-vtable-symbols"]);
    for Input { path, weight } in inputs {
        command.arg(format!("--weighted-input={weight},{}", path.display()));
    }
    command
}
