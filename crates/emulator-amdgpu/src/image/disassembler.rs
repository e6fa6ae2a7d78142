//! Runs `llvm-objdump`, which knows the encodings so that the emulator need not.

use std::env;
use std::ffi::OsString;
use std::io::{self, Read, Seek, Write};
use std::process::{Command, Stdio};

use crate::system;

const OVERRIDE: &str = "LANECOUNT_OBJDUMP";

/// These would put what instruments the program into the disassembler too.
const NOT_INHERITED: [&str; 3] = ["LD_PRELOAD", "LD_AUDIT", "LLVM_PROFILE_FILE"];

#[derive(Debug, thiserror::Error)]
pub enum DisassemblyError {
    #[error(
        "cannot find {0}, which decodes the kernels: install LLVM (on Debian, llvm-22), or set \
         {OVERRIDE} to the path of llvm-objdump"
    )]
    Missing(String),
    #[error("{program} cannot decode the kernels: {cause}; set {OVERRIDE} to a newer llvm-objdump")]
    Failed { program: String, cause: String },
}

pub fn disassemble(code_object: &[u8]) -> Result<String, DisassemblyError> {
    let candidates: Vec<OsString> = match env::var_os(OVERRIDE) {
        Some(program) => vec![program],
        None => vec!["llvm-objdump-22".into(), "llvm-objdump".into()],
    };
    for program in &candidates {
        match run(Command::new(program), code_object) {
            Ok(disassembly) => return Ok(disassembly),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => {
                let program = program.display().to_string();
                return Err(DisassemblyError::Failed { program, cause: error.to_string() });
            }
        }
    }
    Err(DisassemblyError::Missing(candidates.join(" or ".as_ref()).display().to_string()))
}

fn run(mut command: Command, code_object: &[u8]) -> io::Result<String> {
    let mut input = system::anonymous_file()?;
    input.write_all(code_object)?;
    input.rewind()?;
    let mut messages = system::anonymous_file()?;
    for name in NOT_INHERITED {
        command.env_remove(name);
    }
    command.args(["--disassemble", "--disassemble-zeroes", "-"]);
    let mut child =
        command.stdin(input).stdout(Stdio::piped()).stderr(messages.try_clone()?).spawn()?;
    let mut output = Vec::new();
    child.stdout.take().expect("it is piped").read_to_end(&mut output)?;
    // Waiting fails in a program that ignores SIGCHLD or reaps its children itself.
    let failed = child.wait().is_ok_and(|status| !status.success());
    if failed || output.is_empty() {
        messages.rewind()?;
        let messages = io::read_to_string(messages)?;
        return Err(io::Error::other(messages.lines().next().unwrap_or("it gave no output")));
    }
    Ok(String::from_utf8_lossy(&output).into_owned())
}
