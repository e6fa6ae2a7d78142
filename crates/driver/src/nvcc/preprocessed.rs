//! The line markers of preprocessed source.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lanecount_profile::coverage::remove_dots;
use lanecount_ptx::unescape;

/// A line such as `# 12 "vector.h" 1 3`.
pub struct Marker {
    pub line: u32,
    pub file: String,
    /// Whether a system header starts here.
    pub enters_system: bool,
    /// Whether what follows is the system's, which with gcc may be only a macro.
    pub is_system: bool,
}

impl Marker {
    pub fn read(line: &str) -> Option<Self> {
        let (number, rest) = line.strip_prefix("# ")?.split_once(' ')?;
        let (file, flags) = rest.split_at(rest.rfind('"')? + 1);
        let enters_system = flags.starts_with(" 1 3");
        Some(Self {
            line: number.parse().ok()?,
            file: unescape(file),
            enters_system,
            is_system: flags.contains('3'),
        })
    }

    /// The markers that name real files.
    pub fn all(text: &str) -> impl Iterator<Item = Self> {
        let is_real = |marker: &Self| !marker.file.starts_with('<') && !marker.file.ends_with("//");
        text.lines().filter_map(Self::read).filter(is_real)
    }
}

/// As source maps spell it.
pub fn full_path(file: &str) -> PathBuf {
    remove_dots(&std::path::absolute(file).unwrap_or_else(|_| file.into()))
}

/// In the measured files, a harmless attribute of the same length takes `always_inline`'s place.
pub fn without_forced_inlining(text: &[u8], is_measured: impl Fn(&Path) -> bool) -> Vec<u8> {
    let mut edited = text.to_vec();
    let mut file = String::new();
    for line in edited.split_mut(|&byte| byte == b'\n') {
        let Ok(text) = str::from_utf8(line) else { continue };
        if let Some(marker) = Marker::read(text) {
            file = marker.file;
        } else if text.contains("always_inline") && is_measured(&full_path(&file)) {
            let changed = text
                .replace("((always_inline", "((unused       ")
                .replace("((__always_inline__", "((__unused__       ")
                .replace("gnu::always_inline", "gnu::unused       ");
            line.copy_from_slice(changed.as_bytes());
        }
    }
    edited
}

/// The system's and the toolkit's headers.
pub struct SystemFiles {
    files: HashSet<PathBuf>,
    /// nvcc names it with `-I`, as if it were the user's.
    toolkit: Option<PathBuf>,
}

impl SystemFiles {
    pub fn of(text: &str) -> Self {
        let mut system = Self { files: HashSet::new(), toolkit: None };
        for marker in Marker::all(text) {
            if system.toolkit.is_none() && marker.file.ends_with("/cuda_runtime.h") {
                system.toolkit = full_path(&marker.file).parent().map(Into::into);
            }
            if marker.enters_system {
                system.files.insert(full_path(&marker.file));
            }
        }
        system
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.files.contains(path) || self.toolkit.as_ref().is_some_and(|it| path.starts_with(it))
    }
}
