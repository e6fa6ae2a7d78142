//! Writes the rule for `make` that nvcc would have written.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use lanecount_source::LineMarker;

use super::arguments::Arguments;
use super::script::{Stage, Step};

/// `earlier` are the steps before `step`, and end with a preprocessing of the rule's source.
pub fn write(step: &Step, earlier: &[Step], arguments: &Arguments) -> io::Result<()> {
    let preprocessings = || earlier.iter().filter(|step| step.stage == Stage::Preprocess);
    let source = preprocessings().next_back().map_or("", |step| &step.input);
    let keeps_system = !arguments.has(["-MMD", "--generate-nonsystem-dependencies-with-compile"]);
    let mut seen = HashSet::new();
    let mut files = Vec::new();
    for preprocessing in preprocessings().filter(|step| step.input == source) {
        for marker in LineMarker::all(&fs_err::read(preprocessing.output())?) {
            if seen.insert(marker.file.clone()) && (keeps_system || !marker.enters_system) {
                files.push(marker.file.replace(' ', "\\ "));
            }
        }
    }

    let mut rule = format!("{} : {}\n", target(source, arguments), files.join(" \\\n    "));
    if arguments.has(["-MP", "--generate-dependency-targets"]) {
        rule.extend(files.iter().skip(1).map(|header| format!("\n{header}:\n")));
    }
    let path = step.job.arguments.first().ok_or(io::Error::other("dependencies have no file"))?;
    lanecount_profile::write_atomically(path, rule)
}

fn target(source: &str, arguments: &Arguments) -> String {
    let object = Path::new(Path::new(source).file_name().unwrap_or_default()).with_extension("o");
    let named = arguments.value(["-MT", "--dependency-target-name"]).or(arguments.output());
    let folder = Path::new(arguments.value(["-odir", "--output-directory"]).unwrap_or_default());
    folder.join(named.map_or(&*object, Path::new)).to_string_lossy().into()
}
