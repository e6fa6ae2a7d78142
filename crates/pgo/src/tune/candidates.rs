//! Which advice is worth a build.

use std::collections::{BTreeMap, BTreeSet};

use lanecount_profile::Flags;

use crate::{Advice, BlockCounts, Guide, Launch, Weights};
use crate::{Profiles, Tuning};

/// With the first a multiprocessor can hold all its threads. The second leaves room for any block.
const CAPS: [u8; 2] = [32, 64];
/// The most that a loop is unrolled.
const UNROLLS: [u8; 4] = [1, 4, 8, 32];
/// Lanes and waves give other weights if they differ by this factor.
const DIVERGENCE: f64 = 1.25;

fn guides(profiles: &Profiles) -> impl Iterator<Item = (&String, Guide)> {
    profiles.targets().map(|target| (target, profiles.guide(target)))
}

/// The symbols of those that ran.
pub fn kernels(profiles: &Profiles) -> BTreeSet<String> {
    guides(profiles).flat_map(|(_, guide)| guide.kernels.into_keys()).collect()
}

pub fn suggested_by(profiles: &Profiles, has_launches: bool) -> Vec<Advice> {
    let counts = guides(profiles).flat_map(|(_, guide)| guide.functions.into_values());
    let counts: Vec<BlockCounts> = counts.flat_map(|known| known.into_values()).collect();
    let loops = counts.iter().any(|it| it.lanes.iter().any(|&lanes| lanes > it.lanes[0]));
    let mut measured = profiles.targets().filter_map(|target| profiles.of_device(target));
    let is_clang = measured.any(|profile| profile.flags.contains(Flags::IR));

    let none = Advice::default();
    let mut list = Vec::new();
    // A frequency hint tells only loops from other code.
    if is_clang || loops {
        list.push(Advice { weights: Some(Weights::Lanes), ..none });
        if counts.iter().any(diverges) {
            list.push(Advice { weights: Some(Weights::Waves), ..none });
        }
    }
    if loops {
        list.extend(UNROLLS.map(|most| Advice { unroll: Some(most), ..none }));
    }
    if is_clang {
        list.push(Advice { keep_branches: true, ..none });
    }
    if is_nvidia(profiles) {
        list.extend(CAPS.map(|cap| Advice { registers: Some(cap), ..none }));
        list.extend(has_launches.then_some(Advice { specialise: true, ..none }));
    }
    list
}

/// A kernel's winners, from the fastest, added up one by one.
pub fn combinations(profiles: &Profiles, winners: impl Iterator<Item = Advice>) -> Vec<Advice> {
    let mut sums = Vec::<Advice>::new();
    for winner in winners {
        sums.push(sums.last().map_or(winner, |sum| sum.or(winner)));
    }
    // Longer code may need more registers than `ptxas` would give it.
    let longer = sums.last().filter(|sum| sum.unroll > Some(1) || sum.specialise);
    let roomy = Advice { registers: CAPS.last().copied(), ..Advice::default() };
    sums.extend(longer.filter(|_| is_nvidia(profiles)).map(|sum| sum.or(roomy)));
    sums.dedup();
    sums.into_iter().skip(1).collect()
}

fn is_nvidia(profiles: &Profiles) -> bool {
    profiles.targets().any(|target| target.starts_with("sm_"))
}

fn diverges(counts: &BlockCounts) -> bool {
    let width = |block: usize| Some(counts.lanes[block] as f64 / counts.waves[block]? as f64);
    let mut widths = (0..counts.lanes.len()).filter_map(width);
    width(0).is_some_and(|entry| widths.any(|width| width * DIVERGENCE < entry))
}

/// With the counts of the advised kernels, and of the functions that they may call.
pub fn tuning(
    profiles: &Profiles,
    launches: &BTreeMap<String, Launch>,
    advice_for: impl Fn(&str) -> Option<Advice>,
) -> Tuning {
    let advised = |(target, mut guide): (&String, Guide)| {
        for kernel in std::mem::take(&mut guide.kernels).into_keys() {
            match advice_for(&kernel) {
                Some(advice) => {
                    let launch = launches.get(&kernel).filter(|_| advice.specialise);
                    guide.launches.extend(launch.map(|launch| (kernel.clone(), launch.clone())));
                    guide.kernels.insert(kernel, Advice { specialise: launch.is_some(), ..advice });
                }
                None => drop(guide.functions.remove(&kernel)),
            }
        }
        (!guide.kernels.is_empty()).then(|| (target.clone(), guide))
    };
    Tuning(guides(profiles).filter_map(advised).collect())
}

pub fn name(advice: Advice) -> String {
    let weights = advice.weights.map(|weights| match weights {
        Weights::Lanes => "lane weights".into(),
        Weights::Waves => "wave weights".into(),
    });
    let unroll = advice.unroll.map(|most| format!("unroll {most}"));
    let registers = advice.registers.map(|cap| format!("{cap} registers"));
    let specialise = advice.specialise.then(|| "specialise".into());
    let branches = advice.keep_branches.then(|| "keep branches".into());
    let parts = [specialise, weights, branches, unroll, registers];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
