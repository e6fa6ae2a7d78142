//! The steps that need the GPU.

use std::collections::BTreeSet;
use std::process::Command;

use lanecount_lowering::Advice;

use super::bundle::{Bundle, COUNTED, PLAIN, State, Step, TUNED};
use super::shell::Shell;
use super::times::{Run, Times};
use super::{Result, Tune, TuneError, candidates, unless_dropped};
use crate::run::escape_percent;

/// A smaller gain is not worth keeping, however steady the times are.
const LEAST_GAIN: f64 = 0.02;
/// After one run of each, so many candidates for a kernel get the other repeats.
const FINALISTS: usize = 2;

pub struct Runner<'a> {
    pub command: &'a str,
    pub bundle: &'a Bundle<'a>,
    pub shell: &'a Shell<'a>,
    pub tune: &'a Tune<'a>,
}

impl Runner<'_> {
    pub fn count(&self) -> Result<Step> {
        (self.tune.say)("counting");
        let folder = self.bundle.profiles();
        if folder.exists() {
            fs_err::remove_dir_all(&folder)?;
        }
        fs_err::create_dir(&folder)?;
        let mut command = Shell::command(self.command);
        command.env("LLVM_PROFILE_FILE", escape_percent(folder).join("host.%p-%m.profraw"));
        self.run(COUNTED, command)?;
        if candidates::kernels(&self.bundle.counts()?).is_empty() {
            return Err(TuneError::NoCounts);
        }
        Ok(Step::BuildCandidates)
    }

    /// The variants take turns, so that a drifting clock favours none.
    pub fn compare(&self, state: &mut State) -> Result<Step> {
        let kernels = candidates::kernels(&self.bundle.counts()?);
        let mut plain = Times::default();
        let mut field: Vec<_> = state.candidates.iter().map(|&it| (it, Times::default())).collect();
        for round in 1..=self.tune.repeats.get() {
            (self.tune.say)(&format!("timing {} candidates, round {round}", field.len()));
            plain.0.push(self.time(PLAIN)?);
            for (advice, mut times) in std::mem::take(&mut field) {
                let run = unless_dropped(self.time(&candidates::name(advice)), self.tune.say)?;
                if let Some(run) = run {
                    times.0.push(run);
                    field.push((advice, times));
                }
            }
            if round == 1 {
                let ahead =
                    |it: &String| winners(it, &plain, &field, LEAST_GAIN / 2.0).take(FINALISTS);
                let finalists: Vec<Advice> = kernels.iter().flat_map(ahead).collect();
                field.retain(|(advice, _)| finalists.contains(advice));
            }
            if field.is_empty() {
                break;
            }
        }
        let best =
            |it: &String| Some((it.clone(), winners(it, &plain, &field, LEAST_GAIN).next()?));
        state.chosen = kernels.iter().filter_map(best).collect();
        (state.before, state.after) = (plain.clone(), plain);
        Ok(if state.chosen.is_empty() { Step::Done } else { Step::BuildChoice })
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
        let [timer, times] = ["timer.so", "times"].map(|name| self.shell.scratch.join(name));
        lanecount_profile::write_atomically(&timer, crate::system::TIMER)?;
        fs_err::write(&times, "")?;
        let mut command = Shell::command(self.command);
        command.env("CUDA_INJECTION64_PATH", timer).env("LANECOUNT_KERNEL_TIMES", &times);
        self.run(variant, command)?;
        Run::parse(&String::from_utf8_lossy(&fs_err::read(times)?))
            .map_err(|problem| TuneError::Variant { variant: variant.into(), problem })
    }

    fn run(&self, variant: &str, mut command: Command) -> Result<()> {
        self.bundle.restore(variant)?;
        self.shell.run("run", variant, &mut command, self.tune.time_limit)?;
        let Some(check) = self.tune.check else { return Ok(()) };
        let output = fs_err::File::open(self.shell.scratch.join("run.out"))?.into_file();
        self.shell.run("check", variant, Shell::command(check).stdin(output), self.tune.time_limit)
    }
}

/// The candidates that beat the plain build on this kernel, from the fastest.
fn winners<'a>(
    kernel: &str,
    plain: &Times,
    field: &'a [(Advice, Times)],
    least_gain: f64,
) -> impl Iterator<Item = Advice> + use<'a> {
    let wins = |(index, (_, times)): (usize, &(Advice, Times))| {
        let sample = times.of_kernel(kernel)?;
        sample.beats(&plain.of_kernel(kernel)?, least_gain).then_some((sample.median, index))
    };
    let ranked: BTreeSet<_> = field.iter().enumerate().filter_map(wins).collect();
    ranked.into_iter().map(|(_, index)| field[index].0)
}
