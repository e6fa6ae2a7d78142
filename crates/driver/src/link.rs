//! Adds the runtime to a link.
//!
//! On Linux it is an archive, so a program that calls neither CUDA nor HIP takes nothing from it.

use std::path::Path;

use crate::Outcome;
use crate::error::Failure;
use crate::job::Job;
use crate::transcript::{Transcript, succeed};

const VENDOR_LIBRARIES: &[&str] =
    &["cuda", "cudart", "cudart_static", "amdhip64", "hsa-runtime64", "omptarget"];

/// Whether this job makes a host executable or shared library.
pub fn is_final_link(job: &Job) -> bool {
    let name =
        job.name().rsplit_once("-ld").map_or(job.name().into(), |(_, rest)| format!("ld{rest}"));
    let is_linker = matches!(
        name.split('.').next(),
        Some("ld" | "ld64" | "mold" | "collect2" | "clang-linker-wrapper")
    );
    let is_partial = ["-r", "--relocatable", "--emit-fatbin-only"].iter().any(|flag| job.has(flag));
    if is_for_windows(job) {
        return !is_partial;
    }
    // No GPU's library can be loaded by a static program.
    is_linker && !is_partial && !job.has("-static") && job.value("-m") != Some("elf64_amdgpu")
}

/// Whether it runs Microsoft's linker, MinGW's, or LLVM's in the place of either.
fn is_for_windows(job: &Job) -> bool {
    let wraps_one = job.name() == "clang-linker-wrapper"
        && job.joined("--host-triple=").is_some_and(|triple| triple.contains("-windows"));
    matches!(job.name(), "link" | "lld-link") || job.value("-m") == Some("i386pep") || wraps_one
}

/// The runtime is an object there, which catches HIP's calls by itself.
fn for_windows(scratch: &Path) -> Result<Vec<String>, Failure> {
    let folder = lanecount_embedded::windows_runtime(scratch)?;
    let files = lanecount_embedded::WINDOWS_RUNTIME.map(|name| folder.join(name));
    let passed_on =
        files.iter().flat_map(|file| ["-Xlinker".into(), file.to_string_lossy().into()]);
    Ok(passed_on.chain(["-lkernel32".into()]).collect())
}

/// What to append to the compiler's command whose last job is `link`.
pub fn arguments(link: &Job, scratch: &Path) -> Result<Vec<String>, Failure> {
    if is_for_windows(link) {
        return for_windows(scratch);
    }
    let is_hidden = link.arguments.iter().any(|argument| argument.starts_with('@'));
    let is_library = ["-shared", "--shared", "-Bshareable"].iter().any(|flag| link.has(flag));
    // GNU ld also routes the driver's calls in the shared libraries that it is given. Without the
    // driver on the command line, their wrappers would then have nothing to call.
    let names_driver = link.arguments.iter().any(|argument| library_name(argument) == Some("cuda"));
    let may_call_driver = names_driver || is_library || is_hidden;
    let kind = lanecount_embedded::Link { may_be_library: is_library, may_call_driver };
    let runtime = lanecount_embedded::unpack_runtime(scratch, kind)?;
    // Our hooks call these libraries, which the linker may have passed over by then.
    let again = link.arguments.iter().filter(|argument| is_vendor_library(argument)).cloned();
    Ok(runtime
        .into_iter()
        .chain(again)
        .flat_map(|argument| ["-Xlinker".into(), argument])
        .collect())
}

fn is_vendor_library(argument: &str) -> bool {
    library_name(argument).is_some_and(|name| VENDOR_LIBRARIES.contains(&name))
}

pub fn library_name(argument: &str) -> Option<&str> {
    let file = || argument.rsplit(['/', ':']).next()?.strip_prefix("lib")?.split('.').next();
    argument.strip_prefix("-l").filter(|name| !name.starts_with(':')).or_else(file)
}

pub fn with_gcc(job: &Job, scratch: &Path) -> Result<Outcome, Failure> {
    let Ok(listing) = succeed(job.name(), job.command().arg("-###")) else {
        return Ok(Outcome::NotOurs);
    };
    let listing = crate::text_of(listing.stderr);
    let mut jobs = listing
        .lines()
        .filter(|line| line.starts_with(' '))
        .filter_map(shlex::split)
        .filter_map(Job::from_words);
    // Standard input could not be read a second time.
    let Some(link) = jobs.rfind(is_final_link).filter(|_| !job.has("-") && !job.has("-###")) else {
        return Ok(Outcome::NotOurs);
    };
    let mut transcript = Transcript::default();
    transcript.run(&job.clone().with(arguments(&link, scratch)?))?;
    Ok(Outcome::Built(transcript))
}
