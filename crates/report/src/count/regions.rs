//! Counts a function that clang described by regions of its source.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use lanecount_profile::device::{Position, Region, RegionKind, Term};

use super::bodies::BodyLines;
use super::divergence::{self, Node};
use super::line_rules::{self, Kind, MAX_LINE, Span};
use super::{Body, Dangling, Evaluator, UnitCounter, clang_faults, look_up};
use crate::model::{self, Arm, Coverage, Place, Scope, Tally, consolidate_arms, wave_work};

/// A function's regions, with their indices checked.
struct Layout<'a> {
    files: &'a [u32],
    regions: &'a [Region],
    /// For each of `files` that is a macro's text, the region that uses the macro.
    uses: Vec<Option<usize>>,
    /// For each region, the outermost macro use that it comes from, or itself.
    outermost: Vec<&'a Region>,
}

pub(super) fn count(
    unit: &mut UnitCounter,
    values: &Evaluator,
    files: &[u32],
    regions: &[Region],
) -> Result<Option<Body>, Dangling> {
    let layout = Layout::new(files, regions)?;
    let is_own = |region: &&Region| layout.uses[region.file as usize].is_none();
    let Some(first) = regions.iter().find(is_own) else { return Ok(None) };
    let file = files[first.file as usize];

    let mut tallies: Vec<Tally> =
        regions.iter().map(|region| values.tally(region.count)).collect::<Result<_, _>>()?;
    let mut arms = layout.arms(values, file)?;
    if values.has_waves() && !unit.flat {
        tallies = add_divergence(unit, values, &layout, first, tallies, &arms)?;
    }

    let mut own_spans = Vec::new();
    for (index, span) in layout.spans(&tallies) {
        match index == first.file {
            true => own_spans.push(span),
            false => unit.file(files[index as usize])?.in_macros.push(span),
        }
    }
    if unit.is_clangs {
        clang_faults::mend(&mut own_spans, &layout.labels());
    }
    let (start, end) =
        (first.start, own_spans.iter().map(|span| span.end).max().unwrap_or(first.end));
    let body = BodyLines { start, end, lines: line_rules::lines(own_spans) };
    let last_line = body.lines.last().map_or(end.line, |it| it.line.number);

    consolidate_arms(&mut arms);
    let mut coverage = Coverage { arms: arms.clone(), ..Coverage::default() };
    let mut lines = Vec::new();
    if unit.flat {
        arms = Vec::new();
    } else {
        lines.extend(body.lines.iter().map(|it| it.line));
        let places = layout.places(|kind| kind == RegionKind::Code).into_iter();
        coverage.regions.extend(places.filter(|&(index, _)| layout.file_of(index) == file).map(
            |(index, place)| model::Region {
                place,
                in_macro: !is_own(&&regions[index]),
                tally: tallies[index],
            },
        ));
    }
    let facts = unit.file(file)?;
    if values.is_compiled() {
        facts.compiled.push(body);
        facts.coverage.append(coverage);
    } else {
        facts.unused.push((body, coverage));
    }
    Ok(Some(Body { file, start, last_line, work: wave_work(&lines), lines, arms }))
}

/// Adds the function's divergence sites, and returns the tallies with the launch's share in them.
fn add_divergence(
    unit: &mut UnitCounter,
    values: &Evaluator,
    layout: &Layout,
    first: &Region,
    tallies: Vec<Tally>,
    arms: &[Arm],
) -> Result<Vec<Tally>, Dangling> {
    let parents = layout.parents();
    let mut nodes: Vec<Node> = (parents.iter().zip(&tallies))
        .map(|(&parent, &tally)| Node { parent, tally, weight: 0 })
        .collect();
    // Each node, with a line that runs with its tally.
    let lines = layout.lines(first.file, &tallies).map(|it| (it.origin as usize, it.line.number));
    let mut lines = Vec::from_iter(lines);
    lines.iter().for_each(|&(index, _)| nodes[index].weight += 1);
    for (index, (node, region)) in nodes.iter_mut().zip(layout.regions).enumerate() {
        // An arm that shares its line with its condition gives no line its count, but still costs.
        let differs = node.parent.is_some_and(|parent| tallies[parent] != node.tally);
        if region.kind == RegionKind::Code && differs && node.weight == 0 {
            node.weight = 1;
            lines.push((index, layout.outermost[index].start.line));
        }
    }

    let entry = values.tally(values.function.entry)?;
    let blame = divergence::share_out(&mut nodes, entry, values.function.kernel);
    let branch_before = |index: usize| {
        // The map does not link an arm to its condition, but they have the same lanes.
        let start = layout.outermost[index].start;
        let floor = parents[index].map_or(first.start, |parent| layout.outermost[parent].start);
        let leads_here = |arm: &&Arm| {
            (floor..=start).contains(&arm.place.start) && arm.tally.hits() == tallies[index].hits()
        };
        let condition = arms.iter().filter(leads_here).map(|arm| arm.place.start).max();
        Some((layout.file_of(index), condition.unwrap_or(start).line))
    };
    let branches: Vec<_> = nodes.iter().map(|_| OnceCell::new()).collect();
    let branch_before = |index: usize| *branches[index].get_or_init(|| branch_before(index));
    for (file, site) in blame.branch_sites(&nodes, branch_before) {
        unit.file(file)?.coverage.sites.push(site);
    }
    let start = (layout.files[first.file as usize], first.start.line);
    if let Some(weighing) = &mut unit.weighing {
        for (index, line) in lines {
            let idle = blame.idle(index, start, branch_before);
            weighing.add((layout.file_of(index), line), nodes[index].tally, idle);
        }
    }
    let own_file = unit.file(start.0)?;
    own_file.coverage.sites.extend(blame.entry_site(first.start.line));
    for (index, (node, region)) in nodes.iter().zip(layout.regions).enumerate() {
        if region.kind == RegionKind::Code
            && region.file == first.file
            && node.tally.waves().is_some()
        {
            let idle = blame.idle(index, start, branch_before).into_iter().map(|it| it.1).collect();
            own_file.coverage.scopes.push(Scope {
                start: region.start,
                end: region.end,
                tally: node.tally,
                idle,
            });
        }
    }
    Ok(nodes.into_iter().map(|node| node.tally).collect())
}

