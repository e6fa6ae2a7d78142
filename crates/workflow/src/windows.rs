//! What `unix.rs` does, as far as Windows can. The rest is refused.

use std::ffi::OsString;
use std::fs::Metadata;
use std::io;
use std::process::{Child, Command, ExitStatus};

use tempfile::TempDir;

fn unsupported(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, format!("{what} is not supported on Windows"))
}

pub fn wait(mut child: Child, _: impl FnMut()) -> io::Result<ExitStatus> {
    child.wait()
}

/// It is never known.
pub fn has_ended(_: &str, _: i32) -> bool {
    false
}

pub fn shell_status(status: ExitStatus) -> Option<i32> {
    status.code()
}

pub fn shareable_folder() -> io::Result<TempDir> {
    Err(unsupported("sharing marks with a device"))
}

pub fn is_program(file: Metadata) -> bool {
    file.is_file()
}

pub fn file_with_mode(_: &std::path::Path, _: u32) -> io::Result<tempfile::NamedTempFile> {
    Err(unsupported("`lanecount wrap`"))
}

pub fn become_command(_: &mut Command) -> io::Error {
    unsupported("a compiler's shim")
}

pub fn parent_program() -> Option<OsString> {
    None
}
