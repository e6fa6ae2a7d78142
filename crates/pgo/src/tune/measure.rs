//! The steps that need the GPU.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

use lanecount_embedded::without_percent;

use super::bundle::{Bundle, COUNTED, PLAIN, State, Step, TUNED};
use super::shell::Shell;
use super::times::{Run, Times};
use super::{Result, Tune, TuneError, candidates, unless_dropped};
use crate::{Advice, Launch};

/// A smaller gain is not worth keeping, however steady the times are.
const LEAST_GAIN: f64 = 0.02;
/// After one run of each, so many candidates for a kernel get the other repeats.
const FINALISTS: usize = 2;
/// Over all kernels, of which the slowest come first.
const MOST_COMBINATIONS: usize = 6;
const TIMER: &str = "timer.so";

pub struct Runner<'a> {
    pub command: &'a str,
    pub bundle: &'a Bundle<'a>,
    pub shell: &'a Shell<'a>,
    pub tune: &'a Tune<'a>,
}

impl Runner<'_> {
    pub fn count(&self, state: &mut State) -> Result<Step> {
        (self.tune.say)("counting");
        let folder = self.bundle.profiles();
        if folder.exists() {
            fs_err::remove_dir_all(&folder)?;
        }
        fs_err::create_dir(&folder)?;
        let (mut command, launches) = self.injected("LANECOUNT_LAUNCHES")?;
        command.env("LLVM_PROFILE_FILE", without_percent(&folder)?.join("host.%p-%m.profraw"));
        self.run(COUNTED, command)?;
        if candidates::kernels(&self.bundle.counts()?).is_empty() {
            return Err(TuneError::NoCounts);
        }
        state.launches = read_launches(&launches)?;
        Ok(Step::BuildCandidates)
    }

    /// One run of each candidate shows which are worth combining.
    pub fn screen(&self, state: &mut State) -> Result<Step> {
        self.round(state, 1)?;
        let profiles = self.bundle.counts()?;
        for kernel in state.before.slowest_first() {
            for advice in
                candidates::combinations(&profiles, winners(kernel, state, LEAST_GAIN / 2.0))
            {
                if !state.combinations.contains(&advice) {
                    state.combinations.push(advice);
                }
            }
        }
        state.combinations.truncate(MOST_COMBINATIONS);
        Ok(if state.combinations.is_empty() { Step::Compare } else { Step::BuildCombinations })
    }

    pub fn compare(&self, state: &mut State) -> Result<Step> {
        let kernels = candidates::kernels(&self.bundle.counts()?);
        self.round(state, 1)?;
        let ahead = |it: &String| winners(it, state, LEAST_GAIN / 2.0).take(FINALISTS);
        let finalists: Vec<Advice> = kernels.iter().flat_map(ahead).collect();
        state.candidates.retain(|(advice, _)| finalists.contains(advice));
        for round in 2..=self.tune.repeats.get() {
            if !state.candidates.is_empty() {
                self.round(state, round)?;
            }
        }
        let best = |it: &String| Some((it.clone(), winners(it, state, LEAST_GAIN).next()?));
        state.chosen = kernels.iter().filter_map(best).collect();
        state.after = state.before.clone();
        Ok(if state.chosen.is_empty() { Step::Done } else { Step::BuildChoice })
    }

    /// Times the variants that have fewer runs. They take turns, so that drift favours none.
    fn round(&self, state: &mut State, runs: usize) -> Result<()> {
        let waiting = state.candidates.iter().filter(|(_, times)| times.0.len() < runs).count();
        if waiting > 0 {
            (self.tune.say)(&format!("timing {waiting} candidates, round {runs}"));
        }
        if state.before.0.len() < runs {
            state.before.0.push(self.time(PLAIN)?);
        }
        for (advice, mut times) in std::mem::take(&mut state.candidates) {
            if times.0.len() < runs {
                let run = unless_dropped(self.time(&candidates::name(advice)), self.tune.say)?;
                let Some(run) = run else { continue };
                times.0.push(run);
            }
            state.candidates.push((advice, times));
        }
        Ok(())
    }

    /// The choices were made on other runs, and have not yet been built together.
    pub fn confirm(&self, state: &mut State) -> Result<Step> {
        (self.tune.say)("timing the choice afresh");
        let (mut before, mut after) = (Times::default(), Times::default());
        for _ in 0..self.tune.repeats.get() {
            before.0.push(self.time(PLAIN)?);
            let Some(run) = unless_dropped(self.time(TUNED), self.tune.say)? else { break };
            after.0.push(run);
        }
        let has_passed = after.0.len() == self.tune.repeats.get();
        if !has_passed || !after.total().beats(&before.total(), 0.0) {
            (self.tune.say)("the choice did not hold up, so no advice is kept");
            state.chosen.clear();
            after = before.clone();
        }
        (state.before, state.after) = (before, after);
        Ok(Step::Done)
    }

    fn time(&self, variant: &str) -> Result<Run> {
        let (mut command, times) = self.injected("LANECOUNT_KERNEL_TIMES")?;
        let hip_times = self.with_hip_timer(&mut command)?;
        self.run(variant, command)?;
        // A HIP program may give its own times, which ours must not add to.
        let times = if fs_err::metadata(&times)?.len() > 0 { times } else { hip_times };
        Run::parse(&String::from_utf8_lossy(&fs_err::read(times)?))
            .map_err(|problem| TuneError::Variant { variant: variant.into(), problem })
    }

    /// Returns the file that gets the times of HIP's kernels.
    fn with_hip_timer(&self, command: &mut Command) -> Result<PathBuf> {
        let [timer, times] = [TIMER, "hip-times"].map(|name| self.shell.scratch.join(name));
        fs_err::write(&times, "")?;
        if self.bundle.counts()?.targets().any(|target| target.starts_with("gfx")) {
            // AddressSanitizer otherwise refuses to start behind another library.
            let settings =
                [("LD_PRELOAD", timer.into()), ("ASAN_OPTIONS", "verify_asan_link_order=0".into())];
            for (variable, first) in settings {
                let parts: Vec<OsString> =
                    [first].into_iter().chain(env::var_os(variable)).collect();
                command.env(variable, parts.join(":".as_ref()));
            }
            command.env("LANECOUNT_HIP_TIMES", &times);
        }
        Ok(times)
    }

    /// The run command with our library in CUDA's driver, and the empty file that `variable` names.
    fn injected(&self, variable: &str) -> Result<(Command, PathBuf)> {
        let [timer, notes] = [TIMER, "notes"].map(|name| self.shell.scratch.join(name));
        lanecount_profile::write_atomically(&timer, super::system::TIMER)?;
        fs_err::write(&notes, "")?;
        let mut command = Shell::command(self.command);
        command.env("CUDA_INJECTION64_PATH", timer).env(variable, &notes);
        Ok((command, notes))
    }

    fn run(&self, variant: &str, mut command: Command) -> Result<()> {
        self.bundle.restore(variant)?;
        self.shell.run("run", variant, &mut command, self.tune.time_limit)?;
        let Some(check) = self.tune.check else { return Ok(()) };
        let output = fs_err::File::open(self.shell.scratch.join("run.out"))?.into_file();
        self.shell.run("check", variant, Shell::command(check).stdin(output), self.tune.time_limit)
    }
}

/// What the lines for each kernel have in common. A line that a crash cut short does no harm.
fn read_launches(path: &Path) -> Result<BTreeMap<String, Launch>> {
    let mut launches = BTreeMap::<String, Launch>::new();
    for line in BufReader::new(fs_err::File::open(path)?).lines() {
        let line = line?;
        let Some((kernel, words)) = line.split_once(' ') else { continue };
        let Ok(mut launch) = Launch::try_from(words.to_owned()) else { continue };
        launch.forget_addresses();
        launches.entry(kernel.into()).and_modify(|it| it.keep_common(&launch)).or_insert(launch);
    }
    Ok(launches)
}

/// The candidates that beat the plain build on this kernel, from the fastest.
fn winners(kernel: &str, state: &State, least_gain: f64) -> impl Iterator<Item = Advice> + use<> {
    let wins = |(advice, times): &(Advice, Times)| {
        let sample = times.of_kernel(kernel)?;
        sample
            .beats(&state.before.of_kernel(kernel)?, least_gain)
            .then_some((sample.median, *advice))
    };
    let mut ranked: Vec<_> = state.candidates.iter().filter_map(wins).collect();
    ranked.sort_by_key(|&(time, _)| time);
    ranked.into_iter().map(|(_, advice)| advice)
}
