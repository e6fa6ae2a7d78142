//! Compilers of one word, for build systems and compiler caches.
//!
//! A folder holds the settings, a shim for each compiler, and a CMake include file. Every shim
//! starts `lanecount shim`, which is [`Shims::run`].

mod cache_key;
mod ctest;
mod settings;
mod shim;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use lanecount_driver::is_compiler;

use crate::system;
pub use ctest::ctest_names;
pub use settings::{SETTINGS_VARIABLE, Settings};

const SHIM: &str = include_str!("../../templates/shim.sh");
const CMAKE: &str = include_str!("../../templates/lanecount.cmake");

#[derive(Debug, thiserror::Error)]
pub enum WrapError {
    #[error("{} holds other files, which shims could replace; name a new folder", .0.display())]
    FolderInUse(PathBuf),
    #[error("{} is not from this version of lanecount; run `lanecount wrap` again", .0.display())]
    Settings(PathBuf),
    #[error("cannot run {}", program.display())]
    Start { program: PathBuf, source: io::Error },
    #[error(
        "this sccache runs nvcc's steps by itself, which would leave the kernels without \
         counters; use ccache for nvcc, or no cache"
    )]
    CacheBypassesShim,
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A folder of shims.
pub struct Shims {
    folder: PathBuf,
    settings: Settings,
}

impl Shims {
    /// Fills `folder`, and returns the names of the compilers that got a shim.
    pub fn create(folder: &Path, settings: Settings) -> Result<(Self, Vec<OsString>), WrapError> {
        let key = format!("{:016x}", settings.key()?);
        fs_err::create_dir_all(folder)?;
        let shims = Self { folder: fs_err::canonicalize(folder)?, settings };
        if !is_ours(folder) && fs_err::read_dir(folder)?.next().is_some() {
            return Err(WrapError::FolderInUse(shims.folder));
        }
        shims.settings.save(folder)?;
        let compilers = compilers_on_path();
        for (name, compiler) in &compilers {
            shims.write_shim(&folder.join(name), Some(compiler), &key)?;
        }
        shims.write_shim(&folder.join("launch"), None, &key)?;
        replace(&shims.cmake_include(), CMAKE.replace("@KEY@", &key).as_bytes(), 0o666)?;
        Ok((shims, compilers.into_keys().collect()))
    }

    pub fn open(folder: &Path) -> Result<Self, WrapError> {
        Ok(Self { folder: folder.into(), settings: Settings::load(folder)? })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn cmake_include(&self) -> PathBuf {
        self.folder.join("lanecount.cmake")
    }

    /// Without a compiler, the shim takes a whole command.
    fn write_shim(&self, path: &Path, compiler: Option<&Path>, key: &str) -> io::Result<()> {
        let lanecount = env::current_exe()?;
        let words = [lanecount.as_path(), "shim".as_ref(), &self.folder, "--".as_ref()];
        let words =
            words.into_iter().chain(compiler).map(|word| word.as_os_str().as_encoded_bytes());
        let command = shlex::bytes::try_join(words).map_err(io::Error::other)?;
        let template = SHIM.replace("@KEY@", key);
        let (before, after) = template.split_once("@COMMAND@").expect("the template has it");
        replace(path, &[before.as_bytes(), &command, after.as_bytes()].concat(), 0o777)
    }
}

fn is_ours(folder: &Path) -> bool {
    Settings::path(folder).exists()
}

/// `PATH` without folders of shims, through which a compiler would reach itself.
fn search_path() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).filter(|folder| !is_ours(folder)).collect()
}

/// The first of each name.
pub(crate) fn compilers_on_path() -> BTreeMap<OsString, PathBuf> {
    let folders = search_path().into_iter().rev().flat_map(std::path::absolute);
    let entries = folders.flat_map(fs::read_dir).flatten().flatten();
    let programs = entries.map(|entry| (entry.file_name(), entry.path()));
    programs.filter(|(_, path)| is_installed_compiler(path.as_ref())).collect()
}

fn is_installed_compiler(word: &OsStr) -> bool {
    let path = Path::new(word);
    path.is_absolute() && path.metadata().is_ok_and(system::is_program) && is_compiler(path)
}

/// An unchanged file keeps its time, by which caches and CMake tell that it is unchanged. A link is
/// replaced and not followed, since it may lead to a real compiler.
fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    let folder = path.parent().expect("it is in the shims' folder");
    let mut file = system::file_with_mode(folder, mode)?;
    file.write_all(bytes)?;
    // A file cannot be started while it is open for writing.
    Ok(file.into_temp_path().persist(path)?)
}
