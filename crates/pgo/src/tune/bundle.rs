//! The folder that holds a tuning run: its state, its profiles, and each variant's programs.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use lanecount_profile::write_atomically;
use serde::{Deserialize, Serialize};

use super::times::Times;
use super::{Result, TuneError};
use crate::{Advice, Launch};
use crate::{FeedbackError, Profiles};

pub const COUNTED: &str = "counted";
pub const PLAIN: &str = "plain";
pub const TUNED: &str = "tuned";
const STATE: &str = "lanecount-tune.json";
const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub enum Step {
    #[default]
    BuildCounted,
    Count,
    BuildCandidates,
    Screen,
    BuildCombinations,
    Compare,
    BuildChoice,
    Confirm,
    Done,
}

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    release: String,
    programs: usize,
    pub step: Step,
    /// What each kernel's launches had in common.
    pub launches: BTreeMap<String, Launch>,
    /// Those that were built and are still in the race, with their runs so far.
    pub candidates: Vec<(Advice, Times)>,
    /// Those that are to be built next.
    pub combinations: Vec<Advice>,
    /// A digest of the device code of each build so far.
    pub codes: BTreeSet<u64>,
    /// By the kernel's symbol.
    pub chosen: BTreeMap<String, Advice>,
    pub before: Times,
    pub after: Times,
}

pub struct Bundle<'a> {
    folder: PathBuf,
    programs: &'a [PathBuf],
}

impl<'a> Bundle<'a> {
    pub fn at(folder: &Path, programs: &'a [PathBuf]) -> io::Result<Self> {
        fs_err::create_dir_all(folder)?;
        Ok(Self { folder: std::path::absolute(folder)?, programs })
    }

    pub fn load(&self) -> Result<State> {
        let error = |problem| TuneError::Bundle { path: self.folder.clone(), problem };
        let programs = self.programs.len();
        if fs_err::read_dir(&self.folder)?.next().is_none() {
            self.save(&State { release: RELEASE.into(), programs, ..State::default() })?;
        } else if !self.folder.join(STATE).exists() {
            return Err(error("it holds other files; name a new folder"));
        }
        match serde_json::from_slice::<State>(&fs_err::read(self.folder.join(STATE))?) {
            Ok(state) if state.release == RELEASE && state.programs == programs => Ok(state),
            Ok(state) if state.release == RELEASE => {
                Err(error("it was started with another number of --program options"))
            }
            _ => Err(error("it is not from this release of lanecount; name a new folder")),
        }
    }

    pub fn save(&self, state: &State) -> io::Result<()> {
        write_atomically(self.folder.join(STATE), serde_json::to_vec_pretty(state)?)
    }

    pub fn profiles(&self) -> PathBuf {
        self.folder.join("profiles")
    }

    pub fn counts(&self) -> Result<Profiles> {
        match Profiles::read(&self.profiles()) {
            Err(FeedbackError::Empty(_)) => Err(TuneError::NoCounts),
            other => Ok(other?),
        }
    }

    /// Each program's place, and that of a variant's copy.
    fn copies(&self, variant: &str) -> impl Iterator<Item = (&PathBuf, PathBuf)> {
        let name = variant.replace(", ", "+").replace(' ', "-");
        let copy = move |(index, program)| (program, self.folder.join(format!("{name}.{index}")));
        self.programs.iter().enumerate().map(copy)
    }

    pub fn keep(&self, variant: &str) -> io::Result<()> {
        self.copies(variant).try_for_each(|(program, copy)| replace(&copy, program))
    }

    pub fn restore(&self, variant: &str) -> io::Result<()> {
        self.copies(variant).try_for_each(|(program, copy)| replace(program, &copy))
    }

    pub fn read(&self, variant: &str) -> io::Result<Vec<Vec<u8>>> {
        self.copies(variant).map(|(_, copy)| fs_err::read(copy)).collect()
    }
}

/// In one step, and with the source's permissions.
fn replace(path: &Path, source: &Path) -> io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs_err::create_dir_all(folder)?;
    let copy = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    fs_err::copy(source, &copy)?;
    Ok(copy.persist(&path)?)
}
