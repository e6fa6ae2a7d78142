//! Adds up the profiles, with each process's counts once, while processes may still be writing.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lanecount_profile::device::DeviceCounts;
use lanecount_profile::{FolderLock, Origin, Profile, find_profiles, repeats};

use super::{describe, host};
use crate::model::Notes;
use crate::{Error, Options};

/// How often the folders are listed anew because a file has gone, before that is an error.
const MOST_LISTINGS: usize = 20;

#[derive(Default)]
pub struct Sum {
    pub device: DeviceCounts,
    pub runs: host::Runs,
}

/// One pass over some files.
#[derive(Default)]
struct Pass {
    sum: Sum,
    read: Vec<(PathBuf, Origin)>,
    unreadable: Vec<(PathBuf, String)>,
    /// The names that LLVM's files have for the processes that have not ended well.
    of_unfinished: HashSet<PathBuf>,
}

pub fn read(options: &Options, notes: &mut Notes) -> Result<Sum, Error> {
    let _lock = FolderLock::for_reading(&options.profiles);
    let mut pass = read_each_once(options)?;
    for _ in 1..MOST_LISTINGS {
        if pass.unreadable.iter().all(|(path, _)| path.exists()) {
            break;
        }
        pass = read_each_once(options)?;
    }
    for (path, cause) in pass.unreadable {
        let is_explained =
            is_from_run(&path) || (pass.of_unfinished.contains(&path) && is_empty(&path));
        if !is_explained && !options.skip_unreadable {
            return Err(Error::Unreadable(cause));
        }
        if !pass.of_unfinished.contains(&path) {
            notes.missing.insert(cause);
        }
    }
    Ok(pass.sum)
}

fn read_each_once(options: &Options) -> Result<Pass, Error> {
    let first = Pass::over(paths(options)?);
    let files: Vec<_> = first.read.iter().map(|(path, origin)| (&**path, origin)).collect();
    let repeats = repeats(&files)?;
    if repeats.is_empty() {
        return Ok(first);
    }
    let kept = first.read.into_iter().enumerate().filter(|(index, _)| !repeats.contains(index));
    let unreadable = first.unreadable.into_iter().map(|(path, _)| path);
    Ok(Pass::over(kept.map(|(_, (path, _))| path).chain(unreadable).collect()))
}

impl Pass {
    fn over(paths: Vec<PathBuf>) -> Self {
        let mut pass = Self::default();
        for path in paths {
            match read_profile(&path) {
                Ok(profile) => pass.add(path, profile),
                Err(cause) => pass.unreadable.push((path, cause)),
            }
        }
        pass
    }

    fn add(&mut self, path: PathBuf, mut profile: Profile) {
        if !profile.device.missing.is_empty() {
            self.of_unfinished.extend(host_files_of(&path));
        }
        self.read.push((path.clone(), std::mem::take(&mut profile.origin)));
        self.sum.device.add(&profile.device, 1);
        self.sum.runs.add(path, profile);
    }
}

/// Each file once, however many arguments lead to it.
fn paths(options: &Options) -> Result<Vec<PathBuf>, Error> {
    let mut paths = Vec::new();
    for path in &options.profiles {
        let found = path.metadata().and_then(|_| find_profiles(path));
        paths.extend(found.map_err(|error| Error::file(path, error))?);
    }
    if paths.is_empty() && !options.profiles.is_empty() {
        return Err(Error::NoProfiles(describe(&options.profiles)));
    }
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    Ok(paths)
}

/// Our files are named `TARGET[.NUMBER].HOST_FILE`.
fn host_files_of(own_file: &Path) -> Vec<PathBuf> {
    let name = own_file.file_name().unwrap_or_default().to_string_lossy();
    name.match_indices('.')
        .take(2)
        .map(|(dot, _)| own_file.with_file_name(&name[dot + 1..]))
        .collect()
}

/// LLVM's host runtime creates its file at start-up and fills it at exit.
fn is_empty(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0)
}

/// Whether it is LLVM's file for a process under `run`, which may be in the middle of writing it.
fn is_from_run(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.starts_with(b"host.") && name.contains(&b'@')
}

fn read_profile(path: &Path) -> Result<Profile, String> {
    if is_empty(path) {
        return Err(format!("{}: empty, so its process may have been killed", path.display()));
    }
    Profile::read(path).map_err(|error| error.to_string())
}
