//! `lanecount cc`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;
use lanecount_driver::{Lowering, Options};
use lanecount_pgo::Feedback;
use lanecount_profile::PathFilter;
use lanecount_profile::device::{Detail, Mode};

const EXAMPLES: &str = "\
Examples:
  lanecount cc clang++ -O2 --cuda-gpu-arch=sm_90 app.cu -o app -lcudart
  lanecount cc --mode profile clang++ -O3 --offload-arch=gfx90a -c app.hip
  lanecount cc --use lanecount-profiles nvcc -O3 -arch=sm_90 app.cu -o app";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    options: BuildOptions,
    /// The compiler and its arguments. Any other command is run unchanged
    #[arg(required = true, trailing_var_arg = true, value_name = "COMPILER")]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct BuildOptions {
    /// Which code to count
    #[arg(long, value_enum, default_value_t, env = "LANECOUNT_MODE")]
    mode: ModeName,
    /// How much to measure
    #[arg(long, value_enum, default_value_t, env = "LANECOUNT_DETAIL")]
    detail: DetailName,
    /// Whose code to count in coverage mode
    #[arg(long, value_enum, default_value_t, env = "LANECOUNT_SIDE")]
    side: SideName,
    /// Also measure MC/DC: whether each condition was shown to decide its `&&` or `||`
    #[arg(long, env = "LANECOUNT_MCDC", value_parser = clap::builder::FalseyValueParser::new())]
    mcdc: bool,
    /// Count only one workgroup in 2^BITS, by its x index. The counts are then not exact
    #[arg(long, value_name = "BITS", env = "LANECOUNT_SAMPLE", value_parser = clap::value_parser!(u32).range(..=32))]
    sample: Option<u32>,
    /// Count nothing, and optimise with this profile, folder of profiles or tuning file
    #[arg(long = "use", value_name = "PROFILE", env = "LANECOUNT_USE", value_hint = clap::ValueHint::AnyPath)]
    feedback: Option<PathBuf>,
    /// Count in the files that match, in place of the project's own
    #[arg(long, value_name = "GLOB", env = "LANECOUNT_INCLUDE", value_delimiter = super::GLOB_SEPARATOR)]
    include: Vec<String>,
    /// Do not count in files that match
    #[arg(long, value_name = "GLOB", env = "LANECOUNT_EXCLUDE", value_delimiter = super::GLOB_SEPARATOR)]
    exclude: Vec<String>,
    /// Keep which lines ran even if a kernel traps or the process is killed. This is slower
    #[arg(long, env = "LANECOUNT_SURVIVE_CRASH", value_parser = clap::builder::FalseyValueParser::new())]
    survive_crash: bool,
    /// Let the program run on the emulator too: keep its PTX, and link CUDA's shared runtime
    #[arg(long, env = "LANECOUNT_EMULATE", value_parser = clap::builder::FalseyValueParser::new())]
    emulate: bool,
    /// For the project's own tests and benchmarks
    #[arg(long, value_enum, default_value_t, hide = true)]
    lowering: LoweringName,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum ModeName {
    /// The source as written
    #[default]
    Coverage,
    /// Close to the optimised build, for divergence and for profile-guided optimisation
    Profile,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum DetailName {
    /// Ran or not
    Hits,
    /// Exact thread counts
    Lanes,
    /// Thread counts, wave visits and full waves
    #[default]
    Waves,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum SideName {
    /// Leave the host's code as it is
    Device,
    #[default]
    Both,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum LoweringName {
    #[default]
    Fast,
    Plain,
}

impl From<ModeName> for Mode {
    fn from(name: ModeName) -> Self {
        match name {
            ModeName::Coverage => Self::Coverage,
            ModeName::Profile => Self::Profile,
        }
    }
}

impl From<DetailName> for Detail {
    fn from(name: DetailName) -> Self {
        match name {
            DetailName::Hits => Self::Hits,
            DetailName::Lanes => Self::Lanes,
            DetailName::Waves => Self::Waves,
        }
    }
}

impl BuildOptions {
    pub fn resolve(&self) -> anyhow::Result<Options> {
        let is_coverage = matches!(self.mode, ModeName::Coverage);
        anyhow::ensure!(is_coverage || !self.mcdc, "--mcdc needs --mode coverage");
        Ok(Options {
            mode: self.mode.into(),
            detail: self.detail.into(),
            sample_bits: self.sample,
            survive_crash: self.survive_crash,
            mcdc: self.mcdc,
            emulate: self.emulate,
            device_only: self.side == SideName::Device,
            lowering: match self.lowering {
                LoweringName::Fast => Lowering::Fast,
                LoweringName::Plain => Lowering::Plain,
            },
            filter: PathFilter::new(&self.include, &self.exclude)?,
            feedback: self.feedback.as_deref().map(Feedback::read).transpose()?,
        })
    }
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let (program, arguments) = args.command.split_first().expect("clap requires it");
    Ok(super::exit_code(lanecount_driver::compile(&args.options.resolve()?, program, arguments)?))
}
