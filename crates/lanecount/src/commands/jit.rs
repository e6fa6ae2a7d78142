//! `lanecount jit`, which the processes under `run --jit` call.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use lanecount_jit::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    request: Request,
}

#[derive(clap::Subcommand)]
enum Request {
    /// Add counters to the PTX on standard input
    Instrument,
    /// Print the registers of each kernel of the cubin on standard input
    Registers,
    /// Cap the registers of PTX with counters, if it needs that
    Fit {
        /// Just two of its blocks fill a multiprocessor
        #[arg(long)]
        large_blocks: bool,
    },
    /// Make the twin of a program for NVRTC, in a dialogue on standard input and output
    Twin,
    /// The same for an object of hipRTC's
    HipTwin,
    /// Print the path if that file is to be measured
    Select { path: PathBuf },
    /// Write down what has no counters so far, and print the folder of the profiles
    Settle,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (session, mut out) = (Session::current()?, io::stdout());
    match args.request {
        Request::Instrument => {
            out.write_all(session.instrument(&io::read_to_string(io::stdin())?)?.as_bytes())?
        }
        Request::Registers => {
            let mut cubin = Vec::new();
            io::stdin().read_to_end(&mut cubin)?;
            out.write_all(lanecount_jit::registers_of(&cubin).as_bytes())?
        }
        Request::Fit { large_blocks } => {
            let capped = lanecount_jit::fit(&io::read_to_string(io::stdin())?, large_blocks);
            out.write_all(capped.unwrap_or_default().as_bytes())?
        }
        Request::Twin => session.make_twin(io::stdin(), &mut out)?,
        Request::HipTwin => session.make_hip_twin(io::stdin(), &mut out)?,
        Request::Select { path } if session.selects(&path) => {
            out.write_all(path.as_os_str().as_encoded_bytes())?
        }
        Request::Select { .. } => {}
        Request::Settle => out.write_all(session.settle()?.as_os_str().as_encoded_bytes())?,
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
