//! Which of the files of a job of clang's are measured, and what they define.

use std::path::{Path, PathBuf};

use lanecount_llvm::FileRole;
use lanecount_profile::device::{Detail, SourceMap};
use lanecount_profile::real_path;
use lanecount_source::Marked;

use super::cc1::Cc1;
use crate::error::Failure;
use crate::job::Job;
use crate::scope::Scope;

pub struct Roles<'a> {
    pub scope: Scope<'a>,
    cc1: &'a Cc1<'a>,
    system_dirs: Vec<PathBuf>,
    /// The user's own profile flags ask for all that is not the system's.
    takes_all: bool,
}

impl<'a> Roles<'a> {
    pub fn new(scope: Scope<'a>, cc1: &'a Cc1, has_own_flags: bool) -> Self {
        let takes_all = has_own_flags && !scope.has_includes();
        Self { scope, cc1, system_dirs: cc1.system_dirs(), takes_all }
    }

    /// `outside` is for a file that is neither in scope nor excluded.
    pub fn of(&self, path: &Path, outside: FileRole) -> FileRole {
        let real = real_path(path);
        let is_system =
            real != self.scope.source && self.system_dirs.iter().any(|it| real.starts_with(it));
        match self.scope.is_excluded(path) {
            true => FileRole::Ignored,
            false if (self.takes_all && !is_system) || self.scope.holds(path, is_system) => {
                FileRole::Measured
            }
            false => outside,
        }
    }

    /// Has clang's coverage name every file that may be in scope, and by a path that leads to it.
    pub fn mapping_all(&self, job: Job) -> Result<Job, Failure> {
        let folder = format!("-fcoverage-compilation-dir={}", std::env::current_dir()?.display());
        let renames = |word: &str| {
            word.starts_with("-fcoverage-prefix-map=")
                || word.starts_with("-fcoverage-compilation-dir=")
        };
        let job = job.without(|word| renames(word) && !self.takes_all);
        let has_folder = job.joined("-fcoverage-compilation-dir=").is_some();
        // Before 17, clang has no such option.
        let is_able = super::cc1::release(&job).is_none_or(|release| release >= 17);
        let system_headers = ["-mllvm", "-system-headers-coverage"]
            .into_iter()
            .filter(|_| is_able && self.scope.has_includes());
        Ok(job.with((!has_folder).then_some(folder)).with(system_headers))
    }

    /// Clang maps every unused function but the templates that were never instantiated.
    pub fn outline(
        &self,
        options: lanecount_source::Options,
        detail: Detail,
        map: &mut SourceMap,
        scratch: &Path,
    ) -> Result<(), Failure> {
        let text = self.cc1.preprocess(scratch)?;
        Marked::of_preprocessed(&text, options, &mut |name, is_system| {
            self.scope.file(name, is_system || Path::new(name).starts_with(scratch))
        })
        .outline(detail, map);
        Ok(())
    }
}
