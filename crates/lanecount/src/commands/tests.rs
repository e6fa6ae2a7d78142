//! `lanecount tests`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use lanecount_report::{Lines, Options, PathMap, Report, printable};

const EXAMPLES: &str = "\
Examples:
  lanecount run --per-test -o profiles -- ctest --test-dir build
  lanecount tests --line src/scan.cu:42 profiles
  ctest --test-dir build -I \"$(lanecount tests --changed-since main --ctest build profiles)\"
  ./tests --gtest_filter=\"$(lanecount tests --changed-since main --gtest profiles)\"";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Profiles from `run --per-test`, and folders to search for them
    #[arg(required = true, value_name = "PROFILE_OR_DIR")]
    profiles: Vec<PathBuf>,
    /// List the tests that ran this line, any of these lines, or any line of this file
    #[arg(long, value_name = "FILE[:LINE[-LAST]]")]
    line: Vec<Lines>,
    /// List the tests that the changes since the branch left this git revision need
    #[arg(long, value_name = "REV")]
    changed_since: Option<String>,
    /// Print an argument for `ctest -I` in this build folder. It takes in new tests too
    #[arg(long, value_name = "DIR", conflicts_with = "gtest")]
    ctest: Option<PathBuf>,
    /// Print a value for `--gtest_filter`. It takes in new tests too
    #[arg(long)]
    gtest: bool,
    /// Look under NEW for sources that were built under OLD
    #[arg(long, value_name = "OLD=NEW")]
    path_map: Vec<PathMap>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (profiles, path_maps) = (args.profiles, args.path_map);
    let options = Options {
        profiles,
        path_maps,
        flat: true,
        with_tests: true,
        with_excluded: true,
        ..Options::default()
    };
    let report = Report::load(&options)?;
    let mut choice = report.choose_tests()?;
    args.line.iter().try_for_each(|lines| choice.add_lines(lines))?;
    match &args.changed_since {
        Some(revision) => choice.add_changes(revision)?,
        None if args.line.is_empty() => choice.add_all(),
        None => {}
    }
    choice.warnings.iter().for_each(|warning| say!("warning: {}", printable(warning)));
    let lines = match &args.ctest {
        Some(build) => [choice.ctest_numbers(&lanecount_workflow::ctest_names(build)?)].into(),
        None if args.gtest => [choice.googletest_filter()].into(),
        None => BTreeSet::from_iter(choice.chosen().map(|test| printable(test.name()))),
    };
    let text: String = lines.into_iter().map(|line| line + "\n").collect();
    super::merge::write_output(Path::new("-"), text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
