//! `--include` and `--exclude`, which mean the same when building and when reporting.

use std::path::Path;

pub use globset::Error as GlobError;
use globset::{GlobBuilder, GlobSet};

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

    pub fn excludes(&self, path: &Path) -> bool {
        self.exclude.is_match(path)
            || (!self.exclude.is_empty() && path.parent().is_some_and(|it| self.excludes(it)))
    }

    /// Whether the patterns want `path`, or `None` if they leave that to the default.
    pub fn wants(&self, path: &Path) -> Option<bool> {
        if self.excludes(path) {
            return Some(false);
        }
        self.has_includes().then(|| path.ancestors().any(|it| self.include.is_match(it)))
    }
}

fn glob_set(patterns: &[String]) -> Result<GlobSet, GlobError> {
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let pattern = if cfg!(windows) { &pattern.replace('\\', "/") } else { pattern };
        let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
        let anywhere = if Path::new(pattern).has_root() { "" } else { "**/" };
        set.add(
            GlobBuilder::new(&format!("{anywhere}{pattern}"))
                .case_insensitive(cfg!(windows))
                .build()?,
        );
    }
    set.build()
}
