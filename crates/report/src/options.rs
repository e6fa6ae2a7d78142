//! What to read, and which of its files to show.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use globset::{Glob, GlobMatcher};
use lanecount_profile::coverage::remove_dots;
use lanecount_profile::{PathFilter, real_path, recorded_path};

use crate::path_map::PathMap;
use crate::{Error, Side};

/// Where toolkits live. Clang takes their headers for the user's own if `-I` names them.
const SYSTEM_FOLDERS: &[&str] =
    &["/usr/include/", "/usr/lib/", "/usr/local/include/", "/usr/local/cuda", "/opt/rocm"];

/// These tell a toolkit's `include` folder anywhere else, such as in a Python environment.
const TOOLKIT_HEADERS: [&str; 2] = ["crt/host_defines.h", "hip/hip_version.h"];

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Profiles, and folders to search for them.
    pub profiles: Vec<PathBuf>,
    /// Binaries and build folders, besides the programs that the device profiles name.
    pub objects: Vec<PathBuf>,
    /// gcc's `.gcda` files, and folders to search for them.
    pub gcov: Vec<PathBuf>,
    pub lcov: Vec<PathBuf>,
    /// `None` is both.
    pub side: Option<Side>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// Show only the lines that have changed since this revision of git's.
    pub changed_since: Option<String>,
    /// Show only the kernels with these names, and what they call.
    pub kernels: Vec<String>,
    /// Count only what the tests with these names ran.
    pub tests: Vec<String>,
    /// Find the tests that ran each line.
    pub with_tests: bool,
    /// Apply no exclusion markers.
    pub with_excluded: bool,
    pub path_maps: Vec<PathMap>,
    pub skip_unreadable: bool,
    /// Regions, divergence and each instance's own lines may be left out, which halves the work.
    pub flat: bool,
}

impl Options {
    pub(crate) fn wants(&self, side: Side) -> bool {
        self.side.is_none_or(|wanted| wanted == side)
    }

    /// Where a file that a profile names is now. The first map that fits applies.
    pub(crate) fn relocate(&self, recorded: &str) -> PathBuf {
        let moved = self.path_maps.iter().find_map(|map| map.apply(recorded));
        moved.unwrap_or_else(|| remove_dots(&recorded_path(recorded)))
    }
}

/// A glob for a name. One such as `sort[3]` may also be meant as it stands.
pub(crate) struct Pattern<'a>(&'a str, Option<GlobMatcher>);

impl<'a> Pattern<'a> {
    pub fn new(text: &'a str) -> Self {
        Self(text, Glob::new(text).ok().map(|glob| glob.compile_matcher()))
    }

    pub fn matches(&self, name: &str) -> bool {
        name == self.0 || self.1.as_ref().is_some_and(|glob| glob.is_match(name))
    }
}

pub(crate) struct Selection<'a> {
    pub options: &'a Options,
    /// The working directory.
    pub root: PathBuf,
    filter: PathFilter,
}

impl<'a> Selection<'a> {
    pub fn new(options: &'a Options) -> Result<Self, Error> {
        let filter = PathFilter::new(&options.include, &options.exclude)?;
        Ok(Self { options, root: real_path(std::env::current_dir()?), filter })
    }

    pub fn locate(&self, recorded: &str) -> PathBuf {
        real_path(self.root.join(self.options.relocate(recorded)))
    }

    pub fn name(&self, path: &Path) -> String {
        // With slashes on any system, as git and the readers of reports expect.
        path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().replace(MAIN_SEPARATOR, "/")
    }

    pub fn shows(&self, path: &Path, is_chosen: bool, known_as_system: bool) -> bool {
        if let Some(wanted) = self.filter.wants(path) {
            return wanted;
        }
        if is_chosen {
            return true;
        }
        let is_under = |folder: &&str| path.to_string_lossy().starts_with(folder);
        let is_own = path.starts_with(&self.root) && self.root.parent().is_some();
        !known_as_system && (is_own || !SYSTEM_FOLDERS.iter().any(is_under)) && !is_in_toolkit(path)
    }
}

fn is_in_toolkit(path: &Path) -> bool {
    let mut includes = path.ancestors().filter(|folder| folder.ends_with("include"));
    includes.any(|folder| TOOLKIT_HEADERS.iter().any(|header| folder.join(header).exists()))
}
