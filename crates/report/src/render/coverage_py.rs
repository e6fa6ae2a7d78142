//! coverage.py's data file. Only the user's coverage.py knows which arcs it will look for, so a
//! script of ours writes the file through it, from the JSON report.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::json;
use crate::{Error, Report};

const SCRIPT: &str = include_str!("../../../../python/lanecount/coverage_data.py");

/// Without `output`, coverage.py's own settings name the file.
pub fn write(report: &Report, output: Option<&Path>) -> Result<(), Error> {
    let python = python();
    let failed = |how: String| Error::CoveragePy(format!("{} {how}", python.display()));
    let mut command = Command::new(&python);
    command.args(["-c", SCRIPT]).args(output).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| failed(format!("did not start: {error}")))?;
    // If Python has stopped reading, its own message says why.
    let _ = child.stdin.take().map(|mut it| it.write_all(json::render(report, None).as_bytes()));
    let finished = child.wait_with_output()?;
    let messages = String::from_utf8_lossy(&finished.stderr);
    let cause = messages.lines().last().unwrap_or_default();
    finished.status.success().then_some(()).ok_or_else(|| failed(format!("failed: {cause}")))
}

/// The wheel puts this program beside the Python of its environment.
fn python() -> PathBuf {
    let beside = std::env::current_exe().map(|program| program.with_file_name("python3"));
    beside.ok().filter(|python| python.exists()).unwrap_or("python3".into())
}
