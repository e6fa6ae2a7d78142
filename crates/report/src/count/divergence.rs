//! Shares out idle lanes among the launch and the branches that made them idle.
//!
//! Each piece of code has a parent that it runs under. If it has more slots for each active lane
//! than its parent, the difference is the doing of the branch between them. What is left at the
//! function's entry is the doing of the launch or the caller.

use crate::model::{Cause, DivergenceSite, Idle, Loss, Tally};

/// A region or a block.
pub struct Node {
    /// `None` for those directly under the function's entry. Parents form no cycle.
    pub parent: Option<usize>,
    pub tally: Tally,
    /// How many lines run with this tally.
    pub weight: u32,
}

/// A function's lost lane-slots, by where they went idle.
pub struct Blame {
    /// For each node, what it and those under it lose because it is thinner than its parent.
    by_node: Vec<f64>,
    /// For each node, the idle slots of one of its lines, by the node that idled them. `None` is the entry.
    causes: Vec<Vec<(Option<usize>, f64)>>,
    /// For each node whose waves were not measured, the tally of the first under it that loses by it.
    stand_ins: Vec<Option<Tally>>,
    at_entry: f64,
    entry: Tally,
    entry_cause: Cause,
}

/// Also records in each node's tally how much was lost before the function started.
pub fn share_out(nodes: &mut [Node], entry: Tally, kernel: bool) -> Blame {
    let entry_cause = if kernel { Cause::Launch } else { Cause::Caller };
    let mut blame = Blame {
        by_node: vec![0.0; nodes.len()],
        causes: vec![Vec::new(); nodes.len()],
        stand_ins: vec![None; nodes.len()],
        at_entry: 0.0,
        entry,
        entry_cause,
    };
    let thinness: Vec<_> = nodes.iter().map(|node| slots_per_lane(&node.tally)).collect();
    for index in 0..nodes.len() {
        let Some(mut unexplained) = thinness[index] else { continue };
        let lanes = nodes[index].tally.hits() as f64;
        let weighted_lanes = lanes * f64::from(nodes[index].weight);
        let mut explain = |child: usize, parent_thinness: Option<f64>| {
            let inherited = parent_thinness.map_or(unexplained, |it| it.min(unexplained));
            blame.by_node[child] += weighted_lanes * (unexplained - inherited);
            blame.causes[index].extend(
                (inherited < unexplained)
                    .then_some((Some(child), lanes * (unexplained - inherited))),
            );
            if inherited < unexplained && thinness[child].is_none() {
                blame.stand_ins[child].get_or_insert(nodes[index].tally);
            }
            unexplained = inherited;
            unexplained
        };
        let mut child = index;
        while let Some(parent) = nodes[child].parent {
            if explain(child, thinness[parent]) <= 1.0 {
                break;
            }
            child = parent;
        }
        let idle_per_lane = explain(child, slots_per_lane(&entry).or(Some(1.0))) - 1.0;
        blame.at_entry += weighted_lanes * idle_per_lane;
        blame.causes[index].extend((idle_per_lane > 0.0).then_some((None, lanes * idle_per_lane)));

        let lost = (lanes * idle_per_lane).round() as u64;
        match nodes[index].tally.waves_mut() {
            Some(waves) if kernel => waves.lost_to_launch = lost,
            Some(waves) => waves.lost_to_caller = lost,
            None => {}
        }
    }
    blame
}

fn slots_per_lane(tally: &Tally) -> Option<f64> {
    tally.occupancy().map(|occupancy| 1.0 / occupancy.share()).filter(|it| it.is_finite())
}

impl Blame {
    pub fn entry_site(&self, line: u32) -> Option<DivergenceSite> {
        let lost = self.at_entry.round() as u64;
        (lost > 0)
            .then(|| DivergenceSite::new(line, self.entry_cause, Loss::of_slots(lost), self.entry))
    }

    /// Why lanes are idle in a node, each cause with its file. `start` is the function's file and
    /// line, and `branch_before` gives those of a node's branch.
    pub fn idle(
        &self,
        node: usize,
        start: (u32, u32),
        branch_before: impl Fn(usize) -> Option<(u32, u32)>,
    ) -> Vec<(u32, Idle)> {
        let idle = |&(by, slots): &(Option<usize>, f64)| {
            let ((file, line), cause) = match by {
                Some(by) => (branch_before(by)?, Cause::Branch),
                None => (start, self.entry_cause),
            };
            Some((file, Idle { line, cause, slots }))
        };
        self.causes[node].iter().filter_map(idle).collect()
    }

    /// One site for each file and line that `branch_before` gives for a node.
    pub fn branch_sites(
        &self,
        nodes: &[Node],
        branch_before: impl Fn(usize) -> Option<(u32, u32)>,
    ) -> Vec<(u32, DivergenceSite)> {
        let mut sites = Vec::new();
        for (index, lost) in self.by_node.iter().enumerate() {
            let lost = lost.round() as u64;
            if let Some((file, line)) = (lost > 0).then(|| branch_before(index)).flatten() {
                let tally = self.stand_ins[index].unwrap_or(nodes[index].tally);
                sites.push((
                    file,
                    DivergenceSite::new(line, Cause::Branch, Loss::of_slots(lost), tally),
                ));
            }
        }
        sites.sort_by_key(|(_, site)| std::cmp::Reverse(site.lost));
        crate::model::coalesce(
            &mut sites,
            |(file, site)| (*file, site.line),
            |(_, worst), (_, other)| worst.lost += other.lost,
        );
        sites
    }
}
