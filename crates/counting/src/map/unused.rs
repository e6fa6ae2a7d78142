//! The functions of the source of which the compiler says nothing.

use std::collections::BTreeSet;

use lanecount_profile::device::{FunctionMap, Position, Shape};

/// Those of `defined` that `compiled` lacks. Both index the same files.
pub fn never_compiled(defined: &[FunctionMap], compiled: &[FunctionMap]) -> Vec<FunctionMap> {
    let known: BTreeSet<(u32, Position)> = compiled.iter().flat_map(starts).collect();
    let is_unknown =
        |it: &&FunctionMap| starts(it).first().is_some_and(|body| !known.contains(body));
    defined.iter().filter(is_unknown).cloned().collect()
}

fn starts(function: &FunctionMap) -> Vec<(u32, Position)> {
    let Shape::Regions { files, regions } = &function.shape else { return Vec::new() };
    regions.iter().filter_map(|it| Some((*files.get(it.file as usize)?, it.start))).collect()
}
