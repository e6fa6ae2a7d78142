//! Builds a tiny program through `lanecount cc`, runs it, and checks a count.

use std::error::Error;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

const SOURCE: &str = include_str!("../../templates/probe.cu");
const ENTRIES: u64 = 96;

/// Where the counted code runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Runner {
    None,
    Host,
    Gpu,
    Emulator,
}

pub struct Probe<'a> {
    compiler: &'a Path,
    flags: Vec<OsString>,
    runner: Runner,
}

impl<'a> Probe<'a> {
    pub fn new(compiler: &'a Path, runner: Runner) -> Self {
        Self { compiler, flags: Vec::new(), runner }
    }

    pub fn flags(mut self, flags: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// A sentence on what worked, or on what did not.
    pub fn attempt(&self) -> Result<String, String> {
        let compiler = self.compiler.display();
        let outcome = match self.runner {
            Runner::None => "builds with counters; not run, for want of a GPU",
            Runner::Host => "counts exactly",
            Runner::Gpu => "counts exactly on the GPU",
            Runner::Emulator => "counts exactly on the emulator",
        };
        self.build_and_run().map_err(|cause| format!("{compiler}: {cause}"))?;
        Ok(format!("{compiler} {outcome}"))
    }

    fn build_and_run(&self) -> Result<(), Box<dyn Error>> {
        let folder = tempfile::tempdir()?;
        fs_err::write(folder.path().join("probe.cu"), SOURCE)?;
        let executable = std::env::current_exe()?;
        let lanecount = |arguments: &str| {
            let mut command = Command::new(&executable);
            command.args(arguments.split(' ')).current_dir(&folder).stdin(Stdio::null());
            command.env(crate::SETTINGS_VARIABLE, "");
            command
        };

        // Linker flags go after the source, and `-x` before it.
        let (languages, flags): (Vec<_>, Vec<_>) =
            self.flags.iter().partition(|flag| flag.as_encoded_bytes().starts_with(b"-x"));
        let mut build = lanecount("cc --mode=coverage --detail=waves --include=probe.cu");
        build.arg(self.compiler).args(languages).args(["probe.cu", "-o", "probe"]).args(flags);
        output_of(&mut build)?;
        let (run, side) = match self.runner {
            Runner::None => return Ok(()),
            Runner::Host => ("run -o out ./probe", "host"),
            Runner::Gpu => ("run -o out ./probe", "device"),
            Runner::Emulator => ("run -o out --emulate ./probe", "device"),
        };
        // The summary of a host program may warn, so the report below is the judge.
        let messages = lanecount(run).output()?.stderr;
        let object = if side == "host" { "--object probe " } else { "" };
        let report = format!("report --format json --side {side} {object}out");
        let report = output_of(&mut lanecount(&report));
        let entries = report.as_deref().ok().and_then(entries_of_probe);
        if entries == Some(ENTRIES) {
            return Ok(());
        }
        let wrong_count = || entries.map(|count| format!("{count} entries counted, not {ENTRIES}"));
        let cause = complaint(&messages).or_else(wrong_count);
        Err(cause.map(Into::into).or(report.err()).unwrap_or("nothing was counted".into()))
    }
}

fn entries_of_probe(report: &[u8]) -> Option<u64> {
    let report: Value = serde_json::from_slice(report).ok()?;
    let functions = report["files"][0]["functions"].as_array()?;
    functions.iter().find(|function| function["name"] == "probe")?["lanes"].as_u64()
}

/// `cc` succeeds even if it could add no counters, and only warns.
fn output_of(command: &mut Command) -> Result<Vec<u8>, Box<dyn Error>> {
    let output = command.output()?;
    let messages = String::from_utf8_lossy(&output.stderr);
    if output.status.success() && !messages.contains("lanecount: warning: ") {
        return Ok(output.stdout);
    }
    Err(complaint(&output.stderr).unwrap_or_else(|| output.status.to_string()).into())
}

fn complaint(messages: &[u8]) -> Option<String> {
    let is_complaint =
        |line: &&str| ["error", "warning", "fatal", "cannot"].iter().any(|it| line.contains(it));
    String::from_utf8_lossy(messages).lines().find(is_complaint).map(String::from)
}
