//! The steps that need a compiler. `lanecount cc` learns of each variant from its variables.

use std::process::Command;
use std::time::Duration;

use lanecount_driver::Tuning;

use super::bundle::{Bundle, COUNTED, PLAIN, State, Step, TUNED};
use super::shell::Shell;
use super::{Result, TuneError, candidates, unless_dropped};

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
        if self.bundle.are_equal(PLAIN, COUNTED)? {
            return Err(TuneError::NotRebuilt);
        }
        let profiles = self.bundle.counts()?;
        for advice in candidates::suggested_by(&profiles) {
            let name = candidates::name(advice);
            let built = self.advised(&name, &candidates::tuning(&profiles, |_| Some(advice)));
            state.candidates.extend(unless_dropped(built, self.say)?.map(|()| advice));
        }
        Ok(Step::Compare)
    }

    pub fn choice(&self, state: &mut State) -> Result<Step> {
        let tuning = candidates::tuning(&self.bundle.counts()?, |it| state.chosen.get(it).copied());
        self.advised(TUNED, &tuning)?;
        Ok(Step::Confirm)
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
