//! Narrows the counts to those of some tests.

use lanecount_profile::device::{DeviceCounts, Test};

use crate::Error;
use crate::options::Pattern;

/// A pattern matches a test by its case or by its command.
pub fn keep_only(patterns: &[String], counts: &mut DeviceCounts) -> Result<(), Error> {
    let all = || counts.units.iter().flat_map(|unit| unit.tests.keys());
    all().next().ok_or(Error::NoTests)?;
    let mut kept = std::collections::BTreeSet::<Test>::new();
    for pattern in patterns {
        let glob = Pattern::new(pattern);
        let mut found =
            all().filter(|test| glob.matches(&test.case) || glob.matches(&test.command)).peekable();
        found.peek().ok_or_else(|| Error::NoSuchTest(pattern.clone()))?;
        kept.extend(found.cloned());
    }
    for unit in &mut counts.units {
        unit.tests.retain(|test, _| kept.contains(test));
        let sites = std::mem::take(&mut unit.counts).sites();
        unit.tests.values().for_each(|counts| counts.add_to(&mut unit.counts, sites));
    }
    Ok(())
}
