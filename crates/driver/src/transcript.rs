//! Runs jobs, and holds their output back until the whole attempt has worked.

use std::io::{Write, stderr, stdout};
use std::process::{Command, Output, Stdio};
use std::time::Instant;

use crate::error::{Error, Failure};
use crate::job::Job;
use crate::response_files;

#[derive(Default)]
pub struct Transcript {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Transcript {
    /// Runs a job whose messages the user would have seen.
    pub fn run(&mut self, job: &Job) -> Result<(), Failure> {
        self.keep(run_quietly(job)?);
        Ok(())
    }

    pub fn keep(&mut self, output: Output) {
        self.stdout.extend(output.stdout);
        self.stderr.extend(output.stderr);
    }

    pub fn append(&mut self, other: Self) {
        self.stdout.extend(other.stdout);
        self.stderr.extend(other.stderr);
    }

    pub fn warn(&mut self, message: &str) {
        self.stderr.extend(format!("lanecount: warning: {message}\n").bytes());
    }

    pub fn publish(self) -> Result<(), Error> {
        stderr()
            .write_all(&self.stderr)
            .and_then(|()| stdout().write_all(&self.stdout))
            .map_err(Error::Output)
    }
}

pub fn run_quietly(job: &Job) -> Result<Output, Failure> {
    let short = response_files::shorten(job)?;
    succeed(job.name(), &mut short.as_ref().map_or(job, |(job, _)| job).command())
}

pub fn succeed(name: &str, command: &mut Command) -> Result<Output, Failure> {
    let start = Instant::now();
    let output = command
        .stdin(Stdio::null())
        .output()
        .map_err(|error| Failure::Ours(format!("{name}: {error}")))?;
    log::info!("{:.3} s: {command:?}", start.elapsed().as_secs_f64());
    if output.status.success() {
        return Ok(output);
    }
    let messages = String::from_utf8_lossy(&output.stderr);
    let telling = messages
        .lines()
        .find(|line| line.to_lowercase().contains("error") || line.contains("undefined"));
    let message = telling.or(messages.lines().next()).unwrap_or("no message").into();
    Err(Failure::Job {
        program: name.into(),
        status: output.status,
        message,
        messages: messages.into(),
    })
}
