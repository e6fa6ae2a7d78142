//! Why a module could not be read or given counters.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("line {line}: {problem}")]
    Syntax { line: usize, problem: &'static str },
    #[error("it has no `{0}` directive")]
    Missing(&'static str),
    #[error("counters need {0}")]
    Unsupported(&'static str),
    #[error("it branches to `{0}`, which is not one of its labels")]
    UnknownLabel(String),
}
