//! Host counts from gcc, through its own `gcov`: the format of its data changes with each release.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use lanecount_profile::device::Position;
use rayon::prelude::*;
use serde::Deserialize;

use crate::Error;
use crate::count::Contribution;
use crate::model::{Arm, Coverage, Function, Line, Place, Tally};

#[derive(Deserialize)]
struct Unit {
    current_working_directory: PathBuf,
    files: Vec<GcovFile>,
}

#[derive(Deserialize)]
struct GcovFile {
    file: String,
    functions: Vec<GcovFunction>,
    lines: Vec<GcovLine>,
}

#[derive(Deserialize)]
struct GcovFunction {
    name: String,
    start_line: u32,
    start_column: u32,
    end_line: u32,
    execution_count: u64,
}

/// A line of a template comes once for each instance.
#[derive(Deserialize)]
struct GcovLine {
    line_number: u32,
    count: u64,
    branches: Vec<GcovArm>,
}

#[derive(Deserialize)]
struct GcovArm {
    count: u64,
    throw: bool,
}

/// Reads a `.gcda` file, or every unit under a folder.
pub fn read(path: &Path) -> Result<Vec<Contribution>, Error> {
    // A unit that never ran has notes but no data, and still counts against the total.
    let is_gcovs = |file: &Path| file.extension().is_some_and(|it| it == "gcda" || it == "gcno");
    let mut files =
        lanecount_profile::find_files(path, is_gcovs).map_err(|it| Error::file(path, it))?;
    files.retain(|file| is_gcovs(file));
    let data: BTreeSet<_> = files.iter().map(|file| file.with_extension("gcda")).collect();
    let units: Vec<Unit> = data.par_iter().map(|it| run_gcov(it)).collect::<Result<_, _>>()?;
    let mut contributions = Vec::new();
    for unit in units {
        for file in unit.files {
            let source = unit.current_working_directory.join(&file.file);
            let mut contribution = super::foreign(source.to_string_lossy().into(), file.coverage());
            contribution.file.system = is_system(&source);
            contributions.push(contribution);
        }
    }
    Ok(contributions)
}

/// gcc also counts in the system's headers, in CUDA's, and in the stubs that nvcc writes.
fn is_system(source: &Path) -> bool {
    ["/usr/include", "/usr/lib"].iter().any(|folder| source.starts_with(folder))
        || source.to_string_lossy().ends_with(".cudafe1.stub.c")
        || source.ancestors().any(|folder| folder.join("cuda_runtime.h").exists())
}

fn run_gcov(data: &Path) -> Result<Unit, Error> {
    let gcov = std::env::var_os("GCOV").unwrap_or_else(|| "gcov".into());
    let failure = |cause: &str| {
        let advice = "set GCOV to the gcov of the gcc that built it";
        Error::file(data, format!("{}: {cause}; {advice}", gcov.display()))
    };
    let output = Command::new(&gcov)
        .args(["--json-format", "--stdout", "--branch-probabilities"])
        .arg(std::path::absolute(data)?)
        .output()
        .map_err(|error| failure(&error.to_string()))?;
    if !output.status.success() {
        let messages = String::from_utf8_lossy(&output.stderr);
        return Err(failure(messages.lines().next().unwrap_or("failed")));
    }
    serde_json::from_slice(&output.stdout).map_err(|error| failure(&error.to_string()))
}

impl GcovFile {
    fn coverage(&self) -> Coverage {
        let mut coverage = Coverage::default();
        for GcovLine { line_number, count, branches } in &self.lines {
            coverage.lines.push(Line { number: *line_number, tally: Tally::of_lanes(*count) });
            // gcc makes a branch of every call that may throw: its return, then its exception.
            let is_call = |index: usize| branches[index..].iter().take(2).any(|arm| arm.throw);
            let arms = (0..branches.len()).filter(|&it| !is_call(it)).map(|it| &branches[it]);
            let place = Place::on_line(*line_number, [0; 3]);
            for (index, arm) in (0..).zip(arms) {
                coverage.arms.push(Arm { place, index, tally: Tally::of_lanes(arm.count) });
            }
        }
        for function in &self.functions {
            let start = Position { line: function.start_line, column: function.start_column };
            let entry = Tally::of_lanes(function.execution_count);
            let outline = Function::outline(&function.name, start, function.end_line, entry);
            coverage.functions.push(outline);
        }
        coverage
    }
}
