//! The map of a function with clang's coverage regions.
//!
//! Clang says how many lanes run a region, but not which block it is. A block or a branch's side
//! stands for a region when both have the same fingerprint, which proves that the same lanes run
//! them. Among several, such as a `break` and the code after its loop, the source position decides.

use std::collections::HashMap;

use lanecount_cfg::{Fingerprint, Fingerprints};
use lanecount_profile::coverage::{Mapping, remove_dots};
use lanecount_profile::device::{
    Count, Detail, Expression, FunctionMap, Position, Region, RegionKind, Shape, Site, Term,
};

use super::{Mapped, Mapper, Probe, Sites, dispatch};
use crate::increments::{Increment, step_condition};
use crate::syntax::{Block, Function, Place, Statement};
use crate::{FileRole, Result};

const NEVER: Count = Count { lanes: Term::Zero, waves: None };

impl Mapper<'_> {
    pub fn regions(
        &mut self,
        name: &[u8],
        function: &Function,
        increments: &[Increment],
        mapping: Mapping,
    ) -> Result<Mapped> {
        let Some(files) = self.files_of(&mapping) else { return Ok(None) };
        let mut sites = Sites::new(function, increments);
        let mut regions = mapping.regions.clone();
        let mut entry = Count { lanes: Term::Site(Site(0)), waves: None };
        let mut detail = self.detail;

        if detail != Detail::Lanes {
            let mut matcher = Matcher::new(function, increments, &mapping.expressions)?;
            matcher.positions =
                self.positions(function, &self.coverage_paths[mapping.files[0] as usize]);
            let mut all_found = true;
            let mut measure = |count: &mut Count, region: Option<&Region>, is_branch: bool| {
                let found = matcher.find(count.lanes, region, &sites);
                let is_brief =
                    is_branch || region.is_some_and(|it| is_within_line(it, &found, function));
                match found {
                    Found::Never => *count = NEVER,
                    Found::Nowhere => all_found = false,
                    _ if detail == Detail::Waves && is_brief => {}
                    Found::Block { block, .. } => {
                        *count = self.measured_at(sites.of_block(block), count.lanes)
                    }
                    Found::Side(probe) => {
                        *count = self.measured_at(sites.of_probe(probe), count.lanes)
                    }
                }
            };
            measure(&mut entry, None, false);
            for (region, original) in regions.iter_mut().zip(&mapping.regions) {
                if let RegionKind::Branch { otherwise } = &mut region.kind {
                    measure(otherwise, None, true);
                    measure(&mut region.count, None, true);
                } else {
                    measure(&mut region.count, Some(original), false);
                }
            }
            // Lanes tell what ran just as well, at a higher price.
            if detail == Detail::Hits && !all_found {
                (detail, regions) = (Detail::Lanes, mapping.regions);
                sites = Sites::new(function, increments);
            }
        }
        let map =
            self.function_map(name, mapping.expressions, entry, Shape::Regions { files, regions });
        Ok(sites.finish(FunctionMap { detail, ..map }, increments))
    }

    /// The map of a function that nothing calls, for which clang emitted no code.
    pub fn never_emitted(&mut self, name: &[u8], mut mapping: Mapping) -> Option<FunctionMap> {
        let files = self.files_of(&mapping)?;
        for region in &mut mapping.regions {
            region.count = NEVER;
            if let RegionKind::Branch { otherwise } = &mut region.kind {
                *otherwise = NEVER;
            }
        }
        Some(self.function_map(
            name,
            Vec::new(),
            NEVER,
            Shape::Regions { files, regions: mapping.regions },
        ))
    }

    /// `None` unless the function's own file is wanted. The others hold its macros.
    fn files_of(&mut self, mapping: &Mapping) -> Option<Vec<u32>> {
        let path = |&file: &u32| self.coverage_paths.get(file as usize);
        let paths: Vec<&String> = mapping.files.iter().map(path).collect::<Option<_>>()?;
        let is_wanted = self.files.role(paths.first()?) != FileRole::Ignored;
        is_wanted.then(|| paths.iter().map(|path| self.files.index(path)).collect())
    }

    /// For each block, the sorted positions in `path` of its instructions.
    fn positions(&self, function: &Function, path: &str) -> Vec<Vec<Position>> {
        let path = remove_dots(path.as_ref());
        let mut is_own_file = HashMap::new();
        let mut positions = vec![Vec::new(); function.blocks.len()];
        for (place, instruction) in function.places() {
            if let Some(location) = self.debug_info.locations(instruction).next()
                && *is_own_file
                    .entry(location.path)
                    .or_insert_with(|| remove_dots(location.path.as_ref()) == path)
            {
                positions[place.block].push(location.position);
            }
        }
        positions.iter_mut().for_each(|block| block.sort_unstable());
        positions
    }
}

