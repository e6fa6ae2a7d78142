//! What can go wrong.

use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::{Mutex, PoisonError};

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
    Ir(#[from] lanecount_llvm::Error),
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

/// A fault of ours costs the counters, and never the user's build.
pub fn without_panics<T>(step: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    static LAST: Mutex<String> = Mutex::new(String::new());
    let last = || LAST.lock().unwrap_or_else(PoisonError::into_inner);
    panic::set_hook(Box::new(move |panic| *last() = panic.to_string().replace('\n', " ")));
    panic::catch_unwind(AssertUnwindSafe(step))
        .unwrap_or_else(|_| Err(Failure::Ours(format!("internal error: {}", last()))))
}
