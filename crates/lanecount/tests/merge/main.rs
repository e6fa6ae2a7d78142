//! `lanecount merge` and `lanecount show` as a script would run them, beside llvm-profdata.

mod bad_input;
mod flags;
mod real_programs;

use std::path::{Path, PathBuf};
use std::process::Command;

use lanecount_profile::{Flags, Profile, Record, raw};
use lanecount_testkit::{llvm_tool, stdout_of};
use tempfile::TempDir;

/// An empty folder, in which commands run.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn command(&self, program: impl AsRef<Path>, words: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path()).args(words.split_whitespace());
        command
    }

    fn lanecount(&self, words: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_lanecount"), words)
    }

    fn llvm(&self, tool: &str, words: &str) -> Command {
        self.command(llvm_tool(tool), words)
    }

    /// Both tools must succeed and print the same, which is returned.
    #[track_caller]
    fn both(&self, words: &str) -> String {
        let ours = stdout_of(&mut self.lanecount(words));
        assert_eq!(ours, stdout_of(&mut self.llvm("llvm-profdata", words)), "{words}");
        ours
    }

    /// What lanecount prints on standard error, as it fails with status 1.
    #[track_caller]
    fn refusal(&self, words: &str) -> String {
        let output = self.lanecount(words).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{words}");
        String::from_utf8(output.stderr).unwrap()
    }
}

/// A function `ran` with this count, and a function `never`.
fn profile(flags: Flags, count: u64) -> Profile {
    let record = |name: &str, count| Record {
        name: name.into(),
        hash: 1,
        counts: vec![count, 0],
        ..Record::default()
    };
    Profile { flags, records: vec![record("ran", count), record("never", 0)], ..Profile::default() }
}

fn raw_v10(count: u64) -> Vec<u8> {
    raw::write(&profile(Flags::IR, count), raw::Version::V10)
}
