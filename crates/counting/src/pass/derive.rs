//! Drops the tallies that are the sum or the difference of two others.
//!
//! That holds for lanes alone: for a wave that splits, it would give 1 − 1 = 0.

use std::collections::HashMap;

use super::groups::{Groups, Share, TallyId};
use crate::Need;

/// The search is quadratic, so it tries only this many of the latest tallies as one of the two.
const MOST_TRIED: usize = 256;

pub fn drop_sums_and_differences(groups: &mut Groups) {
    let tallies = &mut groups.tallies;
    let mut order: Vec<TallyId> = tallies.indices().collect();
    order.sort_by_key(|&id| (tallies[id].need == Need::Lanes, tallies[id].cost));

    let (mut counted, mut by_print) = (Vec::new(), HashMap::new());
    for id in order {
        let print = tallies[id].print;
        let with = |&first: &TallyId| {
            let rest = print - tallies[first].print;
            let second = |(rest, sign)| Some(vec![(first, 1), (*by_print.get(&rest)?, sign)]);
            [(rest, 1), (-rest, -1)].into_iter().find_map(second)
        };
        let search = || {
            let equal = by_print.get(&print).map(|&equal| vec![(equal, 1)]);
            equal.or_else(|| counted.iter().rev().take(MOST_TRIED).find_map(with))
        };
        let Some(terms) = (tallies[id].need == Need::Lanes).then(search).flatten() else {
            counted.push(id);
            by_print.insert(print, id);
            continue;
        };
        let shares = std::mem::take(&mut tallies[id].shares);
        for (term, sign) in terms {
            let signed = shares.iter().map(|&share| Share { times: sign * share.times, ..share });
            tallies[term].shares.extend(signed);
        }
    }
    groups.all.retain(|group| !tallies[group.tally].shares.is_empty());
}
