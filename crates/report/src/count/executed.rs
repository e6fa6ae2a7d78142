//! The instructions that waves executed, from a unit's weights and its counts of waves.

use std::collections::{BTreeMap, BTreeSet};

use lanecount_profile::device::{Cost, Part, Weights};

use super::{Dangling, look_up};

/// The parts between one and the nearest whose runs are known are followed this far.
const FARTHEST_PARENT: usize = 64;
/// So many calls in a row are followed through functions whose entries have no anchor.
const DEEPEST_CALL: usize = 8;
/// No more rounds are guessed for the remainder of an unrolled loop.
const MOST_LEFT_OVER: f64 = 2.0;

#[derive(Default)]
pub struct Executed {
    /// By file and line.
    pub lines: BTreeMap<(u32, u32), f64>,
    /// With their share of what they call, each under the sites that count its entry.
    pub functions: Vec<(BTreeSet<u32>, f64)>,
}

impl Executed {
    pub(super) fn of(weights: &Weights, waves: &[u64]) -> Result<Self, Dangling> {
        let parts = &weights.parts;
        let mut entries = Vec::with_capacity(parts.len());
        for (index, part) in parts.iter().enumerate() {
            let entry =
                part.parent.map(|it| look_up(&entries, it, "a part").copied()).transpose()?;
            entries.push(entry.unwrap_or(index));
            part.calls.iter().try_for_each(|&it| look_up(parts, it, "a part").map(drop))?;
        }
        let runs = runs(weights, waves)?;

        let mut this = Self::default();
        let mut functions = BTreeMap::<usize, Function>::new();
        for ((part, runs), entry) in parts.iter().zip(runs).zip(entries).filter(|it| it.0.1 > 0.0) {
            let function = functions.entry(entry).or_default();
            for &Cost { line, amount } in &part.costs {
                let executed = runs * f64::from(amount) / f64::from(Cost::INSTRUCTION);
                function.executed += executed;
                line.into_iter().for_each(|it| *this.lines.entry(it).or_default() += executed);
            }
            function.calls.extend(part.calls.iter().map(|&callee| (callee as usize, runs)));
        }
        add_callees(&mut functions);

        let mut sites = BTreeMap::<usize, BTreeSet<u32>>::new();
        for anchor in &weights.anchors {
            for part in anchor.copies.iter().map(|it| it.0 as usize) {
                if functions.contains_key(&part) {
                    sites.entry(part).or_default().extend(&anchor.sites);
                }
            }
        }
        this.functions = sites.into_iter().map(|(at, it)| (it, functions[&at].executed)).collect();
        Ok(this)
    }
}

fn ratio(part: &Part) -> f64 {
    f64::from(part.runs) / f64::from(Part::RUNS)
}

/// How often waves ran each part.
///
/// An anchor's runs, less those in parts that are known, are shared among its other parts as the
/// guesses suggest. A part without an anchor follows its parent, or its calls.
fn runs(weights: &Weights, waves: &[u64]) -> Result<Vec<f64>, Dangling> {
    let Weights { parts, anchors, has_exact_anchors, .. } = weights;
    let mut known: Vec<Option<f64>> = vec![None; parts.len()];
    for anchor in anchors {
        let visits = |&site: &u32| waves.get(site as usize).map_or(0.0, |&it| it as f64);
        let (mut left, mut open) = (anchor.sites.iter().map(visits).sum::<f64>(), Vec::new());
        for &(part, copies) in anchor.copies.iter().filter(|it| it.1 > 0) {
            match look_up(&known, part, "a part")? {
                Some(runs) => left -= runs * f64::from(copies),
                None => open.push(Open::new(parts, &known, part as usize, copies)),
            }
        }
        // An unrolled loop leaves a few rounds to the code after it, however many it makes itself.
        let (in_loops, others): (Vec<Open>, Vec<Open>) =
            open.into_iter().partition(|it| it.is_in_loop);
        let left = left.max(0.0);
        let of_others = if Open::sum(&in_loops) > 0.0 {
            Open::sum(&others).min(left)
        } else if others.is_empty() {
            0.0
        } else {
            left
        };
        Open::share_out(&others, of_others, &mut known);
        Open::share_out(&in_loops, left - of_others, &mut known);
    }

    // Code runs at least as often as what it leads to, but for the rounds of a loop.
    let mut leads_to = vec![None::<f64>; parts.len()];
    for (index, part) in parts.iter().enumerate().rev() {
        if let Some((parent, runs)) = part.parent.zip(known[index].or(leads_to[index])) {
            let least = leads_to[parent as usize].get_or_insert(0.0);
            *least = least.max(runs / ratio(part).max(1.0));
        }
    }
    let mut calls = vec![0.0; parts.len()];
    let mut runs = Vec::<f64>::new();
    for _ in 0..DEEPEST_CALL {
        runs.clear();
        for (index, part) in parts.iter().enumerate() {
            let above = part.parent.map(|it| runs[it as usize]);
            let guess = above.map_or(calls[index], |it| it * ratio(part));
            let guess = guess.max(leads_to[index].unwrap_or(0.0));
            let is_certain = part.is_loop || (known[index].is_some() && *has_exact_anchors);
            let most = above.filter(|_| !is_certain).unwrap_or(f64::INFINITY);
            runs.push(known[index].unwrap_or(guess).min(most));
        }
        let before = std::mem::replace(&mut calls, vec![0.0; parts.len()]);
        for (part, runs) in parts.iter().zip(&runs) {
            part.calls.iter().for_each(|&callee| calls[callee as usize] += runs);
        }
        if calls == before {
            break;
        }
    }
    Ok(runs)
}

