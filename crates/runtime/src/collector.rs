//! Knows where counters have been running, and keeps what was read from there.
//!
//! Counters on the device only grow, so a collect replaces the last reading and can be repeated at
//! any time. When their memory is about to go, the last reading is retired and stays as it is.

use std::borrow::Cow;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use lanecount_profile::device::Totals;

use crate::gpu::{Error, Place, Result, Session, Vendor};
use crate::marks::Boards;
use crate::reading::{Located, Reading};
use crate::resident::Resident;
use crate::source::{Afterwards, Launch, Source};
use crate::units::Units;
use crate::{launches, messages, tables};

/// What is known so far.
#[derive(Default)]
pub struct Findings {
    /// By manifest, so that a module that is loaded again and again takes its room once.
    retired: BTreeMap<u64, Reading>,
    /// By manifest, the part of the readings that is discarded, or is in files that are finished.
    settled: BTreeMap<u64, Totals>,
    /// Why counts are gone for good.
    lost: BTreeSet<String>,
    /// Why the last collect got less than a later one may.
    unread: BTreeSet<String>,
}

type Open = fn(Place) -> Result<Box<dyn Session>>;

pub struct Collector {
    pub units: Units,
    pub findings: Findings,
    pub boards: Boards,
    residents: BTreeMap<Place, Resident>,
    open: Open,
    /// How long to wait for running kernels.
    patience: Duration,
    /// How many streams are being captured. A wait or a copy would spoil their graphs.
    captures: usize,
}

impl Collector {
    pub fn new(units: Units, open: Open, patience: Duration) -> Self {
        let (findings, boards, residents) = Default::default();
        Self { units, findings, boards, residents, open, patience, captures: 0 }
    }

    /// For a place that is in use, whether or not we have seen a launch there.
    pub fn found(&mut self, place: Place) {
        let resident = self.residents.entry(place).or_default();
        self.units.sources(place.vendor).for_each(|source| resident.add(source, &self.units));
    }

    pub fn launched(&mut self, place: Place, launch: Launch) {
        let resident = self.residents.entry(place).or_default();
        resident.launched_since_read = true;
        // A constructor may launch before later units are registered.
        if resident.launches.insert((launch, self.units.registrations())) {
            if place.vendor == Vendor::Hip {
                self.units.stock_sources(launch).for_each(|stock| resident.add(stock, &self.units));
            }
            self.found(place);
            if tables::registered().any_lost {
                self.findings.lose("counts may be missing: memory ran out as code was registered");
            }
        }
        self.attach(place);
    }

    pub fn loaded(&mut self, place: Place, handle: usize) {
        let resident = self.residents.entry(place).or_default();
        resident.sources.remove(&Source::Module { handle });
        resident.add(Source::Module { handle }, &self.units);
        self.attach(place);
    }

    fn attach(&mut self, place: Place) {
        let is_due = |it: &&mut Resident| !it.unattached.is_empty() && self.captures == 0;
        let Some(resident) = self.residents.get_mut(&place).filter(is_due) else {
            return;
        };
        let attach = |session: Box<_>| resident.attach(&*session, &self.units, &mut self.boards);
        if let Err(error) = (self.open)(place).and_then(attach) {
            messages::warn(format_args!(
                "a crash would lose what device {} ran: {error}",
                place.device
            ));
            resident.unattached.clear();
        }
    }

    pub fn capturing(&mut self, begins: bool) {
        self.captures = self.captures.saturating_add_signed(if begins { 1 } else { -1 });
    }

    pub fn is_capturing(&self) -> bool {
        self.captures > 0
    }

    /// No graph that is still being captured will be launched now.
    pub fn ending(&mut self, patience: Duration) {
        (self.patience, self.captures) = (patience, 0);
    }

    /// Returns the wait that was set before.
    pub fn set_patience(&mut self, patience: Duration) -> Duration {
        std::mem::replace(&mut self.patience, patience)
    }

    pub fn may_have_counts(&self) -> bool {
        self.residents.values().any(|resident| !resident.sources.is_empty())
    }

