//! `lanecount lower`

use std::io::{Write, read_to_string, stdin, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;

const EXAMPLES: &str = "\
Example:
  lanecount lower --target amdgcn-amd-amdhsa --sample 0 kernel.ll > lowered.ll";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The target, in place of the module's own
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Count only one workgroup in 2^BITS, by its x index
    #[arg(long, value_name = "BITS", default_value_t = 3)]
    sample: u32,
    /// LLVM IR with calls of llvm.instrprof.increment [default: standard input]
    #[arg(value_name = "FILE.ll")]
    file: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let file = args.file.filter(|file| file != "-");
    let name =
        file.as_ref().map_or_else(|| "standard input".into(), |file| file.display().to_string());
    let text = file
        .map_or_else(|| read_to_string(stdin()), std::fs::read_to_string)
        .context(name.clone())?;
    let lowered =
        lanecount_llvm::lower(&text, args.target.as_deref(), args.sample).context(name)?;
    stdout().write_all(lowered.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
