//! `lanecount tune`

use std::io::Write;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use lanecount_pgo::{Progress, Tune};

const EXAMPLES: &str = "\
Examples:
  lanecount tune --program app --run ./app --build 'lanecount cc nvcc -O3 -arch=sm_90 app.cu -o app'
  lanecount cc --use lanecount-tuning.json nvcc -O3 -arch=sm_90 app.cu -o app";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A shell command that compiles afresh, through `lanecount cc` or `lanecount wrap`
    #[arg(long, value_name = "COMMAND", required_unless_present = "bundle")]
    build: Option<String>,
    /// A shell command that runs the program, and fails if the program does
    #[arg(long, value_name = "COMMAND", required_unless_present = "bundle")]
    run: Option<String>,
    /// A file that the build makes and the run needs. Each candidate's is put in its place in turn
    #[arg(long, value_name = "FILE", required = true)]
    program: Vec<PathBuf>,
    /// A shell command that checks each run, whose standard output is its input
    #[arg(long, value_name = "COMMAND", requires = "run")]
    check: Option<String>,
    /// Keep the work in this folder, so that another machine can do the builds or the runs
    #[arg(long, value_name = "DIR")]
    bundle: Option<PathBuf>,
    /// The tuning file to write
    #[arg(short, long, value_name = "FILE", default_value = "lanecount-tuning.json")]
    output: PathBuf,
    /// How many runs a time is the median of
    #[arg(long, value_name = "N", default_value = "5")]
    repeats: NonZeroUsize,
    /// The limit for each run and each check
    #[arg(long, value_name = "SECONDS", default_value = "300")]
    timeout: NonZeroU64,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let say = |line: &str| say!("{line}");
    let tune = Tune {
        build: args.build.as_deref(),
        run: args.run.as_deref(),
        check: args.check.as_deref(),
        programs: &args.program,
        bundle: args.bundle.as_deref(),
        output: &args.output,
        repeats: args.repeats,
        time_limit: Duration::from_secs(args.timeout.get()),
        say: &say,
    };
    match tune.advance()? {
        Progress::NeedsBuild => {
            say("the bundle now needs --build, on the machine with the compiler")
        }
        Progress::NeedsRun => say("the bundle now needs --run, on the machine with the GPU"),
        Progress::Done(table) => {
            write!(std::io::stdout(), "{table}")?;
            say(&format!("build with `lanecount cc --use {}`", args.output.display()));
        }
    }
    Ok(ExitCode::SUCCESS)
}
