//! Inputs that are device code already. They get no counters, and are listed as not measured.

use std::path::Path;

use lanecount_profile::device::{Build, Manifest, Mode, NotMeasured};

use super::arguments::Arguments;
use super::script::{Script, Stage, Step};

const EXTENSIONS: [&str; 3] = [".ptx", ".cubin", ".fatbin"];
pub const REASON: &str = "nvcc was given it as PTX or machine code, not as source";
/// An image of ours has this symbol, by which a program that loads it finds its counters.
const UNIT_LIST: &str = "__lanecount_units";

pub fn inputs<'a>(arguments: &'a Arguments, script: &Script) -> Vec<&'a str> {
    let is_input = |word: &&str| {
        let writes =
            |step: &Step| [Some(step.output()), step.job.joined("--create=")].contains(&Some(word));
        EXTENSIONS.iter().any(|extension| word.ends_with(extension))
            && script.steps.iter().any(|step| reads(step, word))
            && !script.steps.iter().any(writes)
    };
    let stays_an_image = script.in_stage(Stage::Embed).next().is_none();
    let is_measured = |path: &&str| {
        stays_an_image && crate::read_text(path).is_ok_and(|image| image.contains(UNIT_LIST))
    };
    arguments.words().filter(is_input).filter(|path| !is_measured(path)).collect()
}

fn reads(step: &Step, input: &str) -> bool {
    let names_it = |word: &String| word.rsplit(",file=").next() == Some(input);
    matches!(step.stage, Stage::Assemble | Stage::Other) && step.job.arguments.iter().any(names_it)
}

/// What an object has to list that is made right after the `earlier` steps.
pub fn manifests(inputs: &[&str], earlier: &[Step], mode: Mode) -> Vec<Manifest> {
    let own = earlier.rsplit(|step| step.stage == Stage::Embed).next().unwrap_or_default();
    let images = own.iter().filter_map(|step| step.job.joined("--image3="));
    let mut fields = images.flat_map(|image| image.split(','));
    let target = format!("sm_{}", fields.find_map(|it| it.strip_prefix("sm=")).unwrap_or_default());

    let listed = inputs.iter().filter(|input| own.iter().any(|step| reads(step, input)));
    let manifest = |input: &&str| {
        let path = std::path::absolute(input).unwrap_or_else(|_| Path::new(input).into());
        let why = NotMeasured { what: path.to_string_lossy().into(), reason: REASON.into() };
        lanecount_ptx::not_measured(&target, mode, Build::default(), why)
    };
    listed.map(manifest).collect()
}
