//! Builds a tiny program through `lanecount cc`, runs it, and checks its counts.

use std::error::Error;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

/// A file's name and its text.
type Source = (&'static str, &'static str);

const BARE: Source = ("probe.cu", include_str!("../../templates/probe.cu"));
const WITH_HIP_HEADERS: Source = ("probe.hip", include_str!("../../templates/probe.hip"));
const UNTESTED: &str = "warning: trying clang";

/// Where the counted code runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Runner {
    None,
    Host,
    Gpu,
    Emulator,
    /// The installed HIP library, of whatever release, with the emulator in place of HSA.
    EmulatedHsa,
}

pub struct Probe<'a> {
    compiler: &'a Path,
    flags: Vec<OsString>,
    runner: Runner,
    source: Source,
}

impl<'a> Probe<'a> {
    pub fn new(compiler: &'a Path, runner: Runner) -> Self {
        Self { compiler, flags: Vec::new(), runner, source: BARE }
    }

    pub fn with_hip_headers(self) -> Self {
        Self { source: WITH_HIP_HEADERS, ..self }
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
            Runner::Emulator | Runner::EmulatedHsa => "counts exactly on the emulator",
        };
        let remark = self.build_and_run().map_err(|cause| format!("{compiler}: {cause}"))?;
        let remark = if remark.is_empty() { remark } else { format!(" ({remark})") };
        Ok(format!("{compiler} {outcome}{remark}"))
    }

    /// Gives what the program printed.
    fn build_and_run(&self) -> Result<String, Box<dyn Error>> {
        let (folder, (name, text)) = (tempfile::tempdir()?, self.source);
        fs_err::write(folder.path().join(name), text)?;
        let executable = std::env::current_exe()?;
        let lanecount = |arguments: &str| {
            let mut command = Command::new(&executable);
            command.args(arguments.split(' ')).current_dir(&folder).stdin(Stdio::null());
            command.env(crate::SETTINGS_VARIABLE, "").env_remove("LANECOUNT_EMULATE");
            command
        };

        // Linker flags go after the source, and `-x` before it.
        let (languages, flags): (Vec<_>, Vec<_>) =
            self.flags.iter().partition(|flag| flag.as_encoded_bytes().starts_with(b"-x"));
        let mut build = lanecount(&format!("cc --mode=coverage --detail=waves --include={name}"));
        build.arg(self.compiler).args(languages).args([name, "-o", "probe"]).args(flags);
        output_of(&mut build)?;
        let mut run = match self.runner {
            Runner::None => return Ok(String::new()),
            Runner::Emulator => lanecount("run -o out --emulate ./probe"),
            _ => lanecount("run -o out ./probe"),
        };
        if self.runner == Runner::EmulatedHsa {
            let emulator = lanecount_embedded::emulator_dir()?;
            run.env("LD_PRELOAD", emulator.join("liblanecount_hsa.so"));
        }
        let run = run.output()?;

        // The summary of a host program may warn, so the report is the judge.
        let (side, object) =
            if self.runner == Runner::Host { ("host", "--object probe ") } else { ("device", "") };
        let report = format!("report --format json --side {side} {object}out");
        let fault = match output_of(&mut lanecount(&report)) {
            Ok(report) => wrong_count(&serde_json::from_slice(&report)?, text, side),
            Err(error) => Some(error.to_string()),
        };
        let has_failed = self.runner != Runner::Host && !run.status.success();
        match fault.or(has_failed.then(|| run.status.to_string())) {
            Some(fault) => Err(complaint(&run.stderr).unwrap_or(fault).into()),
            None => Ok(String::from_utf8_lossy(&run.stdout).trim().into()),
        }
    }
}

/// The first line of `source` that does not have the count in its comment.
pub fn wrong_count(report: &Value, source: &str, side: &str) -> Option<String> {
    let lines = report["files"][0]["lines"].as_array().map_or(&[][..], Vec::as_slice);
    (1..).zip(source.lines()).find_map(|(number, line): (u64, _)| {
        let expected = line.split_once(&format!(" {side}="))?.1;
        let Some(found) = lines.iter().find(|it| it["line"] == number) else {
            return Some(format!("line {number} was not counted"));
        };
        let lanes = found["lanes"].to_string();
        (lanes != expected).then(|| format!("line {number} counts {lanes}, not {expected}"))
    })
}

/// `cc` succeeds even if it could add no counters, and only warns. An untested release may still work.
fn output_of(command: &mut Command) -> Result<Vec<u8>, Box<dyn Error>> {
    let output = command.output()?;
    let messages = String::from_utf8_lossy(&output.stderr);
    let mut warnings = messages.lines().filter(|line| line.contains("lanecount: warning: "));
    if output.status.success() && warnings.all(|line| line.contains(UNTESTED)) {
        return Ok(output.stdout);
    }
    Err(complaint(&output.stderr).unwrap_or_else(|| output.status.to_string()).into())
}

pub fn complaint(messages: &[u8]) -> Option<String> {
    let is_complaint =
        |line: &&str| ["error", "warning", "fatal", "cannot"].iter().any(|it| line.contains(it));
    let messages = String::from_utf8_lossy(messages);
    messages.lines().filter(|line| !line.contains(UNTESTED)).find(is_complaint).map(String::from)
}
