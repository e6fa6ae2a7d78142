//! `lanecount print`

use std::io::Write;
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  LD_LIBRARY_PATH=$(lanecount print emulator-dir) ./app
  ld ... app.o @$(lanecount print runtime-dir)/link.args -lcudart ...";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(value_enum)]
    folder: Folder,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Folder {
    /// Holds the emulator, as libamdhip64, libcuda and libcudart
    EmulatorDir,
    /// Holds the runtime, and link.args with the linker's arguments for it
    RuntimeDir,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let folder = match args.folder {
        Folder::EmulatorDir => lanecount_embedded::emulator_dir()?,
        Folder::RuntimeDir => lanecount_embedded::runtime_dir()?,
    };
    writeln!(std::io::stdout(), "{}", folder.display())?;
    Ok(ExitCode::SUCCESS)
}
