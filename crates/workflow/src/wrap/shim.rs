//! What a shim does when a build starts it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, io};

use lanecount_driver::is_compiler;
use lanecount_profile::name_hash;

use super::{Shims, WrapError, cache_key, is_installed_compiler, is_ours, search_path};
use crate::system;

impl Shims {
    /// Mostly this process becomes the command, and then the call does not return.
    pub fn run(&self, program: &OsStr, arguments: &[OsString]) -> Result<ExitStatus, WrapError> {
        let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
        let is_for_cache = cache_key::is_started_by_cache();
        let mut command = if !is_compiler(program.as_ref()) || is_shim(program) {
            self.with_shim_inside(program, arguments)?
        } else if is_for_cache && has("-E") {
            return cache_key::preprocess(self.command(program)?, arguments, self.settings.key()?);
        } else if is_for_cache && (has("--dryrun") || has("-dryrun")) {
            return Err(WrapError::CacheBypassesShim);
        } else {
            let mut cc = self.command(env::current_exe()?)?;
            cc.arg("cc").args(&self.settings.options).arg("--").arg(program).args(arguments);
            cc
        };
        let source = system::become_command(&mut command);
        Err(WrapError::Start { program: command.get_program().into(), source })
    }

    fn command(&self, program: impl AsRef<OsStr>) -> io::Result<Command> {
        let mut command = Command::new(program);
        command.env("PATH", env::join_paths(search_path()).map_err(io::Error::other)?);
        for variable in &self.settings.variables {
            command.env_remove(variable);
        }
        command.env(super::SETTINGS_VARIABLE, self.settings.file.clone().unwrap_or_default());
        Ok(command)
    }

    /// CMake puts our launcher before the project's own, as in `launch ccache /usr/bin/g++`. The
    /// cache must stay outermost, so the compiler behind it is exchanged for a shim.
    fn with_shim_inside(&self, program: &OsStr, arguments: &[OsString]) -> io::Result<Command> {
        let mut arguments = arguments.to_vec();
        // A launcher may take several, and compare them, as Kokkos's does.
        let first = arguments.iter().position(|word| is_installed_compiler(word));
        let compilers = arguments.iter_mut().skip(first.unwrap_or(usize::MAX));
        for compiler in compilers.take_while(|word| is_installed_compiler(word)) {
            if !is_shim(compiler) && !is_shim(program) {
                *compiler = self.shim_for(compiler.as_ref())?.into();
            }
        }
        let mut command = self.command(program)?;
        // A script, such as Kokkos's `nvcc_wrapper` or `mpicxx`, finds its compiler by name.
        let path = [self.folder.clone()].into_iter().chain(search_path());
        command.args(arguments).env("PATH", env::join_paths(path).map_err(io::Error::other)?);
        Ok(command)
    }

    /// Caches tell a compiler's kind by its name, so the shim keeps that.
    fn shim_for(&self, compiler: &Path) -> io::Result<PathBuf> {
        let id = name_hash(compiler.as_os_str().as_encoded_bytes());
        let folder = self.folder.join(format!("for-{id:016x}"));
        fs_err::create_dir_all(&folder)?;
        let shim = folder.join(compiler.file_name().expect("it is a file"));
        self.write_shim(&shim, Some(compiler), &format!("{:016x}", self.settings.key()?))?;
        Ok(shim)
    }
}

fn is_shim(program: &OsStr) -> bool {
    Path::new(program).parent().is_some_and(is_ours)
}
