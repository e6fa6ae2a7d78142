//! `lanecount wrap`, and `lanecount shim`, which the scripts that it writes start.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, Command, FromArgMatches, ValueHint};
use lanecount_workflow::{Settings, Shims};

use super::cc::BuildOptions;

const EXAMPLES: &str = "\
Examples:
  lanecount wrap shims && cmake -B build -DCMAKE_PROJECT_INCLUDE=$PWD/shims/lanecount.cmake
  lanecount wrap shims --mode profile && PATH=$PWD/shims:$PATH make -B";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A new folder, or one that `wrap` filled before
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    // Before the options, which take their values out of the matches.
    #[command(flatten)]
    given: Given,
    #[command(flatten)]
    options: BuildOptions,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // A mistake in the options shows now, and not in every compile.
    args.options.resolve()?;
    let (shims, names) = Shims::create(&args.folder, args.given.0)?;
    let quoted = |path: &Path| shlex::try_quote(&path.to_string_lossy()).map(Cow::into_owned);
    let (include, folder) = (quoted(&shims.cmake_include())?, quoted(shims.folder())?);
    let mut out = io::stdout();
    writeln!(out, "Shims for: {}", names.join(" ".as_ref()).display())?;
    writeln!(out, "With CMake: cmake -DCMAKE_PROJECT_INCLUDE={include} ...")?;
    writeln!(out, "With Make:  PATH={folder}:\"$PATH\" make -B")?;
    Ok(ExitCode::SUCCESS)
}

#[derive(clap::Args)]
pub struct ShimArgs {
    folder: PathBuf,
    #[arg(required = true, last = true)]
    command: Vec<OsString>,
}

pub fn run_shim(args: &ShimArgs) -> anyhow::Result<ExitCode> {
    let (program, arguments) = args.command.split_first().expect("clap requires it");
    Ok(super::exit_code(Shims::open(&args.folder)?.run(program, arguments)?))
}

/// The [`BuildOptions`] on the command line and in the environment, whichever `cc` has.
struct Given(Settings);

impl FromArgMatches for Given {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut settings = Settings { file: crate::settings::find(), ..Settings::default() };
        for option in <BuildOptions as clap::Args>::augment_args(Command::new("")).get_arguments() {
            let (id, name) = (option.get_id().as_str(), option.get_long().expect("all are long"));
            settings.variables.extend(option.get_env().map(|name| name.display().to_string()));
            if matches.value_source(id).is_none_or(|source| source == ValueSource::DefaultValue) {
                continue;
            }
            if !option.get_action().takes_values() {
                settings.options.extend(matches.get_flag(id).then(|| format!("--{name}")));
                continue;
            }
            for value in matches.get_raw(id).into_iter().flatten() {
                let mut value = PathBuf::from(value);
                if option.get_value_hint() != ValueHint::Unknown {
                    value = std::path::absolute(value)?;
                    settings.inputs.push(value.clone());
                }
                let value = value.to_str().ok_or(clap::Error::new(ErrorKind::InvalidUtf8))?;
                settings.options.push(format!("--{name}={value}"));
            }
        }
        Ok(Self(settings))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| *self = given)
    }
}

/// It adds no arguments of its own.
impl clap::Args for Given {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
