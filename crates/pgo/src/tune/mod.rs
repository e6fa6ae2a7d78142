//! Keeps a profile's advice only where it measures faster.
//!
//! The work is a row of steps, each of which either builds or runs. All that a step hands on is in
//! the bundle, so the two kinds can be on different machines.

mod build;
mod bundle;
mod candidates;
mod code;
mod measure;
mod shell;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod table;
mod times;

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::FeedbackError;
use build::Builder;
use bundle::{Bundle, Step};
use measure::Runner;
use shell::Shell;

/// The commands are for `sh -c`. The steps that need a missing one are left for another machine.
pub struct Tune<'a> {
    pub build: Option<&'a str>,
    pub run: Option<&'a str>,
    pub check: Option<&'a str>,
    /// The files that `build` makes and `run` needs.
    pub programs: &'a [PathBuf],
    pub bundle: Option<&'a Path>,
    pub output: &'a Path,
    pub repeats: NonZeroUsize,
    pub time_limit: Duration,
    /// Is told what happens, a line at a time.
    pub say: &'a dyn Fn(&str),
}

pub enum Progress {
    NeedsBuild,
    NeedsRun,
    /// The tuning file is written. This is the table of before and after.
    Done(String),
}

#[derive(Debug, thiserror::Error)]
pub enum TuneError {
    #[error("the {variant} build: {problem}")]
    Variant { variant: String, problem: String },
    #[error("{}: {problem}", path.display())]
    Bundle { path: PathBuf, problem: &'static str },
    #[error(
        "no kernel was counted; the build command must compile through `lanecount cc` or \
         `lanecount wrap`, with no mode of its own, and the run command must launch a kernel"
    )]
    NoCounts,
    #[error(
        "the build command left the program as it was; it must compile afresh, as `make -B` does"
    )]
    NotRebuilt,
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Feedback(#[from] FeedbackError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

type Result<T> = std::result::Result<T, TuneError>;

impl Tune<'_> {
    /// Goes on from where the bundle stands, for as long as it has the commands.
    pub fn advance(&self) -> Result<Progress> {
        let scratch = tempfile::Builder::new().prefix("lanecount-").tempdir()?;
        let own = scratch.path().join("bundle");
        let bundle = &Bundle::at(self.bundle.unwrap_or(&own), self.programs)?;
        let shell = &Shell::new(scratch.path())?;
        let builder = self.build.map(|command| Builder { command, bundle, shell, say: self.say });
        let runner = self.run.map(|command| Runner { command, bundle, shell, tune: self });
        let mut state = bundle.load()?;
        loop {
            state.step = match (state.step, &builder, &runner) {
                (Step::BuildCounted, Some(builder), _) => builder.counted()?,
                (Step::Count, _, Some(runner)) => runner.count(&mut state)?,
                (Step::BuildCandidates, Some(builder), _) => builder.candidates(&mut state)?,
                (Step::Screen, _, Some(runner)) => runner.screen(&mut state)?,
                (Step::BuildCombinations, Some(builder), _) => builder.combinations(&mut state)?,
                (Step::Compare, _, Some(runner)) => runner.compare(&mut state)?,
                (Step::BuildChoice, Some(builder), _) => builder.choice(&mut state)?,
                (Step::Confirm, _, Some(runner)) => runner.confirm(&mut state)?,
                (Step::Count | Step::Screen | Step::Compare | Step::Confirm, ..) => {
                    return Ok(Progress::NeedsRun);
                }
                (Step::Done, ..) => break,
                _ => return Ok(Progress::NeedsBuild),
            };
            bundle.save(&state)?;
        }
        candidates::tuning(&bundle.counts()?, &state.launches, |kernel| {
            state.chosen.get(kernel).copied()
        })
        .write(self.output)?;
        bundle.restore(if state.chosen.is_empty() { bundle::PLAIN } else { bundle::TUNED })?;
        Ok(Progress::Done(table::of(&state)))
    }
}

/// Turns the failure of a variant that can be done without into a message.
fn unless_dropped<T>(result: Result<T>, say: &dyn Fn(&str)) -> Result<Option<T>> {
    match result {
        Err(error @ TuneError::Variant { .. }) => {
            say(&format!("dropped {error}"));
            Ok(None)
        }
        other => other.map(Some),
    }
}
