//! What `--use` names: profiles, or a tuning file.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::{Profiles, Tuning};

#[derive(Clone, Debug)]
pub enum Feedback {
    Profiles(Box<Profiles>),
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
    pub(crate) fn invalid(path: &Path, problem: impl ToString) -> Self {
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
            Profiles::read(path).map(|it| Self::Profiles(Box::new(it)))
        }
    }
}
