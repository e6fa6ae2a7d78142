//! Each test's part of a unit's counts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::SiteCounts;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Test {
    /// The name that its runner gave the process, or else its command.
    pub command: String,
    /// As GoogleTest's filter names it: `Suite.Case`, or `Suite.*` for the suite's own set-up.
    /// Empty outside a suite.
    pub case: String,
}

impl Test {
    /// Asks a program to keep each test's counts apart.
    pub const SWITCH_VARIABLE: &str = "LANECOUNT_PER_TEST";
    /// Gives [`Test::command`].
    pub const NAME_VARIABLE: &str = "LANECOUNT_TEST";

    pub fn name(&self) -> &str {
        if self.case.is_empty() { &self.command } else { &self.case }
    }
}

pub type TestCounts = BTreeMap<Test, SparseCounts>;

/// The lanes, waves and full waves of the sites that ran, in their order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SparseCounts(Vec<(u32, [u64; 3])>);

impl SparseCounts {
    /// What has been counted since `earlier`.
    pub fn between(earlier: &SiteCounts, now: &SiteCounts) -> Self {
        let gain = |site: usize| {
            let (before, after) = (earlier.at(site), now.at(site));
            (site as u32, [0, 1, 2].map(|it| after[it].saturating_sub(before[it])))
        };
        Self((0..now.sites()).map(gain).filter(|(_, counts)| *counts != [0; 3]).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn sites(&self) -> impl Iterator<Item = u32> {
        self.0.iter().map(|&(site, _)| site)
    }

    /// Adds `weight` times `other`, saturating.
    pub fn add(&mut self, other: &Self, weight: u64) {
        let weigh = |counts: [u64; 3]| counts.map(|count| count.saturating_mul(weight));
        self.0.extend(other.0.iter().map(|&(site, counts)| (site, weigh(counts))));
        self.0.sort_by_key(|&(site, _)| site);
        self.0.dedup_by(|(next, counts), (site, sums)| {
            if next == site {
                *sums = [0, 1, 2].map(|it| sums[it].saturating_add(counts[it]));
            }
            next == site
        });
    }

    /// A test's counts are a part of its unit's, so those bound the sites that a file may name.
    pub fn add_to(&self, sums: &mut SiteCounts, sites: usize) {
        for &(site, counts) in self.0.iter().filter(|(site, _)| (*site as usize) < sites) {
            let columns = [&mut sums.lanes, &mut sums.waves, &mut sums.full_waves];
            for (column, count) in columns.into_iter().zip(counts).filter(|it| it.1 > 0) {
                column.resize(column.len().max(site as usize + 1), 0);
                column[site as usize] = column[site as usize].saturating_add(count);
            }
        }
    }
}

impl SiteCounts {
    pub fn sites(&self) -> usize {
        self.columns().map(Vec::len).into_iter().max().unwrap_or(0)
    }

    fn columns(&self) -> [&Vec<u64>; 3] {
        [&self.lanes, &self.waves, &self.full_waves]
    }

    fn at(&self, site: usize) -> [u64; 3] {
        self.columns().map(|column| column.get(site).copied().unwrap_or(0))
    }
}
