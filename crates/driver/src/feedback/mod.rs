//! What `--use` names: profiles, or a tuning file.

mod finish;
mod profiles;
mod tuning;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use lanecount_lowering::symbol_of;

pub use finish::finish_ptx;
pub use profiles::Profiles;
pub use tuning::Tuning;

use crate::transcript::Transcript;

#[derive(Clone, Debug)]
pub enum Feedback {
    Profiles(Profiles),
    Tuning(Tuning),
}

#[derive(Debug, thiserror::Error)]
pub enum FeedbackError {
    #[error("{}: {problem}", path.display())]
    Invalid { path: PathBuf, problem: String },
    #[error("{} holds no counts", .0.display())]
    Empty(PathBuf),
    #[error(transparent)]
    Profile(#[from] lanecount_profile::ReadError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl FeedbackError {
    fn invalid(path: &Path, problem: impl ToString) -> Self {
        Self::Invalid { path: path.into(), problem: problem.to_string() }
    }
}

impl Feedback {
    pub fn read(path: &Path) -> Result<Self, FeedbackError> {
        let mut start = Vec::new();
        if !fs_err::metadata(path)?.is_dir() {
            fs_err::File::open(path)?.take(64).read_to_end(&mut start)?;
        }
        if start.trim_ascii_start().starts_with(b"{") {
            Tuning::read(path).map(Self::Tuning)
        } else {
            Profiles::read(path).map(Self::Profiles)
        }
    }
}

impl Transcript {
    pub fn warn_stale(&mut self, source: &str, functions: &[String]) {
        for function in functions.iter().map(|name| symbol_of(name)) {
            self.warn(&format!(
                "{source}: {function} has changed since it was profiled, and is built without advice"
            ));
        }
    }

    /// Says so if there are device counts, but only for other targets.
    pub fn warn_of_targets<'a>(&mut self, target: &str, known: impl Iterator<Item = &'a String>) {
        let known: Vec<&str> = known.map(String::as_str).collect();
        if !known.is_empty() && !known.contains(&target) {
            let known = known.join(", ");
            self.warn(&format!("{target} is built without advice: --use has only {known}"));
        }
    }
}
