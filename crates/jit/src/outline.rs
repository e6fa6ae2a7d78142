//! A Python kernel function, cut into regions that run as a whole. `kernels.py` writes these.
//!
//! Marks are numbered: first the regions, then the true and the false arm of each condition.

use std::collections::BTreeMap;
use std::path::Path;

use lanecount_profile::device::{Block, Count, Detail, Edge, FunctionMap, LineUse, Shape, Term};
use serde::Deserialize;

use crate::Result;

pub const NEVER: Count = Count { lanes: Term::Zero, waves: None };

#[derive(Deserialize)]
pub struct Outline {
    pub name: String,
    pub path: String,
    /// The first is the entry, and starts with the line of the `def`.
    regions: Vec<Region>,
    /// For each mask, and each condition inside an expression, the line of its statement.
    conditions: Vec<u32>,
}

#[derive(Deserialize)]
struct Region {
    lines: Vec<u32>,
    /// Two are the arms of a branch on the last line: taken, then not taken.
    successors: Vec<u32>,
    has_waves: bool,
}

/// What one copy of a function has counted, by the numbers of its marks.
#[derive(Default)]
pub struct Counts {
    pub marks: BTreeMap<u32, Count>,
    /// The true arms of the conditions that cannot be counted, and so are no branches.
    pub void: Vec<u32>,
    /// For masks, by their true arms: the elements that were on, as the lanes of waves.
    pub busy: Vec<(u32, Count)>,
}

impl Outline {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(serde_json::from_slice(&fs_err::read(path)?)?)
    }

    /// Its file and its first line.
    pub fn place(&self) -> (&str, u32) {
        (&self.path, self.lines().next().map_or(0, |(line, _)| line))
    }

    pub fn has_waves(&self, mark: u32) -> bool {
        self.regions.get(mark as usize).is_none_or(|region| region.has_waves)
    }

    fn lines(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..)
            .zip(&self.regions)
            .flat_map(|(index, it)| it.lines.iter().map(move |&line| (line, index)))
    }

    /// Adds nothing to a line that has code, and so shows those for which no variant has any.
    pub fn declaration(&self, file: u32, detail: Detail) -> FunctionMap {
        FunctionMap {
            name: self.name.clone(),
            hash: 0,
            kernel: false,
            detail,
            first_site: 0,
            expressions: Vec::new(),
            entry: NEVER,
            shape: Shape::NeverCompiled {
                file,
                lines: self.lines().map(|(line, _)| line).collect(),
            },
        }
    }

    /// The same with its branches, for a function that no variant holds.
    pub fn uncompiled(&self, file: u32, detail: Detail) -> FunctionMap {
        let marks = (0..self.regions.len() as u32).map(|region| (region, NEVER)).collect();
        let shape = self.shape(file, &Counts { marks, ..Counts::default() });
        FunctionMap { shape, ..self.declaration(file, detail) }
    }

    /// One copy of the function, whose counts are in the terms of `host`.
    pub fn copy(&self, file: u32, host: &FunctionMap, counts: &Counts) -> FunctionMap {
        FunctionMap {
            name: self.name.clone(),
            entry: counts.marks.get(&0).copied().unwrap_or(NEVER),
            expressions: host.expressions.clone(),
            shape: self.shape(file, counts),
            ..*host
        }
    }

    fn shape(&self, file: u32, counts: &Counts) -> Shape {
        let mut regions_on = BTreeMap::<u32, Vec<u32>>::new();
        for (line, region) in self.lines() {
            regions_on.entry(line).or_default().extend(counts.marks.get(&region).map(|_| region));
        }
        let lines: Vec<LineUse> =
            regions_on.into_iter().map(|(line, blocks)| LineUse { file, line, blocks }).collect();
        let use_of = |line: u32| lines.partition_point(|it| it.line < line) as u32;
        let count = |mark| counts.marks.get(&mark).copied().unwrap_or(NEVER);

        let mut blocks = Vec::new();
        for (index, region) in (0..).zip(&self.regions) {
            let branch = region.lines.last().filter(|_| region.successors.len() > 1);
            let edge = |&to: &u32| Edge { to, count: branch.map(|_| count(to)) };
            let successors = region.successors.iter().map(edge).collect();
            let branch_line = branch.copied().map(use_of);
            blocks.push(Block { count: count(index), successors, branch_line });
        }
        // No edge leads to these. They come last, so a line's first branch is its statement's.
        for (taken, &line) in (self.regions.len() as u32..).step_by(2).zip(&self.conditions) {
            let (to, branch_line) = (blocks.len() as u32, Some(use_of(line)));
            let arm =
                |mark| Edge { to, count: (!counts.void.contains(&taken)).then(|| count(mark)) };
            blocks.push(Block {
                count: NEVER,
                successors: vec![arm(taken), arm(taken + 1)],
                branch_line,
            });
            for &(_, count) in counts.busy.iter().filter(|(mark, _)| *mark == taken) {
                blocks.push(Block { count, successors: Vec::new(), branch_line });
            }
        }
        Shape::Blocks { blocks, lines }
    }
}
