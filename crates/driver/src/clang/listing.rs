//! What `clang -###` says.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use crate::error::Failure;
use crate::job::Job;
use crate::transcript::succeed;

const BANNER: &[&str] = &[
    "Target: ",
    "Thread model: ",
    "InstalledDir: ",
    "Configuration file: ",
    "Build config: ",
    " (in-process)",
];

#[derive(Default)]
pub struct Listing {
    pub jobs: Vec<Job>,
    /// What the driver itself would have printed.
    pub messages: String,
    /// The major version.
    pub release: Option<u32>,
    pub installed_dir: PathBuf,
}

impl Listing {
    /// The jobs' temporary files are in `scratch`.
    pub fn of(driver: &Job, scratch: &Path) -> Result<Self, Failure> {
        let listing = Self::parse(&ask(driver, scratch)?, driver.has("-v"));
        if embedding_source(&listing.jobs).is_none() {
            return Ok(listing);
        }
        // For relocatable HIP code the driver itself writes an assembly file, and has removed it by
        // now. It prints the text on request, before all else.
        let text = ask(&driver.clone().with(["-fhip-dump-offload-linker-script"]), scratch)?;
        let with_source = Self::parse(&text, false);
        let is_source = |line: &&str| !listing.messages.contains(line);
        let source: String = with_source.messages.split_inclusive('\n').filter(is_source).collect();
        fs_err::write(embedding_source(&with_source.jobs).unwrap_or_default(), source)?;
        Ok(Self { jobs: with_source.jobs, ..listing })
    }

    fn parse(text: &str, verbose: bool) -> Self {
        let mut listing = Self::default();
        let mut lines = text.split_inclusive('\n').peekable();
        while let Some(line) = lines.next() {
            if line.starts_with(" \"") {
                let mut command = line.to_owned();
                // An argument may hold a line break.
                while let (None, Some(more)) = (shlex::split(&command), lines.peek()) {
                    command += more;
                    lines.next();
                }
                listing.jobs.extend(shlex::split(&command).and_then(Job::from_words));
            } else {
                let is_version = lines.peek().is_some_and(|next| next.starts_with("Target: "));
                if is_version {
                    let version = line.split_once(" version ").map(|(_, version)| version);
                    listing.release = version.and_then(|it| it.split('.').next()?.parse().ok());
                } else if let Some(folder) = line.strip_prefix("InstalledDir: ") {
                    listing.installed_dir = folder.trim_end().into();
                } else if !BANNER.iter().any(|start| line.starts_with(start)) {
                    listing.messages += line;
                }
            }
        }
        if verbose {
            listing.messages = text.into();
        }
        listing
    }
}

fn ask(driver: &Job, scratch: &Path) -> Result<String, Failure> {
    let mut command = with_terminal_colours(driver.clone()).command();
    let output = succeed(
        driver.name(),
        command.arg("-###").env(if cfg!(windows) { "TMP" } else { "TMPDIR" }, scratch),
    )?;
    Ok(crate::text_of(output.stderr))
}

fn embedding_source(jobs: &[Job]) -> Option<&str> {
    jobs.iter()
        .flat_map(|job| &job.arguments)
        .map(String::as_str)
        .find(|file| file.ends_with(".mcin"))
}

/// The driver writes to our pipe, and would not colour what ends up on a terminal.
pub fn with_terminal_colours(mut driver: Job) -> Job {
    if std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none() {
        driver.arguments.insert(0, "-fcolor-diagnostics".into());
    }
    driver
}
