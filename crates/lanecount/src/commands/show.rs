//! `lanecount show`, with llvm-profdata's flags and output.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use lanecount_profile::show::{Functions, Options, show};
use lanecount_profile::{Profile, ValueKind};

use super::merge::write_output;

const EXAMPLES: &str = "\
Examples:
  lanecount show --topn 10 app.profdata
  lanecount show --function matmul --counts app.profdata";

#[derive(clap::Args)]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub struct Args {
    /// A profile of any format
    profile: PathBuf,
    /// List every function
    #[arg(long)]
    all_functions: bool,
    /// List the functions whose names contain TEXT
    #[arg(long, value_name = "TEXT")]
    function: Option<OsString>,
    /// Print the listed functions' counts, and their uniformity where it is known
    #[arg(long)]
    counts: bool,
    /// Print the listed functions' indirect call targets
    #[arg(long)]
    ic_targets: bool,
    /// Print the vtables that the listed functions called through
    #[arg(long)]
    show_vtables: bool,
    /// Print the sizes that the listed functions copied and filled
    #[arg(long)]
    memop_sizes: bool,
    /// Name the N functions with the largest counts
    #[arg(long, default_value_t = 0, value_name = "N")]
    topn: usize,
    /// Print how many counters make up each share of the total
    #[arg(long)]
    detailed_summary: bool,
    /// Show the context-sensitive records, and not the others
    #[arg(long)]
    showcs: bool,
    /// Print the listed functions in the text format, and nothing else
    #[arg(long)]
    text: bool,
    /// Where to write; `-` is standard output
    #[arg(short, long, alias = "o", default_value = "-", value_name = "FILE")]
    output: PathBuf,
    /// This asks llvm-profdata for what lanecount does anyway.
    #[arg(long, hide = true)]
    instr: bool,
}

impl Args {
    fn options(&self) -> Options {
        let functions = match &self.function {
            _ if self.all_functions => Functions::All,
            Some(part) if !part.is_empty() => Functions::Containing(part.as_encoded_bytes().into()),
            _ => Functions::None,
        };
        let values = [
            self.ic_targets.then_some(ValueKind::CallTarget),
            self.show_vtables.then_some(ValueKind::VTable),
            self.memop_sizes.then_some(ValueKind::MemorySize),
        ];
        Options {
            functions,
            counts: self.counts,
            values: values.into_iter().flatten().collect(),
            top: self.topn,
            detailed_summary: self.detailed_summary,
            context_sensitive: self.showcs,
            text: self.text,
        }
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let profile = Profile::read(&args.profile)?;
    // Standard output stays as llvm-profdata's, which knows nothing of sampling.
    let bits = profile.device.sample_bits().with_context(|| args.profile.display().to_string())?;
    if bits > 0 {
        say!("note: device counts are sampled, down to 1 workgroup in 2^{bits}");
    }
    let mut text = Vec::new();
    show(&mut text, &profile, &args.options())?;
    write_output(&args.output, &text)?;
    Ok(ExitCode::SUCCESS)
}
