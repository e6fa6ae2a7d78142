//! `lanecount report`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::ValueEnum;
use lanecount_report::{Diff, Format, Gates, Options, PathMap, Report, Side};

const EXAMPLES: &str = "\
Examples:
  lanecount report profiles/                           what never ran, and where warps diverge
  lanecount report --format html -o pages profiles/    then open pages/index.html
  lanecount report --format lcov -o lcov.info --fail-under 80 profiles/
  lanecount report --format markdown --changed-since origin/main --fail-under 100 profiles/";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Profiles, and folders to search for them
    #[arg(required = true, value_name = "PROFILE_OR_DIR")]
    profiles: Vec<PathBuf>,
    /// The kind of report
    #[arg(long, value_enum, default_value_t)]
    format: FormatName,
    /// Write to this file, or for html this folder, instead of standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Print every source line with its counts, in the text format
    #[arg(long)]
    annotate: bool,
    /// Fail if less than this percentage of the lines ran, or if some counts are missing
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_under: Option<f64>,
    /// The same for the arms of branches
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_under_branches: Option<f64>,
    /// The same for functions
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_under_functions: Option<f64>,
    /// The same for the conditions of decisions, in a build with --mcdc
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_under_mcdc: Option<f64>,
    /// The same for the lines of each file
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_under_file: Option<f64>,
    /// Let those pass although counts are missing or code is not measured
    #[arg(long)]
    allow_missing: bool,
    /// Compare with an earlier profile, or a folder of them
    #[arg(long, value_name = "BASELINE")]
    diff: Option<PathBuf>,

    /// Whose code to show
    #[arg(long, value_enum, default_value_t, help_heading = "Files to show")]
    side: SideName,
    /// Show only files that match, even if they are system headers
    #[arg(long, value_name = "GLOB", help_heading = "Files to show")]
    include: Vec<String>,
    /// Leave out files that match
    #[arg(long, value_name = "GLOB", help_heading = "Files to show")]
    exclude: Vec<String>,
    /// Show and judge only the lines that have changed since the branch left this git revision
    #[arg(long, value_name = "REV", conflicts_with = "diff", help_heading = "Files to show")]
    changed_since: Option<String>,
    /// Show only the kernels that match, and the functions that they call
    #[arg(long, value_name = "GLOB", help_heading = "Files to show")]
    kernel: Vec<String>,
    /// Count only what the tests that match ran, in profiles from `run --per-test`
    #[arg(long, value_name = "GLOB", help_heading = "Files to show")]
    test: Vec<String>,

    /// Look under NEW for sources and programs that were built under OLD
    #[arg(long, value_name = "OLD=NEW", help_heading = "Inputs")]
    path_map: Vec<PathMap>,
    /// A build folder, program, library or archive. Its code counts even if it never ran
    #[arg(long, value_name = "PATH", help_heading = "Inputs")]
    object: Vec<PathBuf>,
    /// Add gcc's host counts, from a .gcda file or a build folder
    #[arg(long, value_name = "PATH", help_heading = "Inputs")]
    add_gcov: Vec<PathBuf>,
    /// Add an lcov file, as host counts
    #[arg(long, value_name = "FILE", help_heading = "Inputs")]
    add_lcov: Vec<PathBuf>,
    /// Go on without files that are damaged or are no profiles, and list them
    #[arg(long, help_heading = "Inputs")]
    skip_unreadable: bool,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum FormatName {
    #[default]
    Text,
    Json,
    Lcov,
    Cobertura,
    Html,
    /// For a pull request or a job summary
    Markdown,
    /// A data file of coverage.py's, which is added to if it exists
    CoveragePy,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum SideName {
    Host,
    Device,
    #[default]
    Both,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    ensure!(
        !args.annotate || args.format == FormatName::Text,
        "--annotate works with the text format only"
    );
    let format = match args.format {
        FormatName::Text if args.annotate => Format::AnnotatedText,
        FormatName::Text => Format::Text,
        FormatName::Json => Format::Json,
        FormatName::Lcov => Format::Lcov,
        FormatName::Cobertura => Format::Cobertura,
        FormatName::Html => Format::Html,
        FormatName::Markdown => Format::Markdown,
        FormatName::CoveragePy => Format::CoveragePy,
    };
    let options = Options {
        profiles: args.profiles,
        objects: args.object,
        gcov: args.add_gcov,
        lcov: args.add_lcov,
        side: match args.side {
            SideName::Host => Some(Side::Host),
            SideName::Device => Some(Side::Device),
            SideName::Both => None,
        },
        include: args.include,
        exclude: args.exclude,
        changed_since: args.changed_since,
        kernels: args.kernel,
        tests: args.test,
        with_tests: matches!(format, Format::AnnotatedText | Format::Json | Format::Html),
        with_excluded: false,
        path_maps: args.path_map,
        skip_unreadable: args.skip_unreadable,
        flat: matches!(format, Format::Lcov | Format::Cobertura),
    };

    let report = Report::load(&options)?;
    let diff = args.diff.map(|baseline| Diff::load(baseline, &options, &report));
    let diff = diff.transpose().context("the baseline of --diff")?;
    report.write(format, diff.as_ref(), args.output.as_deref())?;
    for warning in report.warnings(format) {
        say!("warning: {warning}");
    }
    report.judge(&Gates {
        lines: args.fail_under,
        branches: args.fail_under_branches,
        functions: args.fail_under_functions,
        mcdc: args.fail_under_mcdc,
        file: args.fail_under_file,
        allow_missing: args.allow_missing,
    })?;
    // The process ends next, and freeing a large report takes a while.
    std::mem::forget(report);
    Ok(ExitCode::SUCCESS)
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok();
    percent.filter(|it| (0.0..=100.0).contains(it)).ok_or("give a number from 0 to 100")
}