/// Whether a region is a gap, an operand or a light arm of `?:` that gives no line its count. No
/// report shows the waves of those.
fn is_within_line(region: &Region, found: &Found, function: &Function) -> bool {
    let is_operand = match *found {
        Found::Block { block, is_own: true } => {
            let Block { name, instructions, .. } = &function.blocks[block];
            let is_named = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
            let mut callees = instructions.iter().filter_map(Statement::callee_name);
            is_named(&["%land.lhs", "%land.rhs", "%lor.lhs", "%lor.rhs"])
                || (is_named(&["%cond.true", "%cond.false"])
                    && callees.all(|it| it.starts_with("@llvm.")))
        }
        Found::Side(Probe { place, .. }) => place != function.terminator_place(place.block),
        _ => false,
    };
    region.start.line == region.end.line && (is_operand || region.kind == RegionKind::Gap)
}

enum Found {
    /// `is_own`: its code is the region's, and does not only run as often.
    Block {
        block: usize,
        is_own: bool,
    },
    Side(Probe),
    /// No path reaches it.
    Never,
    Nowhere,
}

#[derive(Default)]
struct Matcher {
    counters: Vec<Fingerprint>,
    expressions: Vec<Fingerprint>,
    /// In the function's order.
    blocks: HashMap<Fingerprint, Vec<usize>>,
    /// The sides of branches and of selects, for counts that no block has.
    sides: HashMap<Fingerprint, Probe>,
    positions: Vec<Vec<Position>>,
}

impl Matcher {
    fn new(
        function: &Function,
        increments: &[Increment],
        expressions: &[Expression],
    ) -> Result<Self> {
        let prints = dispatch::fingerprints(function)?;
        let counters = vec![Fingerprint::default(); increments[0].counters.length as usize];
        let mut matcher = Self { counters, ..Self::default() };
        for (block, &print) in prints.blocks.iter().enumerate() {
            matcher.blocks.entry(print).or_default().push(block);
            if let Some(condition) = function.blocks[block].terminator().condition() {
                matcher.add_sides(
                    function.terminator_place(block),
                    condition,
                    prints.taken[block],
                    print,
                );
            }
        }
        for increment in increments {
            let mut print = prints.blocks[increment.place.block];
            if let Some(condition) = step_condition(function, increment)? {
                let taken = Fingerprints::independent(increment.place);
                matcher.add_sides(increment.place, condition, taken, print);
                print = taken;
            }
            matcher.counters[increment.index as usize] += print;
        }
        for &expression in expressions {
            let print = match expression {
                Expression::Add(left, right) => matcher.print(left) + matcher.print(right),
                Expression::Subtract(left, right) => matcher.print(left) - matcher.print(right),
            };
            matcher.expressions.push(print);
        }
        Ok(matcher)
    }

    fn add_sides(&mut self, place: Place, condition: &str, taken: Fingerprint, total: Fingerprint) {
        for (print, value) in [(taken, true), (total - taken, false)] {
            let probe = || Probe { place, when: Some((condition.into(), value)) };
            self.sides.entry(print).or_insert_with(probe);
        }
    }

    fn print(&self, term: Term) -> Fingerprint {
        match term {
            Term::Zero => Fingerprint::default(),
            Term::Site(site) => self.counters.get(site.0 as usize).copied().unwrap_or_default(),
            Term::Expression(index) => self.expressions[index as usize],
        }
    }

    fn find(&self, lanes: Term, region: Option<&Region>, sites: &Sites) -> Found {
        let print = self.print(lanes);
        if print == Fingerprint::default() {
            return Found::Never;
        }
        let Some(blocks) = self.blocks.get(&print) else {
            let side = self.sides.get(&print);
            return side.map_or(Found::Nowhere, |probe| Found::Side(probe.clone()));
        };
        // All of a macro's instructions have the position of its use, so only file 0 has any.
        let by_position = region.filter(|region| region.file == 0).and_then(|region| {
            let first_within = |&block: &usize| Some((self.first_within(block, region)?, block));
            blocks.iter().filter_map(first_within).min().map(|(_, block)| block)
        });
        let by_counter = || {
            let is_counted = |block: &&usize| {
                sites.own_counter.get(block).is_some_and(|&site| lanes == Term::Site(site))
            };
            blocks.iter().find(is_counted).copied()
        };
        let own = by_position.or_else(by_counter);
        Found::Block { block: own.unwrap_or(blocks[0]), is_own: own.is_some() }
    }

    fn first_within(&self, block: usize, region: &Region) -> Option<Position> {
        let positions = &self.positions[block];
        let first =
            *positions.get(positions.partition_point(|&position| position < region.start))?;
        // A gap is empty, and counts as what follows it.
        (first <= region.end || region.kind == RegionKind::Gap).then_some(first)
    }
}
