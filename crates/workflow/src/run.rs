//! Runs a program so that the profiles of all its processes land in one folder.

use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use lanecount_embedded::without_percent;
use lanecount_jit::{Environment, Settings};
use lanecount_profile::device::{Marks, Test};

use crate::environment::{emulate, prepend};
use crate::fold::fold;
use crate::{marks, system};

pub struct Run<'a> {
    pub folder: &'a Path,
    pub emulate: bool,
    /// Also keep each test's counts apart.
    pub per_test: bool,
    /// Also count the kernels that are compiled while the program runs.
    pub jit: Option<Settings>,
    pub program: &'a OsStr,
    pub arguments: &'a [OsString],
}

pub struct Finished {
    pub status: ExitStatus,
    /// How many profiles the program wrote, unless they could not be folded. Then they stay as they
    /// are, and still add up.
    pub profiles: io::Result<usize>,
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("cannot run {}", program.display())]
    Start { program: PathBuf, source: io::Error },
    #[error(transparent)]
    Jit(#[from] lanecount_jit::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Run<'_> {
    pub fn start(&self) -> Result<Finished, RunError> {
        fs_err::create_dir_all(self.folder)?;
        let token = format!("{:016x}", RandomState::new().hash_one(std::process::id()));
        let mut command = Command::new(self.program);
        // Absolute, since the program may change its folder. `%m` parts its shared libraries.
        let folder = without_percent(&std::path::absolute(self.folder)?)?;
        command
            .args(self.arguments)
            .env("LLVM_PROFILE_FILE", folder.join(format!("host.{token}-%h@%p-%m.profraw")));
        command.envs(self.per_test.then_some((Test::SWITCH_VARIABLE, "1")));
        if self.emulate {
            emulate(&mut command, &lanecount_embedded::emulator_dir()?);
        }
        let jit = self.jit.as_ref().map(|settings| Environment::new(settings, self.folder, &token));
        let jit = jit.transpose()?;
        if let Some(jit) = &jit {
            prepend(&mut command, "LD_PRELOAD", jit.library.as_os_str());
            // AddressSanitizer otherwise refuses to start behind another library.
            prepend(&mut command, "ASAN_OPTIONS", OsStr::new("verify_asan_link_order=0"));
            prepend(&mut command, "PYTHONPATH", jit.hooks.as_os_str());
            command.envs(jit.variables.iter().cloned());
        }
        let marks = system::shareable_folder();
        command.envs(marks.iter().map(|folder| (Marks::FOLDER_VARIABLE, folder.path())));
        let child = command
            .spawn()
            .map_err(|source| RunError::Start { program: self.program.into(), source })?;

        let mut early = 0;
        let has_ended =
            |name: &str| writer(name, &token).is_some_and(|(at, id)| system::has_ended(at, id));
        // A failure here leaves the files for the last fold, which reports it.
        let status =
            system::wait(child, || early += fold(self.folder, &token, &has_ended).unwrap_or(0))?;
        let recovered =
            marks.map_or(Ok(()), |marks| marks::recover(marks.path(), self.folder, &token));
        let settled =
            jit.map_or(Ok(()), |jit| jit.session.settle().map(drop).map_err(io::Error::other));
        let late = recovered
            .and(settled)
            .and_then(|()| fold(self.folder, &token, &|name| name.contains(&token)));
        Ok(Finished { status, profiles: late.map(|late| early + late) })
    }
}

/// The machine and the process that write the file of this name.
pub(crate) fn writer<'a>(name: &'a str, token: &str) -> Option<(&'a str, i32)> {
    let (machine, rest) = name.split_once(token)?.1.strip_prefix('-')?.rsplit_once('@')?;
    Some((machine, rest.split('-').next()?.parse().ok()?))
}
