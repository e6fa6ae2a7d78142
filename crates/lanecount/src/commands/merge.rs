//! `lanecount merge`, with llvm-profdata's flags.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use clap::ValueEnum;
use clap::builder::BoolishValueParser;
use indicatif::{ProgressBar, ProgressStyle};
use lanecount_profile::merge::{self, FailureMode, Input};
use lanecount_profile::{FolderLock, Format, Writer, indexed, raw, real_path, write_atomically};

const EXAMPLES: &str = "\
Examples:
  lanecount merge -o app.profdata profiles/
  lanecount merge --format v14 -o device.profdata profiles/gfx90a.*";

#[derive(clap::Args)]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub struct Args {
    /// Profiles of any format, or folders of them
    #[arg(value_name = "PROFILE_OR_DIR")]
    inputs: Vec<PathBuf>,
    /// An input whose counts are multiplied by WEIGHT
    #[arg(long, value_name = "WEIGHT,PATH")]
    weighted_input: Vec<OsString>,
    /// A file with one PATH or WEIGHT,PATH a line
    #[arg(short = 'f', long, alias = "f", value_name = "LIST")]
    input_files: Option<PathBuf>,
    /// Where to write; `-` is standard output
    #[arg(short, long, alias = "o", default_value = "-", value_name = "FILE")]
    output: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value = "v13", conflicts_with = "text")]
    format: OutputFormat,
    /// Write the text format, which holds no device data
    #[arg(long)]
    text: bool,
    /// Leave out the functions that never ran
    #[arg(long, value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    sparse: Option<bool>,
    /// When invalid inputs fail the merge
    #[arg(long, value_enum, default_value = "any", value_name = "MODE")]
    failure_mode: When,
    /// 0 is one for each core
    #[arg(short = 'j', long, alias = "j", default_value_t = 0, value_name = "N")]
    num_threads: usize,
    /// These ask llvm-profdata for what lanecount does anyway.
    #[arg(long, hide = true, aliases = ["binary", "extbinary", "keep-vtable-symbols"])]
    instr: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum OutputFormat {
    /// Indexed, for LLVM 22 and 23
    V13,
    /// Indexed with uniformity bits, for LLVM 23
    V14,
    /// Raw, for LLVM up to 22
    RawV10,
    /// Raw, for LLVM 23
    RawV11,
}

#[derive(Clone, Copy, ValueEnum)]
enum When {
    /// If any input is invalid
    Any,
    /// If all inputs are invalid
    All,
    /// Never
    Warn,
}

impl Args {
    fn named(&self) -> anyhow::Result<Vec<Input>> {
        let mut named: Vec<_> = self.inputs.iter().map(Input::new).collect();
        for text in &self.weighted_input {
            named.push(Input::weighted(text)?);
        }
        if let Some(list) = &self.input_files {
            named.extend(Input::listed_in(list)?);
        }
        Ok(named)
    }

    fn format(&self) -> Format {
        match self.format {
            _ if self.text => Format::Text,
            OutputFormat::V13 => Format::Indexed(indexed::Version::V13),
            OutputFormat::V14 => Format::Indexed(indexed::Version::V14),
            OutputFormat::RawV10 => Format::Raw(raw::Version::V10),
            OutputFormat::RawV11 => Format::Raw(raw::Version::V11),
        }
    }

    fn failure_mode(&self) -> FailureMode {
        match self.failure_mode {
            When::Any => FailureMode::Any,
            When::All => FailureMode::All,
            When::Warn => FailureMode::Never,
        }
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let named = args.named()?;
    let lock = FolderLock::for_reading(named.iter().map(|input| &input.path));
    let mut files = named.iter().map(Input::files).collect::<Result<Vec<_>, _>>()?.concat();
    ensure!(!files.is_empty(), "no input files: name profiles, or a folder that holds some");
    if args.output == Path::new("-") && !args.text && io::stdout().is_terminal() {
        bail!("a binary profile is not written to a terminal: give -o FILE, or --text");
    }

    let style = ProgressStyle::with_template("merging {wide_bar} {pos}/{len} files, {eta} left")?;
    let bar = ProgressBar::new(files.len() as u64).with_style(style);
    // As in llvm-profdata, a file that is named is added as often as it is named.
    let paths: HashSet<&Path> = named.iter().map(|input| &*input.path).collect();
    let is_named = |file: &Input| paths.contains(&*file.path);
    let threads = NonZeroUsize::new(args.num_threads);
    let mut merged = merge::merge_each_once(&mut files, is_named, threads, || bar.inc(1))?;
    bar.finish_and_clear();
    // A sum of LLVM's own files stays as llvm-profdata would write it, unless it joins its parts.
    let output = real_path(&args.output);
    let holds_output = |path: &&Path| path.is_dir() && output.starts_with(real_path(path));
    if !merged.profile.device.is_empty() || paths.iter().any(holds_output) {
        merged.record_origin(&files, Writer::Merge);
    }
    drop(lock);

    merged.warnings.iter().for_each(|warning| say!("warning: {warning}"));
    merged.failures.iter().for_each(|failure| say!("warning: {failure}"));
    let (failures, inputs) = (merged.failures.len(), files.len());
    if args.failure_mode().is_met(failures, inputs) {
        let advice = if failures < inputs { "; --failure-mode=all merges the rest" } else { "" };
        bail!("no profile can be merged: {failures} of {inputs} inputs are invalid{advice}");
    }
    if args.text && !merged.profile.device.units.is_empty() {
        say!("warning: the text format drops what `report` needs of device code");
    }
    if args.sparse == Some(true) {
        merged.profile.drop_unexecuted();
    }
    write_output(&args.output, &merged.profile.to_bytes(args.format()))?;
    // Freeing every record would take a tenth of a large merge.
    std::mem::forget(merged);
    Ok(ExitCode::SUCCESS)
}

/// Replaces the file in one step. `-` is standard output, whose reader may stop early.
pub(super) fn write_output(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let written = if path == Path::new("-") {
        io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
    } else {
        write_atomically(path, bytes)
    };
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.with_context(|| format!("cannot write {}", path.display())),
    }
}

/// Doubles the dash of `-sparse` and its like after `merge` and `show`, since LLVM's tools take
/// long flags with one dash too.
pub fn with_long_flags(command_line: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut words: Vec<_> = command_line.into_iter().collect();
    if words.get(1).is_some_and(|command| command == "merge" || command == "show") {
        for word in words.iter_mut().take_while(|word| *word != "--") {
            if let [b'-', b'a'..=b'z', b'a'..=b'z', ..] = word.as_encoded_bytes() {
                *word = ["-".as_ref(), word.as_os_str()].into_iter().collect();
            }
        }
    }
    words
}
