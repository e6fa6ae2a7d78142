//! Reads every kind of input into contributions to source files.

mod binary;
mod gcov;
mod host;
mod lcov;
mod units;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lanecount_profile::device::{DeviceCounts, SourceFile};
use lanecount_profile::{Profile, find_profiles};

use crate::count::Contribution;
use crate::model::{Coverage, Notes, Side};
use crate::{Error, Options};

pub fn read(options: &Options) -> Result<(Vec<Contribution>, Notes), Error> {
    let mut notes = Notes::default();
    let mut device_counts = DeviceCounts::default();
    let mut runs = host::Runs::default();
    let (mut unreadable, mut of_dead_processes) = (Vec::new(), HashSet::new());
    for path in profile_paths(options)? {
        match read_profile(&path) {
            Ok(profile) => {
                if !profile.device.missing.is_empty() {
                    of_dead_processes.extend(host_files_of(&path));
                }
                device_counts.add(&profile.device, 1);
                runs.add(path, profile);
            }
            Err(cause) => unreadable.push((path, cause)),
        }
    }
    for (path, cause) in unreadable {
        let is_explained = of_dead_processes.contains(&path) && is_empty(&path);
        if !is_explained && !options.skip_unreadable {
            return Err(Error::Unreadable(cause));
        }
        notes.missing.insert(cause);
    }

    let mut mapped = HashSet::new();
    let mut contributions = units::count(&device_counts, options, &mut notes, &mut mapped)
        .map_err(|problem| Error::file(describe(&options.profiles), problem))?;
    contributions.extend(runs.count(&device_counts.programs, &mapped, options, &mut notes)?);
    if options.wants(Side::Host) {
        for path in &options.gcov {
            contributions.extend(gcov::read(path)?);
        }
        for path in &options.lcov {
            contributions.extend(lcov::read(path)?);
        }
    }
    if contributions.is_empty() && device_counts.is_empty() {
        let reason = notes.warnings.pop().or(notes.missing.pop_first()).unwrap_or_else(|| {
            format!("no source map in {}; build with `lanecount cc`", describe(&options.profiles))
        });
        return Err(Error::NothingToReport(reason));
    }
    Ok((contributions, notes))
}

/// Each file once, however many arguments lead to it.
fn profile_paths(options: &Options) -> Result<Vec<PathBuf>, Error> {
    let mut paths = Vec::new();
    for argument in &options.profiles {
        paths.extend(files_under(argument)?);
    }
    if paths.is_empty() && !options.profiles.is_empty() {
        return Err(Error::NoProfiles(describe(&options.profiles)));
    }
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    Ok(paths)
}

fn files_under(path: &Path) -> Result<Vec<PathBuf>, Error> {
    path.metadata().and_then(|_| find_profiles(path)).map_err(|error| Error::file(path, error))
}

/// A device file is named `TARGET[.NUMBER].HOST_FILE`.
fn host_files_of(device_file: &Path) -> Vec<PathBuf> {
    let name = device_file.file_name().unwrap_or_default().to_string_lossy();
    name.match_indices('.')
        .take(2)
        .map(|(dot, _)| device_file.with_file_name(&name[dot + 1..]))
        .collect()
}

/// LLVM's host runtime creates its file at start-up and fills it at exit.
fn is_empty(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0)
}

fn read_profile(path: &Path) -> Result<Profile, String> {
    if is_empty(path) {
        return Err(format!("{}: empty, so its process may have been killed", path.display()));
    }
    Profile::read(path).map_err(|error| error.to_string())
}

fn describe(paths: &[PathBuf]) -> String {
    match paths {
        [only] => only.display().to_string(),
        _ => "the given profiles".to_owned(),
    }
}

/// Host counts that another tool has already put on lines.
fn foreign(path: String, coverage: Coverage) -> Contribution {
    let file = SourceFile { path, digest: None, system: false };
    Contribution::new(file, Side::Host, coverage.into())
}
