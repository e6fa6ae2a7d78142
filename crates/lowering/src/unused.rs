//! The functions of the source for which the compiler wrote no code.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use lanecount_profile::device::{Count, Detail, FunctionMap, Region, Shape, Term};

use crate::Files;

/// A device function as the source defines it.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub is_kernel: bool,
    pub path: String,
    /// The lines up to the brace that opens its body.
    pub header: RangeInclusive<u32>,
    /// The line of its name, and each on which a statement starts.
    pub lines: Vec<u32>,
    /// For each of its lines, whether the source has neither a branch nor a loop there.
    pub straight_lines: BTreeMap<u32, bool>,
}

pub fn never_compiled(
    definitions: &[Definition],
    compiled: &[FunctionMap],
    files: &mut Files,
    detail: Detail,
) -> Vec<FunctionMap> {
    let (mut declared, mut with_code) = (BTreeSet::new(), BTreeSet::new());
    for function in compiled {
        match &function.shape {
            Shape::Blocks { lines, .. } => {
                declared.extend(lines.first().map(|first| (first.file, first.line)));
                with_code.extend(lines.iter().map(|it| (it.file, it.line)));
            }
            Shape::Regions { files, regions } => {
                let start = |it: &Region| Some((*files.get(it.file as usize)?, it.start.line));
                declared.extend(regions.iter().filter_map(start));
            }
            Shape::NeverCompiled { .. } => {}
        }
    }
    let unused = definitions.iter().filter_map(
        |Definition { name, is_kernel, path, header, lines, .. }| {
            let file = files.index(path);
            // An inlined function has no line for its declaration. A lambda's is its parent's too.
            let is_compiled = header.clone().any(|line| declared.contains(&(file, line)))
                || lines.last().is_some_and(|&last| with_code.contains(&(file, last)))
                || lines
                    .iter()
                    .any(|&line| line > *header.end() && with_code.contains(&(file, line)));
            (!is_compiled).then(|| FunctionMap {
                name: name.clone(),
                hash: 0,
                kernel: *is_kernel,
                detail,
                first_site: 0,
                expressions: Vec::new(),
                entry: Count { lanes: Term::Zero, waves: None },
                shape: Shape::NeverCompiled { file, lines: lines.clone() },
            })
        },
    );
    unused.collect()
}
