//! The lines of a unit that each test ran.

use std::collections::BTreeSet;

use lanecount_profile::device::{Position, Shape, SiteCounts, SourceMap, SparseCounts};

use super::{BadMap, Counters, UnitCounter};

pub struct TestLines<'a> {
    map: &'a SourceMap,
    /// The first site and the index of each function that has code, sorted.
    by_site: Vec<(u32, usize)>,
    /// The file and the start of each function that has regions, with its index, sorted.
    by_start: Vec<((u32, Position), usize)>,
}

impl<'a> TestLines<'a> {
    pub fn new(map: &'a SourceMap) -> Self {
        let mut this = Self { map, by_site: Vec::new(), by_start: Vec::new() };
        for (index, function) in map.functions.iter().enumerate() {
            if function.entry.lanes != lanecount_profile::device::Term::Zero {
                this.by_site.push((function.first_site, index));
            }
            this.by_start.extend(this.body(index).map(|(file, start, _)| ((file, start), index)));
        }
        this.by_site.sort_unstable();
        this.by_start.sort_unstable();
        this
    }

    fn body(&self, function: usize) -> Option<(u32, Position, Position)> {
        let Shape::Regions { files, regions } = &self.map.functions[function].shape else {
            return None;
        };
        let own = regions.iter().filter(|region| region.file == 0);
        Some((*files.first()?, own.clone().map(|it| it.start).min()?, own.map(|it| it.end).max()?))
    }

    /// Each as the index of its file and its number. The unit has so many `sites`.
    pub fn of(&self, counts: &SparseCounts, sites: usize) -> Result<Vec<(usize, u32)>, BadMap> {
        let owner = |site| self.by_site[..self.by_site.partition_point(|it| it.0 <= site)].last();
        let firsts: BTreeSet<u32> = counts.sites().filter_map(owner).map(|it| it.0).collect();
        // The Python functions that make up one kernel share its sites.
        let sharers = |first| {
            let later = &self.by_site[self.by_site.partition_point(|it| it.0 < first)..];
            later.iter().take_while(move |it| it.0 == first).map(|it| it.1)
        };
        let ran: BTreeSet<usize> = firsts.into_iter().flat_map(sharers).collect();
        // A lambda's lines are its own, also where it did not run.
        let mut functions = ran.clone();
        for (file, start, end) in ran.into_iter().filter_map(|function| self.body(function)) {
            let later = &self.by_start[self.by_start.partition_point(|it| it.0 <= (file, start))..];
            functions.extend(later.iter().take_while(|it| it.0 < (file, end)).map(|it| it.1));
        }

        let mut dense = SiteCounts::default();
        counts.add_to(&mut dense, sites);
        let mut counter = UnitCounter::of_map(self.map, &self.map.target, true);
        for function in functions {
            counter.add(
                &self.map.functions[function],
                Counters { lanes: &dense.lanes, ..Counters::default() },
            )?;
        }
        let mut lines = Vec::new();
        for (file, facts) in counter.facts.into_iter().enumerate().filter(|(_, it)| !it.is_empty())
        {
            let all = facts.finish(&BTreeSet::new()).lines;
            lines
                .extend(all.iter().filter(|line| line.tally.ran()).map(|line| (file, line.number)));
        }
        Ok(lines)
    }
}

impl UnitCounter<'_> {
    /// `test` is an index into the report's tests.
    pub fn add_test(&mut self, test: u32, lines: Vec<(usize, u32)>) {
        for (file, line) in lines {
            self.facts[file].coverage.tests.push((line, test));
        }
    }
}
