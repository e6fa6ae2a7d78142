//! PTX whose source was marked before any compiler saw it.
//!
//! An optimiser folds branches and moves instructions, so their lines are only roughly right. A mark
//! is a comment in volatile assembly, which it may copy but must run exactly as often as the region
//! that it starts. Each copy is counted as a line of a file of marks, and the map is then turned into
//! one of the Python functions.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use lanecount_counting::Files;
use lanecount_profile::device::{Count, Detail, FunctionMap, Mode, Shape, SourceMap};
use lanecount_ptx::{FileRole, Options};

use crate::Result;
use crate::outline::Outline;

pub const MARK: &str = "// lanecount-mark ";
const FILE: &str = "/lanecount/marks";
const DECLARATION: &str = ".file 999999 ";
const LOCATION: &str = ".loc 999999 ";
/// Only a line that holds an instruction is counted.
const PLACEHOLDER: &str = "lanecount.mark;";

pub struct Marked<'a> {
    text: String,
    /// The outline and the region that each line of the file of marks stands for.
    marks: Vec<(&'a str, u32)>,
}

impl<'a> Marked<'a> {
    pub fn find(ptx: &'a str) -> Option<Self> {
        let (mut text, mut marks) = (String::new(), Vec::new());
        for line in ptx.lines() {
            let mark = line.trim().strip_prefix(MARK).and_then(|mark| mark.split_once(' '));
            let _ = match mark.and_then(|(outline, region)| Some((outline, region.parse().ok()?))) {
                Some(mark) => {
                    marks.push(mark);
                    writeln!(text, "{LOCATION}{} 0\n{PLACEHOLDER}\n{LOCATION}0 0", marks.len())
                }
                None => writeln!(text, "{line}"),
            };
        }
        let _ = writeln!(text, "{DECLARATION}\"{FILE}\"");
        (!marks.is_empty()).then_some(Self { text, marks })
    }

    pub fn outlines(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.marks.iter().map(|&(outline, _)| outline).collect::<BTreeSet<_>>().into_iter()
    }

    pub fn instrument(&self, outlines: &BTreeMap<&str, Outline>, detail: Detail) -> Result<String> {
        let role_of =
            |path: &Path| if path == FILE { FileRole::Measured } else { FileRole::Ignored };
        let revise = |map: &mut SourceMap| {
            let mut files = Files::new(&|_| FileRole::Measured);
            let copies =
                map.functions.iter().flat_map(|host| self.copies_in(host, outlines, &mut files));
            map.functions = copies.collect();
            (map.files, map.mode) = (files.into_list(), Mode::Coverage);
        };
        let options = Options { detail, role_of: &role_of, revise: &revise, ..Options::default() };
        let counted =
            lanecount_ptx::instrument(&self.text, &options)?.text.replace(PLACEHOLDER, "");
        let is_ours = |line: &&str| line.starts_with(LOCATION) || line.starts_with(DECLARATION);
        Ok(counted.split_inclusive('\n').filter(|line| !is_ours(line)).collect())
    }

    /// Reports add copies up, so it does not matter which copies of two regions go together.
    fn copies_in(
        &self,
        host: &FunctionMap,
        outlines: &BTreeMap<&str, Outline>,
        files: &mut Files,
    ) -> Vec<FunctionMap> {
        let Shape::Blocks { blocks, lines } = &host.shape else { return Vec::new() };
        let mark_on = |line: u32| self.marks[line as usize - 1];
        let mut counts = BTreeMap::<&str, BTreeMap<u32, Vec<Count>>>::new();
        for line in lines {
            let (outline, region) = mark_on(line.line);
            let found = line.blocks.iter().map(|&block| blocks[block as usize].count);
            counts.entry(outline).or_default().entry(region).or_default().extend(found);
        }
        let mut copies = Vec::new();
        for (id, regions) in counts {
            let outline = &outlines[id];
            let (file, kernel) =
                (files.index(&outline.path), host.kernel && id == mark_on(lines[0].line).0);
            for number in 0..regions.values().map(Vec::len).max().unwrap_or(0) {
                let count_of = |region| regions.get(&region)?.get(number).copied();
                copies.push(FunctionMap { kernel, ..outline.copy(file, host, count_of) });
            }
        }
        copies
    }
}
