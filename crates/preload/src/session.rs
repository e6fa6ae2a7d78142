//! The folder that `run --jit` shares with the program's processes. `lanecount-jit` lays it out.

use std::fs::OpenOptions;
use std::io::{self, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::dialogue::{Program, receive, send};

static FOLDER: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| std::env::var_os("LANECOUNT_JIT").map(PathBuf::from));

pub fn path(name: &str) -> io::Result<PathBuf> {
    Ok(FOLDER.as_ref().ok_or(io::ErrorKind::NotFound)?.join(name))
}

pub fn keeps_optimisation() -> bool {
    path("optimised").is_ok_and(|flag| flag.exists())
}

/// Lists a kernel as not measured. Without a reason, all that is known is that it was launched.
pub fn note(kernel: &str, reason: &str) {
    let file = path("gaps").and_then(|gaps| OpenOptions::new().append(true).open(gaps));
    let _ = file.and_then(|mut file| file.write_all(format!("{kernel}\t{reason}\t\n").as_bytes()));
}

/// `None` if it cannot be done, which `lanecount` has then noted.
pub fn instrument(ptx: &str) -> Option<String> {
    ask("instrument", ptx)
}

/// The PTX with caps on its registers, or nothing if it needs none. The others are lines of a
/// kernel's name and its registers, with counters and without.
pub fn fit(ptx: &str, used: &str, plain: &str) -> Option<String> {
    ask("fit", &[used, plain, ptx].join("\0"))
}

fn ask(request: &str, given: &str) -> Option<String> {
    // Not a pipe, whose reader's death would raise SIGPIPE in the program.
    let mut input = tempfile::tempfile_in(path("").ok()?).ok()?;
    input.write_all(given.as_bytes()).and_then(|()| input.rewind()).ok()?;
    let output = helper(request)?.stdin(input).output().ok()?;
    String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
}

/// Has `lanecount` make a program's twin. `compile` gives it the log and any result of what it tries.
pub fn twin(
    request: &str,
    program: &Program,
    compile: impl Fn(&Program) -> Vec<Vec<u8>>,
) -> Option<Vec<u8>> {
    // Unlike a pipe, a socket raises no SIGPIPE in the program.
    let (ours, theirs) = UnixStream::pair().ok()?;
    let theirs = OwnedFd::from(theirs);
    let mut child = helper(request)?.stdin(theirs.try_clone().ok()?).stdout(theirs).spawn().ok()?;
    let converse = move || {
        let mut message = program.to_message();
        loop {
            message = send(&ours, &message).and_then(|()| receive(&ours)).ok()?;
            match Program::from_message(&message) {
                Some(attempt) => message = compile(&attempt),
                None => return message.pop(),
            }
        }
    };
    let twin = converse();
    let _ = child.wait();
    twin
}

fn helper(request: &str) -> Option<Command> {
    let mut helper = Command::new(path("lanecount").ok()?);
    helper.args(["jit", request]).env("LANECOUNT_JIT", FOLDER.as_ref()?);
    helper.env_remove("LD_PRELOAD").stderr(Stdio::null());
    Some(helper)
}

/// The names of a module's kernels.
pub fn kernels(ptx: &str) -> impl Iterator<Item = &str> {
    ptx.split(".entry ").skip(1).filter_map(|rest| rest.split(['(', ' ', '\n']).next())
}
