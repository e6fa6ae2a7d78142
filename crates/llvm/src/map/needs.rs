//! What has to be measured at each of a function's sites.

use lanecount_counting::Need;
use lanecount_profile::device::{Detail, FunctionMap, Shape};

use crate::increments::Increment;

pub struct Needs {
    pub of_sites: Vec<Need>,
    /// Whether each of clang's counters is measured for full waves too, as LLVM's profile has it.
    pub has_uniform: bool,
}

impl Needs {
    /// Unless `wants_uniform`, waves are measured only where a report shows them.
    pub fn of(
        map: &FunctionMap,
        increments: &[Increment],
        probes: usize,
        wants_uniform: bool,
    ) -> Self {
        let counters = increments[0].counters.length as usize;
        let mut of_sites = vec![Need::Lanes; counters + probes];
        if map.detail != Detail::Waves {
            return Self { of_sites, has_uniform: false };
        }
        let counts: Vec<_> = match &map.shape {
            Shape::Regions { regions, .. } => regions.iter().map(|it| it.count).collect(),
            Shape::Blocks { blocks, .. } => blocks.iter().map(|it| it.count).collect(),
            _ => Vec::new(),
        };
        for site in counts.into_iter().chain([map.entry]).filter_map(|count| count.waves) {
            of_sites[site.0 as usize] = Need::Waves;
        }
        for increment in increments.iter().filter(|_| wants_uniform) {
            let need = if increment.step.is_some() { Need::FullLanes } else { Need::Waves };
            of_sites[increment.index as usize] = need;
        }
        let has_uniform = increments.iter().all(|it| of_sites[it.index as usize] != Need::Lanes);
        Self { of_sites, has_uniform }
    }
}