    /// Reads the sources that `wanted` picks. Returns whether it got them all.
    pub fn collect(
        &mut self,
        wanted: impl Fn(Place, Source) -> bool,
        afterwards: Afterwards,
    ) -> bool {
        let mut losses = BTreeSet::new();
        for (&place, resident) in &mut self.residents {
            if resident.launched_since_read {
                self.units.sources(place.vendor).for_each(|it| resident.add(it, &self.units));
            }
            let sources: Vec<Source> =
                resident.sources.keys().copied().filter(|&s| wanted(place, s)).collect();
            if sources.is_empty() {
                continue;
            }
            let session =
                if self.captures > 0 { Err(Error::Capturing) } else { (self.open)(place) };
            let how = (afterwards, self.patience);
            match session.and_then(|session| resident.read(&*session, &sources, &self.units, how)) {
                Ok(()) => resident.launched_since_read &= sources.len() < resident.sources.len(),
                Err(error) if error.loses_only_new_counts() && !resident.launched_since_read => {}
                Err(error) => {
                    losses.insert(format!(
                        "counts from device {} are missing: {error}",
                        place.device
                    ));
                }
            }
            if afterwards != Afterwards::Stays {
                self.findings.retire(resident.release(&sources, afterwards));
                if afterwards == Afterwards::Goes {
                    self.units.forget_identities(&sources);
                }
                // The context's last sources have gone, so later ones are not its.
                resident.launched_since_read &= !resident.sources.is_empty();
            }
        }
        losses.iter().for_each(messages::warn);
        let is_complete = losses.is_empty();
        match afterwards {
            Afterwards::Stays => self.findings.unread = losses,
            Afterwards::MayGo | Afterwards::Goes => self.findings.lost.extend(losses),
        }
        is_complete
    }

    /// For a runtime that has shut down since the last collect.
    pub fn forget(&mut self, vendor: Vendor) {
        for (_, mut resident) in self.residents.extract_if(.., |place, _| place.vendor == vendor) {
            let sources = Vec::from_iter(resident.sources.keys().copied());
            self.units.forget_identities(&sources);
            self.findings.retire(resident.release(&sources, Afterwards::Goes));
        }
    }

    /// Discards the counts of the last collect, which must have been of everything.
    pub fn discard(&mut self) -> bool {
        // What a kernel counts between a read and a clear would be lost. But hits cannot be subtracted.
        if !self.readings().any(|it| it.unit.manifest.has_flags()) {
            self.settle();
            return self.findings.unread.is_empty();
        }
        if !self.collect(|_, _| true, Afterwards::MayGo) {
            return false;
        }
        self.findings = Findings::default();
        launches::clear();
        self.boards.clear();
        for resident in self.residents.values_mut() {
            resident.unattached = resident.sources.keys().copied().collect();
        }
        true
    }

    /// Later sums leave out what has been read so far.
    pub fn settle(&mut self) {
        self.findings.settled.clear();
        let sums = self.sums().into_iter().map(|(id, (_, totals))| (id, totals.into_owned()));
        self.findings.settled = sums.collect();
        self.findings.lost.clear();
        launches::clear();
    }

    fn readings(&self) -> impl Iterator<Item = &Reading> {
        let live = self.residents.values().flat_map(|resident| resident.sources.values().flatten());
        self.findings.retired.values().chain(live)
    }

    /// By manifest, over all places.
    pub fn sums(&self) -> BTreeMap<u64, (&Located, Cow<'_, Totals>)> {
        let mut sums = BTreeMap::<u64, (&Located, Cow<Totals>)>::new();
        for Reading { unit, totals } in self.readings() {
            match sums.entry(unit.manifest_id) {
                Entry::Occupied(mut sum) => sum.get_mut().1.to_mut().add(totals),
                Entry::Vacant(empty) => _ = empty.insert((unit, Cow::Borrowed(totals))),
            }
        }
        for (id, settled) in &self.findings.settled {
            sums.get_mut(id).into_iter().for_each(|(_, sum)| sum.to_mut().subtract(settled));
        }
        sums
    }

    pub fn has_uncounted(&self) -> bool {
        self.residents.values().any(|resident| resident.has_uncounted)
    }

    pub fn forget_runs(&mut self) {
        (self.findings, self.boards, self.residents) = Default::default();
        launches::clear();
    }
}

impl Findings {
    pub fn missing(&self) -> impl Iterator<Item = &str> {
        self.lost.union(&self.unread).map(String::as_str)
    }

    pub fn lose(&mut self, loss: &str) {
        messages::warn(loss);
        self.lost.insert(loss.into());
    }

    fn retire(&mut self, readings: Vec<Reading>) {
        for reading in readings {
            match self.retired.get_mut(&reading.unit.manifest_id) {
                Some(earlier) => earlier.totals.add(&reading.totals),
                None => self.retired.extend([(reading.unit.manifest_id, reading)]),
            }
        }
    }
}