impl<'a> Layout<'a> {
    fn new(files: &'a [u32], regions: &'a [Region]) -> Result<Self, Dangling> {
        let mut uses = vec![None; files.len()];
        for (index, region) in regions.iter().enumerate() {
            look_up(files, region.file, "a file")?;
            if region.end < region.start || region.end.line > MAX_LINE {
                return Err(Dangling("a range of lines"));
            }
            if let RegionKind::Expansion { file } = region.kind {
                *uses.get_mut(file as usize).ok_or(Dangling("a macro"))? = Some(index);
            }
        }
        let outermost_of = |region: &'a Region| {
            let outwards = |inner: &&'a Region| uses[inner.file as usize].map(|it| &regions[it]);
            let chain = std::iter::successors(Some(region), outwards).take(files.len());
            chain.last().filter(|last| outwards(last).is_none()).ok_or(Dangling("a macro"))
        };
        let outermost = regions.iter().map(outermost_of).collect::<Result<_, _>>()?;
        Ok(Self { files, regions, uses, outermost })
    }

    /// The unit's file that a region is credited to: inside a macro, the one that uses the macro.
    fn file_of(&self, index: usize) -> u32 {
        self.files[self.outermost[index].file as usize]
    }

    /// The index and place of each region of a wanted kind.
    fn places(&self, is_wanted: impl Fn(RegionKind) -> bool) -> Vec<(usize, Place)> {
        let mut places = Vec::new();
        for (index, (region, outer)) in self.regions.iter().zip(&self.outermost).enumerate() {
            if is_wanted(region.kind) {
                let inner = [region.start.line, region.start.column, 0];
                places.push((index, Place { start: outer.start, end: outer.end, inner }));
            }
        }
        // One macro can use another twice.
        places.sort_by_key(|(_, place)| *place);
        for twins in places.chunk_by_mut(|(_, left), (_, right)| left == right) {
            (0..).zip(twins).for_each(|(ordinal, (_, place))| place.inner[2] = ordinal);
        }
        places
    }

    fn arms(&self, values: &Evaluator, file: u32) -> Result<Vec<Arm>, Dangling> {
        let mut arms = Vec::new();
        for (region, place) in self.places(|kind| matches!(kind, RegionKind::Branch { .. })) {
            let Region { count, kind: RegionKind::Branch { otherwise }, .. } = self.regions[region]
            else {
                continue;
            };
            for (index, count) in [(0, count), (1, otherwise)] {
                // The arm that a constant condition rules out is not there to be covered.
                if count.lanes != Term::Zero && self.file_of(region) == file {
                    arms.push(Arm { place, index, tally: values.tally(count)? });
                }
            }
        }
        Ok(arms)
    }

    /// Where its cases start, or the macros that hold one. Unlike a condition, a case has no
    /// region of the very range of its branch.
    fn labels(&self) -> BTreeSet<Position> {
        let is_branch = |it: &Region| matches!(it.kind, RegionKind::Branch { .. });
        let range = |it: &Region| (it.file, it.start, it.end);
        let mut others: Vec<_> =
            self.regions.iter().filter(|it| !is_branch(it)).map(range).collect();
        others.sort_unstable();
        let is_case = |it: &Region| is_branch(it) && others.binary_search(&range(it)).is_err();
        self.regions
            .iter()
            .zip(&self.outermost)
            .filter(|(it, _)| is_case(it))
            .map(|(_, outer)| outer.start)
            .collect()
    }

    /// Each region that is no branch, with its index in `files`.
    fn spans(&self, tallies: &[Tally]) -> impl Iterator<Item = (u32, Span)> {
        (0..).zip(self.regions).zip(tallies).filter_map(|((origin, region), &tally)| {
            let kind = match region.kind {
                RegionKind::Code => Kind::Code,
                RegionKind::Expansion { .. } => Kind::Expansion,
                RegionKind::Skipped => Kind::Skipped,
                RegionKind::Gap => Kind::Gap,
                RegionKind::Branch { .. } => return None,
            };
            Some((region.file, Span { start: region.start, end: region.end, kind, tally, origin }))
        })
    }

    fn lines(&self, file: u32, tallies: &[Tally]) -> impl Iterator<Item = line_rules::RuledLine> {
        let spans = self.spans(tallies).filter(|(it, _)| *it == file).map(|(_, span)| span);
        line_rules::lines(spans.collect()).into_iter()
    }

    /// For each region, the code around it or the use of its macro.
    fn parents(&self) -> Vec<Option<usize>> {
        let regions = self.regions;
        let holds_code = |index: usize| {
            matches!(regions[index].kind, RegionKind::Code | RegionKind::Expansion { .. })
        };
        let mut order: Vec<usize> = (0..regions.len()).collect();
        order.sort_by_key(|&index| {
            let Region { file, start, end, .. } = regions[index];
            (file, start, Reverse(end), !holds_code(index))
        });
        let mut parents = vec![None; regions.len()];
        let mut open: Vec<usize> = Vec::new();
        for index in order {
            let region = &regions[index];
            open.retain(|&it| regions[it].file == region.file && regions[it].end > region.start);
            parents[index] = open.last().copied().or(self.uses[region.file as usize]);
            if holds_code(index) {
                open.push(index);
            }
        }
        parents
    }
}