/// A part whose runs are yet to be found.
struct Open {
    part: usize,
    copies: f64,
    guess: f64,
    /// Whether the guess takes a loop's rounds for granted.
    is_in_loop: bool,
}

impl Open {
    fn new(parts: &[Part], known: &[Option<f64>], part: usize, copies: u32) -> Self {
        let (mut runs, mut above, mut base) = (1.0, part, None);
        for _ in 0..FARTHEST_PARENT {
            let Some(parent) = parts[above].parent.filter(|_| base.is_none()) else { break };
            (runs, above) = (runs * ratio(&parts[above]), parent as usize);
            base = known[above];
        }
        let guess = runs * base.unwrap_or(1.0);
        Self { part, copies: copies.into(), guess, is_in_loop: runs > MOST_LEFT_OVER }
    }

    fn sum(all: &[Self]) -> f64 {
        all.iter().map(|it| it.copies * it.guess).sum()
    }

    fn share_out(all: &[Self], runs: f64, known: &mut [Option<f64>]) {
        let (guessed, copies) = (Self::sum(all), all.iter().map(|it| it.copies).sum::<f64>());
        for it in all {
            known[it.part] =
                Some(if guessed > 0.0 { runs * it.guess / guessed } else { runs / copies });
        }
    }
}

#[derive(Default)]
struct Function {
    executed: f64,
    /// Each callee's entry, and how often waves called it there.
    calls: Vec<(usize, f64)>,
}

/// Each function's instructions go to its callers, by their calls. A recursion's go to the calls
/// from outside it.
fn add_callees(functions: &mut BTreeMap<usize, Function>) {
    let mut order = Vec::new();
    let called: BTreeSet<usize> =
        functions.values().flat_map(|it| &it.calls).map(|it| it.0).collect();
    let mut seen = BTreeSet::new();
    for &root in functions.keys().filter(|it| !called.contains(it)) {
        let mut path = vec![(root, functions[&root].calls.iter())];
        while let Some((entry, calls)) = path.last_mut() {
            match calls.find(|it| functions.contains_key(&it.0) && seen.insert(it.0)) {
                Some(&(callee, _)) => path.push((callee, functions[&callee].calls.iter())),
                None => {
                    order.push(*entry);
                    path.pop();
                }
            }
        }
    }
    let rank: BTreeMap<usize, usize> = order.iter().copied().zip(0..).collect();
    let mut all_calls = BTreeMap::<usize, f64>::new();
    for (entry, function) in functions.iter_mut() {
        function.calls.retain(|it| rank.get(&it.0).is_some_and(|it| Some(it) < rank.get(entry)));
        function
            .calls
            .iter()
            .for_each(|&(callee, runs)| *all_calls.entry(callee).or_default() += runs);
    }
    for entry in order {
        let share = |&(callee, runs): &(usize, f64)| {
            functions[&callee].executed * runs / all_calls[&callee]
        };
        let in_callees: f64 = functions[&entry].calls.iter().map(share).sum();
        functions.entry(entry).or_default().executed += in_callees;
    }
}
