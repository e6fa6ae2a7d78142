//! Running other programs.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(())
}

/// Whether a command exists and succeeds. Its output is dropped.
pub fn works(command: &mut Command) -> bool {
    command.stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|s| s.success())
}

pub fn cargo() -> Command {
    Command::new(env!("CARGO"))
}
