//! Builds each function's source map, and chooses the probes that it needs.
//!
//! Clang's counters are enough to derive every lane count. Hits and waves cannot be derived, so at
//! those levels whatever is reported gets a probe, unless a counter already sits there.

mod blocks;
mod dispatch;
mod expansions;
mod lines;
mod needs;
mod regions;
mod stretches;

use std::collections::HashMap;

use lanecount_counting::Files;
use lanecount_profile::device::{Count, Detail, Expression, FunctionMap, Shape, Site, Term};

use crate::Options;
use crate::debug_info::DebugInfo;
use crate::increments::Increment;
use crate::syntax::{Function, Place};

pub use dispatch::Unfolded;
pub use needs::Needs;

/// A measurement beyond clang's counters. A function's probes are the sites after those.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Probe {
    pub place: Place,
    /// Counts only the lanes in which this `i1` has this value.
    pub when: Option<(String, bool)>,
}

pub struct Mapper<'a> {
    detail: Detail,
    debug_info: &'a DebugInfo,
    coverage_paths: &'a [String],
    files: Files<'a>,
}

/// `None` if the function is not to be measured.
type Mapped = Option<(FunctionMap, Vec<Probe>)>;

impl<'a> Mapper<'a> {
    pub fn new(
        options: &Options<'a>,
        debug_info: &'a DebugInfo,
        coverage_paths: &'a [String],
    ) -> Self {
        Self {
            detail: options.detail,
            debug_info,
            coverage_paths,
            files: Files::new(options.role_of).with(&options.outline.files),
        }
    }

    pub fn into_files(self) -> Files<'a> {
        self.files
    }

    fn function_map(
        &self,
        name: &[u8],
        expressions: Vec<Expression>,
        entry: Count,
        shape: Shape,
    ) -> FunctionMap {
        let name = String::from_utf8_lossy(name).into_owned();
        FunctionMap {
            name,
            hash: 0,
            kernel: false,
            detail: self.detail,
            first_site: 0,
            expressions,
            entry,
            shape,
        }
    }

    /// The count of something that `site` measures directly.
    fn measured_at(&self, site: Site, lanes: Term) -> Count {
        match self.detail {
            Detail::Hits => Count { lanes: Term::Site(site), waves: None },
            Detail::Lanes => Count { lanes, waves: None },
            Detail::Waves => Count { lanes, waves: Some(site) },
        }
    }
}

/// A function's sites: its counters, and the probes added so far.
struct Sites<'a> {
    function: &'a Function,
    counters: u32,
    /// For each block, the counter that only it increments, once.
    own_counter: HashMap<usize, Site>,
    probes: Vec<Probe>,
    site_of: HashMap<Probe, Site>,
}

impl<'a> Sites<'a> {
    fn new(function: &'a Function, increments: &[Increment]) -> Self {
        let counters = increments[0].counters.length;
        let mut uses = vec![0; counters as usize];
        increments.iter().for_each(|increment| uses[increment.index as usize] += 1);
        let own = increments.iter().filter(|i| i.step.is_none() && uses[i.index as usize] == 1);
        let own_counter =
            own.rev().map(|increment| (increment.place.block, Site(increment.index))).collect();
        Self { function, counters, own_counter, probes: Vec::new(), site_of: HashMap::new() }
    }

    fn of_block(&mut self, block: usize) -> Site {
        let own = self.own_counter.get(&block).copied();
        own.unwrap_or_else(|| {
            self.of_probe(Probe { place: self.function.body_start(block), when: None })
        })
    }

    fn of_probe(&mut self, probe: Probe) -> Site {
        *self.site_of.entry(probe).or_insert_with_key(|probe| {
            self.probes.push(probe.clone());
            Site(self.counters + self.probes.len() as u32 - 1)
        })
    }

    fn finish(self, map: FunctionMap, increments: &[Increment]) -> Mapped {
        let map = FunctionMap {
            hash: increments[0].counters.hash,
            kernel: self.function.is_kernel(),
            ..map
        };
        Some((map, self.probes))
    }
}
