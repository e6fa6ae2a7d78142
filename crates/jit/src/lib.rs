//! Counts kernels that are compiled while the program runs.
//!
//! A [`Session`] is a folder that `run --jit` shares with the program's processes. There, the
//! preloaded library and the Python hooks call `lanecount jit` to have PTX instrumented, and leave
//! word of the kernels that were defined and of those that ran without counters.

mod cache;
#[path = "../../preload/src/dialogue.rs"]
mod dialogue;
mod environment;
mod headers;
mod hip_twin;
mod inline_assembly;
mod instrument;
mod marks;
mod masks;
mod outline;
mod registers;
mod session;
mod settle;
mod twin;

pub use environment::Environment;
pub use registers::{fit, registers_of};
pub use session::{Session, Settings};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("--jit works on Linux only")]
    NotLinux,
    #[error("this is for the programs that `lanecount run --jit` starts")]
    NoSession,
    #[error(
        "{} cannot be preloaded, because of a space or a colon; set XDG_CACHE_HOME to a folder \
         without either", .0.display()
    )]
    Unloadable(std::path::PathBuf),
    #[error("its PTX has no line of a file that is measured")]
    NoLines,
    #[error("its PTX could not be given counters: {0}")]
    Ptx(#[from] lanecount_ptx::Error),
    #[error("one of its masks has a layout that lanecount does not know")]
    UnknownMask,
    #[error("hipRTC's compiler refused it with counters: {0}")]
    Refused(String),
    #[error("its code could not be given counters: {0}")]
    Llvm(#[from] lanecount_llvm::Error),
    #[error(transparent)]
    Glob(#[from] lanecount_profile::GlobError),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub type Result<T> = std::result::Result<T, Error>;
