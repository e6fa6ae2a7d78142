//! The steps that need a compiler. `lanecount cc` learns of each variant from its variables.

use std::process::Command;
use std::time::Duration;

use super::bundle::{Bundle, COUNTED, PLAIN, State, Step, TUNED};
use super::shell::Shell;
use super::times::Times;
use super::{Result, TuneError, candidates, code, unless_dropped};
use crate::Advice;
use crate::Tuning;

const USE: &str = "LANECOUNT_USE";

pub struct Builder<'a> {
    pub command: &'a str,
    pub bundle: &'a Bundle<'a>,
    pub shell: &'a Shell<'a>,
    pub say: &'a dyn Fn(&str),
}

impl Builder<'_> {
    pub fn counted(&self) -> Result<Step> {
        let mut command = Shell::command(self.command);
        command
            .env_remove(USE)
            .envs([("LANECOUNT_MODE", "profile"), ("LANECOUNT_DETAIL", "waves")]);
        self.build(COUNTED, command)?;
        Ok(Step::Count)
    }

    pub fn candidates(&self, state: &mut State) -> Result<Step> {
        self.advised(PLAIN, &Tuning::default())?;
        let plain = self.bundle.read(PLAIN)?;
        if plain == self.bundle.read(COUNTED)? {
            return Err(TuneError::NotRebuilt);
        }
        let profiles = self.bundle.counts()?;
        state.codes.extend(code::digest(&plain, &candidates::kernels(&profiles)));
        self.enter(candidates::suggested_by(&profiles, !state.launches.is_empty()), state)?;
        Ok(Step::Screen)
    }

    pub fn combinations(&self, state: &mut State) -> Result<Step> {
        self.enter(std::mem::take(&mut state.combinations), state)?;
        Ok(Step::Compare)
    }

    pub fn choice(&self, state: &mut State) -> Result<Step> {
        let chosen = |kernel: &str| state.chosen.get(kernel).copied();
        self.advised(TUNED, &candidates::tuning(&self.bundle.counts()?, &state.launches, chosen))?;
        Ok(Step::Confirm)
    }

    /// Builds each with its advice for every kernel, and keeps those whose device code is new.
    fn enter(&self, list: Vec<Advice>, state: &mut State) -> Result<()> {
        let profiles = self.bundle.counts()?;
        let kernels = candidates::kernels(&profiles);
        for advice in list {
            let name = candidates::name(advice);
            let tuning = candidates::tuning(&profiles, &state.launches, |_| Some(advice));
            if unless_dropped(self.advised(&name, &tuning), self.say)?.is_none() {
                continue;
            }
            match code::digest(&self.bundle.read(&name)?, &kernels) {
                Some(code) if !state.codes.insert(code) => {
                    (self.say)(&format!("skipped {name}: an earlier build has the same code"));
                }
                _ => state.candidates.push((advice, Times::default())),
            }
        }
        Ok(())
    }

    fn advised(&self, variant: &str, tuning: &Tuning) -> Result<()> {
        let path = self.shell.scratch.join("candidate.json");
        tuning.write(&path)?;
        let mut command = Shell::command(self.command);
        command.env(USE, path);
        self.build(variant, command)
    }

    fn build(&self, variant: &str, mut command: Command) -> Result<()> {
        (self.say)(&format!("building: {variant}"));
        self.shell.run("build", variant, &mut command, Duration::MAX)?;
        let said = fs_err::read(self.shell.scratch.join("build.err"))?;
        let said = String::from_utf8_lossy(&said);
        said.lines().filter_map(|line| line.strip_prefix("lanecount: ")).for_each(self.say);
        Ok(self.bundle.keep(variant)?)
    }
}
