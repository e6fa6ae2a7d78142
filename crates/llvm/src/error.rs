//! Why a module could not be read or lowered.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("line {line}: {problem}")]
    At { line: u32, problem: String },
    #[error("the module names no target; give one, such as amdgcn-amd-amdhsa")]
    NoTarget,
    #[error("`{0}` is neither an NVPTX nor an AMDGPU target")]
    NotAGpu(String),
}

impl Error {
    pub(crate) fn at(line: u32, problem: impl ToString) -> Self {
        Self::At { line, problem: problem.to_string() }
    }
}
