//! Knows where counters have been running, and keeps what was read from there.
//!
//! Counters on the device only grow, so a collect replaces the last reading and can be repeated at
//! any time. When their memory is about to go, the last reading is retired and stays as it is.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::gpu::{Error, Place, Result, Session, Vendor};
use crate::marks::Boards;
use crate::reading::Reading;
use crate::resident::Resident;
use crate::units::Units;
use crate::{messages, tables};

/// Where units are found: by a registered descriptor, or in a module that the program loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Linked {
        shadow: usize,
    },
    Module {
        handle: usize,
    },
    /// What clang lowered itself in a linked image. Last, since clearing it may clear units of ours.
    Stock {
        image: usize,
    },
}

/// What a launch runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub enum Launch {
    /// The kernel that the host knows by this address, or a handle of the vendor's.
    Kernel(usize),
    /// Any linked kernel, as a graph may.
    Anything,
    /// Only a kernel of a module.
    FromModule,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Afterwards {
    /// The counters stay.
    Stays,
    /// They may go, and may be used further.
    MayGo,
    /// They go. Should the memory outlive a reset after all, it is zero by then.
    Goes,
}

/// What is known so far.
#[derive(Default)]
pub struct Findings {
    /// By manifest, so that a module that is loaded again and again takes its room once.
    retired: BTreeMap<u64, Reading>,
    /// The linked units that may have run.
    pub ran: BTreeSet<usize>,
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

    /// Returns whether the runtime's other copies should hear of this launch too.
    pub fn launched(&mut self, place: Place, launch: Launch) -> bool {
        let resident = self.residents.entry(place).or_default();
        resident.launched_since_read = true;
        let mut is_news = false;
        if resident.launches.insert(launch) {
            let shadows;
            (shadows, is_news) = match launch {
                Launch::Kernel(kernel) => match self.units.shadows_beside(kernel) {
                    Some(shadows) => (shadows, false),
                    // CUDA also launches linked kernels by handles that it made.
                    None if place.vendor == Vendor::Cuda => (self.units.all_shadows(), true),
                    None => (BTreeSet::new(), true),
                },
                Launch::Anything => (self.units.all_shadows(), true),
                Launch::FromModule => (BTreeSet::new(), false),
            };
            shadows.iter().for_each(|&shadow| resident.add(Source::Linked { shadow }, &self.units));
            self.findings.ran.extend(shadows);
            if place.vendor == Vendor::Hip {
                self.units.stock_sources(launch).for_each(|stock| resident.add(stock, &self.units));
            }
            if tables::registered().any_lost {
                self.findings.lose("counts may be missing: memory ran out as code was registered");
            }
        }
        if !resident.unattached.is_empty() {
            self.attach(place);
        }
        is_news
    }

    /// For a launch whose place is unknown.
    pub fn lost_launch(&mut self) {
        self.findings.ran.extend(self.units.all_shadows());
        self.findings.lose("a launch's counts may be missing: its device could not be found out");
    }

    pub fn loaded(&mut self, place: Place, handle: usize) {
        let resident = self.residents.entry(place).or_default();
        resident.sources.remove(&Source::Module { handle });
        resident.add(Source::Module { handle }, &self.units);
        self.attach(place);
    }

    fn attach(&mut self, place: Place) {
        let Some(resident) = self.residents.get_mut(&place).filter(|_| self.captures == 0) else {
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
                Err(Error::Gone | Error::Capturing) if !resident.launched_since_read => {}
                Err(error) => {
                    losses.insert(format!(
                        "counts from device {} are missing: {error}",
                        place.device
                    ));
                }
            }
            if afterwards != Afterwards::Stays {
                self.findings.retire(resident.release(&sources, afterwards));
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

    /// Zeroes every counter, and forgets what was read.
    pub fn discard(&mut self) -> bool {
        if self.is_capturing() || !self.collect(|_, _| true, Afterwards::MayGo) {
            return false;
        }
        self.findings = Findings::default();
        self.boards.clear();
        for resident in self.residents.values_mut() {
            resident.launches.clear();
            resident.sources.retain(|source, _| matches!(source, Source::Module { .. }));
            resident.unattached = resident.sources.keys().copied().collect();
        }
        true
    }

    pub fn readings(&self) -> impl Iterator<Item = &Reading> {
        let live = self.residents.values().flat_map(|resident| resident.sources.values().flatten());
        self.findings.retired.values().chain(live)
    }

    pub fn forget_runs(&mut self) {
        (self.findings, self.boards, self.residents) = Default::default();
    }
}

impl Findings {
    pub fn missing(&self) -> impl Iterator<Item = &str> {
        self.lost.union(&self.unread).map(String::as_str)
    }

    fn lose(&mut self, loss: &str) {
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
