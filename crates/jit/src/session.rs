//! The session's folder.
//!
//! | Name | What it is |
//! |---|---|
//! | `settings.json` | the [`Settings`] and where the profiles go |
//! | `wanted` | the settings alone, which tell hipRTC's twins apart |
//! | `maker` | what decides a kernel's counters besides its source, for the keys of the cache |
//! | `grew` | there once the run has added to the cache |
//! | `packages` | what pytest's `--cov` names, one a line: modules, and folders by their absolute paths |
//! | `optimised` | there in profile mode, whose twins have no marks |
//! | `lanecount` | a link to this program |
//! | `kept` | a link to what outlives the run: sources that had no file, twins, and the cache |
//! | `outlines/ID` | an [`Outline`](crate::outline::Outline) for each of Python's kernel functions |
//! | `gaps` | a line for each kernel without counters: name, reason and outline, between tabs |

use std::io::Write;
use std::path::{Path, PathBuf};

#[cfg(unix)]
use fs_err::os::unix::fs::symlink;
#[cfg(windows)]
use fs_err::os::windows::fs::symlink_file as symlink;
use lanecount_profile::PathFilter;
use lanecount_profile::device::{Detail, Mode};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

pub const VARIABLE: &str = "LANECOUNT_JIT";

/// Where installed packages and toolkits live.
const LIBRARIES: &[&str] = &[
    "/site-packages/",
    "/dist-packages/",
    "/usr/include/",
    "/usr/local/cuda",
    "/opt/rocm",
    "/targets/x86_64-linux/",
];

/// What the user asked of `run --jit`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    pub mode: Mode,
    pub detail: Detail,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    pub settings: Settings,
    pub profiles: PathBuf,
    /// Is in the name of each of this run's profiles.
    pub token: String,
}

pub struct Session {
    pub(crate) folder: PathBuf,
    pub(crate) stored: Stored,
    filter: PathFilter,
    packages: String,
}

pub(crate) struct Gap<'a> {
    pub kernel: &'a str,
    /// Empty if all that is known is that it was launched.
    pub reason: &'a str,
    pub outline: &'a str,
}

impl Session {
    pub(crate) fn create(folder: &Path, kept: &Path, stored: Stored) -> Result<Self> {
        fs_err::write(folder.join("settings.json"), serde_json::to_vec(&stored)?)?;
        fs_err::write(folder.join("wanted"), serde_json::to_vec(&stored.settings)?)?;
        fs_err::write(folder.join("gaps"), "")?;
        fs_err::create_dir(folder.join("outlines"))?;
        symlink(std::env::current_exe()?, folder.join("lanecount"))?;
        symlink(kept, folder.join("kept"))?;
        if stored.settings.mode == Mode::Profile {
            fs_err::write(folder.join("optimised"), "")?;
        }
        Self::new(folder.into(), stored)
    }

    /// The one that this process was started in.
    pub fn current() -> Result<Self> {
        let folder = PathBuf::from(std::env::var_os(VARIABLE).ok_or(Error::NoSession)?);
        let stored = serde_json::from_slice(&fs_err::read(folder.join("settings.json"))?)?;
        Self::new(folder, stored)
    }

    fn new(folder: PathBuf, stored: Stored) -> Result<Self> {
        let filter = PathFilter::new(&stored.settings.include, &stored.settings.exclude)?;
        let packages = fs_err::read_to_string(folder.join("packages")).unwrap_or_default();
        Ok(Self { folder, stored, filter, packages })
    }

    /// Whether the code in this file is to be measured.
    pub fn selects(&self, path: &Path) -> bool {
        let is_library = || LIBRARIES.iter().any(|it| path.to_string_lossy().contains(it));
        let is_named = || self.packages.lines().any(|package| holds(package, path));
        path.is_file() && self.filter.wants(path).unwrap_or_else(|| !is_library() || is_named())
    }

    pub(crate) fn note(&self, Gap { kernel, reason, outline }: Gap) -> Result<()> {
        let mut gaps = fs_err::OpenOptions::new().append(true).open(self.folder.join("gaps"))?;
        Ok(gaps.write_all(format!("{kernel}\t{reason}\t{outline}\n").as_bytes())?)
    }
}

/// Whether a file of an installed package is one that `package` names. A folder that merely holds
/// an environment, as a project's often does, names none.
fn holds(package: &str, path: &Path) -> bool {
    let text = path.to_string_lossy();
    let Some((_, inside)) = text.rsplit_once("-packages/") else { return false };
    if package.starts_with('/') {
        return path.starts_with(package) && package.len() > text.len() - inside.len();
    }
    Path::new(inside).with_extension("").starts_with(package.replace('.', "/"))
}

impl<'a> Gap<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.split('\t');
        Some(Self { kernel: fields.next()?, reason: fields.next()?, outline: fields.next()? })
    }
}

#[test]
fn a_package_is_named_by_its_module_or_its_own_folder() {
    let path = Path::new("/app/env/lib/site-packages/kern/ops/add.py");
    for package in ["kern", "kern.ops", "kern.ops.add", "/app/env/lib/site-packages/kern"] {
        assert!(holds(package, path), "{package}");
    }
    for package in ["ker", "ops", "app", "/app", "/app/env/lib/site-packages"] {
        assert!(!holds(package, path), "{package}");
    }
}
