//! Which advice is worth a build.

use std::collections::BTreeSet;

use lanecount_driver::{Profiles, Tuning};
use lanecount_lowering::{Advice, BlockCounts, Guide, Weights};
use lanecount_profile::Flags;

/// With the first a multiprocessor can hold all its threads. The second leaves room for any block.
const CAPS: [u8; 2] = [32, 64];
/// The most that a loop is unrolled.
const UNROLLS: [u8; 3] = [4, 8, 32];
/// Lanes and waves give other weights if they differ by this factor.
const DIVERGENCE: f64 = 1.25;

fn guides(profiles: &Profiles) -> impl Iterator<Item = (&String, Guide)> {
    profiles.targets().map(|target| (target, profiles.guide(target)))
}

/// The symbols of those that ran.
pub fn kernels(profiles: &Profiles) -> BTreeSet<String> {
    guides(profiles).flat_map(|(_, guide)| guide.kernels.into_keys()).collect()
}

pub fn suggested_by(profiles: &Profiles) -> Vec<Advice> {
    let counts = guides(profiles).flat_map(|(_, guide)| guide.functions.into_values());
    let counts: Vec<BlockCounts> = counts.flat_map(|known| known.into_values()).collect();
    let loops = counts.iter().any(|it| it.lanes.iter().any(|&lanes| lanes > it.lanes[0]));
    let mut measured = profiles.targets().filter_map(|target| profiles.of_device(target));
    let is_clang = measured.any(|profile| profile.flags.contains(Flags::IR));
    let is_nvidia = profiles.targets().any(|target| target.starts_with("sm_"));

    let none = Advice::default();
    let mut list = Vec::new();
    // A frequency hint tells only loops from other code.
    if is_clang || loops {
        list.push(Advice { weights: Some(Weights::Lanes), ..none });
        if counts.iter().any(diverges) {
            list.push(Advice { weights: Some(Weights::Waves), ..none });
        }
    }
    if is_clang && loops {
        list.extend(UNROLLS.map(|most| Advice { unroll: Some(most), ..none }));
    }
    if is_nvidia {
        list.extend(CAPS.map(|cap| Advice { registers: Some(cap), ..none }));
    }
    list
}

fn diverges(counts: &BlockCounts) -> bool {
    let width = |block: usize| Some(counts.lanes[block] as f64 / counts.waves[block]? as f64);
    let mut widths = (0..counts.lanes.len()).filter_map(width);
    width(0).is_some_and(|entry| widths.any(|width| width * DIVERGENCE < entry))
}

/// With the counts of the advised kernels, and of the functions that they may call.
pub fn tuning(profiles: &Profiles, advice_for: impl Fn(&str) -> Option<Advice>) -> Tuning {
    let advised = |(target, mut guide): (&String, Guide)| {
        for kernel in std::mem::take(&mut guide.kernels).into_keys() {
            match advice_for(&kernel) {
                Some(advice) => drop(guide.kernels.insert(kernel, advice)),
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
    [weights, unroll, registers].into_iter().flatten().collect::<Vec<_>>().join(", ")
}
