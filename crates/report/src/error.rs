//! Why a report could not be made, or did not pass.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("{0}; pass --skip-unreadable to report without this file")]
    Unreadable(String),
    #[error("{}: {problem}", path.display())]
    File { path: PathBuf, problem: String },
    #[error("no profile in {0}; build with `lanecount cc` and run the program first")]
    NoProfiles(String),
    #[error("nothing to report: {0}")]
    NothingToReport(String),
    #[error(transparent)]
    Glob(#[from] lanecount_profile::GlobError),
    #[error(
        "{0} was compiled from different texts for these profiles, and none is the one on disk; \
         report on each build's profiles apart"
    )]
    MixedVersions(String),
    #[error("--format html writes a folder; name it with -o")]
    HtmlNeedsFolder,
    #[error("--format coverage-py needs Python with coverage.py, and {0}")]
    CoveragePy(String),
    #[error("--diff works with the text, json and html formats only")]
    DiffFormat,
    #[error(
        "--fail-under needs exact counts, but only 1 workgroup in {rate} was counted; build \
         without --sample"
    )]
    SampledGate { rate: u64 },
    #[error("--fail-under has no lines to judge; check --side, --include and --exclude")]
    EmptyGate,
    #[error(
        "--fail-under cannot judge what is not measured, unless --allow-missing is given: {first}{}",
        if *more > 0 { format!(" (and {more} more)") } else { String::new() }
    )]
    Incomplete { first: String, more: usize },
    #[error(transparent)]
    Overlap(#[from] lanecount_profile::Overlap),
    #[error("{0}")]
    UnderThreshold(String),
    #[error("--changed-since: {0}")]
    ChangedSince(String),
    #[error("these profiles do not tell tests apart; make them with `lanecount run --per-test`")]
    NoTests,
    #[error("no test matches `{0}`; `lanecount tests` lists them")]
    NoSuchTest(String),
    #[error("no kernel in the files that are shown matches `{0}`")]
    NoSuchKernel(String),
    #[error("--fail-under-mcdc has no conditions to judge; build with `lanecount cc --mcdc`")]
    NoMcdc,
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>, problem: impl ToString) -> Self {
        Self::File { path: path.into(), problem: problem.to_string() }
    }
}
