//! What can go wrong.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run {}", program.display())]
    Start { program: PathBuf, source: io::Error },
    #[error("cannot pass on the compiler's output")]
    Output(#[source] io::Error),
}

/// Why an attempt was given up. The build then goes on with less, and this is its one warning.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{program} failed ({status}): {message}")]
    Job { program: String, status: ExitStatus, message: String, messages: String },
    #[error("the compiler's IR is not as expected: {0}")]
    Ir(#[from] lanecount_ir::Error),
    #[error("the compiler's PTX is not as expected: {0}")]
    Ptx(#[from] lanecount_ptx::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{0}")]
    Ours(String),
}

impl Failure {
    /// All that the program said, if one failed.
    pub fn into_messages(self) -> String {
        match self {
            Self::Job { messages, .. } => messages,
            other => other.to_string(),
        }
    }
}
