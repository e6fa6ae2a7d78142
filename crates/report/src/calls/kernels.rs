//! Narrows a report to some kernels, and the functions that they name.

use std::collections::{BTreeMap, BTreeSet};

use lanecount_profile::name_hash;

use super::{Id, all_functions, function, mentions};
use crate::Error;
use crate::model::{Coverage, Function, Instance, Report};
use crate::options::Pattern;

pub fn keep_kernels(report: &mut Report, patterns: &[String]) -> Result<(), Error> {
    let mut kept = BTreeSet::new();
    for text in patterns {
        let pattern = Pattern::new(text);
        let fits = |instance: &Instance| instance.names().iter().any(|name| pattern.matches(name));
        let found = all_functions(&report.files)
            .filter(|(_, it)| it.is_kernel() && it.instances.iter().any(fits));
        let found: Vec<Id> = found.map(|(id, _)| id).collect();
        found.first().ok_or_else(|| Error::NoSuchKernel(text.clone()))?;
        kept.extend(found);
    }

    let mut named = BTreeMap::<Id, Vec<Id>>::new();
    mentions(report).iter().for_each(|it| named.entry(it.within).or_default().push(it.named));
    let mut pending = Vec::from_iter(kept.iter().copied());
    while let Some(id @ (file, index)) = pending.pop() {
        let last_line = function(&report.files, id).last_line;
        let later = report.files[file].device.functions.iter().enumerate().skip(index + 1);
        let inner = later
            .take_while(|(_, it)| it.start.line <= last_line && !it.is_kernel())
            .map(|(it, _)| (file, it));
        pending.extend(
            inner.chain(named.remove(&id).into_iter().flatten()).filter(|&it| kept.insert(it)),
        );
    }

    let hashes = |it: &Function| {
        Vec::from_iter(it.instances.iter().map(|it| name_hash(it.symbol.as_bytes())))
    };
    let holders: BTreeSet<u64> =
        kept.iter().flat_map(|&id| hashes(function(&report.files, id))).collect();
    for (index, file) in report.files.iter_mut().enumerate() {
        let (coverage, mut number) = (&mut file.device, 0..);
        coverage.functions.retain(|_| kept.contains(&(index, number.next().unwrap_or_default())));
        // The lines of an optimised function are wherever its inlined callees are.
        let held = coverage.holders.iter().filter(|it| holders.contains(&it.1));
        let (mut lines, optimised): (BTreeSet<u32>, BTreeSet<u64>) = held.copied().unzip();
        for function in &coverage.functions {
            if hashes(function).iter().any(|it| !optimised.contains(it)) {
                lines.extend(function.start.line..=function.last_line);
            }
        }
        let keeps = |line| lines.contains(&line);
        coverage.retain_lines(keeps, keeps);
        coverage.regions.retain(|region| keeps(region.place.start.line));
        coverage.decisions.retain(|decision| keeps(decision.line()));
        file.excluded.retain(|it| keeps(it.line));
        file.host = Coverage::default();
    }
    report.files.retain(|file| !file.device.is_empty());
    report.notes.kernel_patterns = patterns.into();
    Ok(())
}
