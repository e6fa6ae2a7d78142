//! Runs the user's commands, and ends them with all that they started if they hang.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::system;
use super::{Result, TuneError};

const PAUSE: Duration = Duration::from_millis(5);
const LINES_SHOWN: usize = 10;

pub struct Shell<'a> {
    pub scratch: &'a Path,
    /// A command has its own process group, which a terminal's signals do not reach.
    is_interrupted: Arc<AtomicBool>,
}

impl<'a> Shell<'a> {
    pub fn new(scratch: &'a Path) -> io::Result<Self> {
        Ok(Self { scratch, is_interrupted: system::interruption_flag()? })
    }

    pub fn command(text: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", text]).stdin(Stdio::null());
        command
    }

    /// Its output stays in the scratch folder's `ROLE.out` and `ROLE.err`.
    pub fn run(
        &self,
        role: &str,
        variant: &str,
        command: &mut Command,
        limit: Duration,
    ) -> Result<()> {
        let [out, err] = ["out", "err"].map(|kind| self.scratch.join(format!("{role}.{kind}")));
        command.stdout(fs_err::File::create(&out)?.into_file());
        command.stderr(fs_err::File::create(&err)?.into_file());
        let (mut child, start) = (system::spawn_group(command)?, Instant::now());
        let ending = loop {
            let is_interrupted = self.is_interrupted.load(Ordering::Relaxed);
            match child.try_wait()? {
                Some(status) if status.success() => return Ok(()),
                Some(status) => break format!("failed ({status})"),
                None if is_interrupted || start.elapsed() > limit => {
                    system::kill_group(&child)?;
                    child.wait()?;
                    if is_interrupted {
                        return Err(TuneError::Interrupted);
                    }
                    break format!("was stopped after {} s", limit.as_secs());
                }
                None => std::thread::sleep(PAUSE),
            }
        };
        let said = [fs_err::read(out)?, fs_err::read(err)?].concat();
        let said = String::from_utf8_lossy(&said);
        let last = said.lines().skip(said.lines().count().saturating_sub(LINES_SHOWN));
        let last: String = last.map(|line| format!("\n  {line}")).collect();
        let problem = format!("the {role} command {ending}{last}");
        Err(TuneError::Variant { variant: variant.into(), problem })
    }
}
