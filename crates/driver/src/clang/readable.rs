//! Hands clang the profile of a user's own `-fprofile-use` in a version that it reads. Those before
//! 22 refuse the one that `lanecount merge` writes by default.

use std::io::Read;
use std::path::{Path, PathBuf};

use lanecount_profile::{Format, Profile, name_hash, write_atomically};

use super::cc1::Cc1;
use crate::error::Failure;
use crate::job::Job;

const FLAG: &str = "-fprofile-instrument-use-path=";

/// The job's profile, if its version is newer than the compiler.
pub fn too_new(job: &Job) -> Option<&str> {
    let (path, mut header) = (job.joined(FLAG)?, [[0; 4]; 3]);
    std::fs::File::open(path).ok()?.read_exact(header.as_flattened_mut()).ok()?;
    (u32::from_le_bytes(header[2]) > Cc1::indexed_version(job) as u32).then_some(path)
}

fn copy_of(path: &str, scratch: &Path) -> PathBuf {
    scratch.join(format!("{:016x}.profdata", name_hash(path.as_bytes())))
}

/// The job with a copy in place of a profile that is too new. What is no profile is left for clang.
pub fn job(job: &Job, scratch: &Path) -> Result<Job, Failure> {
    let Some(path) = too_new(job) else { return Ok(job.clone()) };
    let copy = copy_of(path, scratch);
    if !copy.exists() {
        let Ok(profile) = Profile::read(path) else { return Ok(job.clone()) };
        fs_err::write(&copy, profile.to_bytes(Format::Indexed(Cc1::indexed_version(job))))?;
    }
    Ok(job.clone().without(|it| it.starts_with(FLAG)).with([format!("{FLAG}{}", copy.display())]))
}

/// After `job` has run with a copy, has `make` depend on the profile itself.
pub fn mend_dependencies(job: &Job, scratch: &Path) -> Result<(), Failure> {
    let rules = job.value("-dependency-file").filter(|it| Path::new(it).is_file());
    if let Some((rules, path)) = rules.zip(too_new(job)) {
        let [copy, own] = [&copy_of(path, scratch), Path::new(path)].map(as_dependency);
        write_atomically(rules, fs_err::read_to_string(rules)?.replace(&copy, &own))?;
    }
    Ok(())
}

fn as_dependency(path: &Path) -> String {
    path.to_string_lossy().replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$")
}
