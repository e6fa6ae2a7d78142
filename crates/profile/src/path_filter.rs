//! `--include` and `--exclude`, which mean the same when building and when reporting.

use std::path::Path;

pub use globset::Error as GlobError;
use globset::{Glob, GlobSet};

#[derive(Clone, Debug, Default)]
pub struct PathFilter {
    include: GlobSet,
    exclude: GlobSet,
}

impl PathFilter {
    /// A relative pattern may match at any depth, and one that matches a folder takes all in it.
    pub fn new(include: &[String], exclude: &[String]) -> Result<Self, GlobError> {
        Ok(Self { include: glob_set(include)?, exclude: glob_set(exclude)? })
    }

    pub fn has_includes(&self) -> bool {
        !self.include.is_empty()
    }

    /// Whether the patterns want `path`, or `None` if they leave that to the default.
    pub fn wants(&self, path: &Path) -> Option<bool> {
        let matches = |globs: &GlobSet| path.ancestors().any(|it| globs.is_match(it));
        if matches(&self.exclude) {
            return Some(false);
        }
        self.has_includes().then(|| matches(&self.include))
    }
}

fn glob_set(patterns: &[String]) -> Result<GlobSet, GlobError> {
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
        let anywhere = if pattern.starts_with('/') { "" } else { "**/" };
        set.add(Glob::new(&format!("{anywhere}{pattern}"))?);
    }
    set.build()
}
