//! A Python kernel function, cut into regions that run as a whole. `regions.py` writes these.

use std::collections::BTreeMap;
use std::path::Path;

use lanecount_profile::device::{Block, Count, Detail, Edge, FunctionMap, LineUse, Shape, Term};
use serde::Deserialize;

use crate::Result;

const NEVER: Count = Count { lanes: Term::Zero, waves: None };

#[derive(Deserialize)]
pub struct Outline {
    pub name: String,
    pub path: String,
    /// The first is the entry, and starts with the line of the `def`.
    regions: Vec<Region>,
}

#[derive(Deserialize)]
struct Region {
    lines: Vec<u32>,
    /// Two are the arms of a branch on the last line: taken, then not taken.
    successors: Vec<u32>,
}

impl Outline {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(serde_json::from_slice(&fs_err::read(path)?)?)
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

    /// One copy of the function inside `host`, which holds the regions that `count_of` knows.
    pub fn copy(
        &self,
        file: u32,
        host: &FunctionMap,
        count_of: impl Fn(u32) -> Option<Count>,
    ) -> FunctionMap {
        let mut regions_on = BTreeMap::<u32, Vec<u32>>::new();
        for (line, region) in self.lines() {
            regions_on.entry(line).or_default().extend(count_of(region).map(|_| region));
        }
        let lines: Vec<LineUse> =
            regions_on.into_iter().map(|(line, blocks)| LineUse { file, line, blocks }).collect();
        let count = |region| count_of(region).unwrap_or(NEVER);
        let block = |(index, region): (u32, &Region)| {
            let branch = region.lines.last().filter(|_| region.successors.len() > 1);
            Block {
                count: count(index),
                successors: region
                    .successors
                    .iter()
                    .map(|&to| Edge { to, count: branch.map(|_| count(to)) })
                    .collect(),
                branch_line: branch.map(|&line| lines.partition_point(|it| it.line < line) as u32),
            }
        };
        FunctionMap {
            name: self.name.clone(),
            entry: count(0),
            expressions: host.expressions.clone(),
            shape: Shape::Blocks { blocks: (0..).zip(&self.regions).map(block).collect(), lines },
            ..*host
        }
    }
}
