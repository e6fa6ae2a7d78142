//! The units that were linked into this program, and the images that hold them.

use std::collections::{BTreeMap, BTreeSet};

use lanecount_profile::device::Manifest;

use crate::collector::Source;

/// One target of one unit, as its host object lists it.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// The host's stand-in for the unit's descriptor. 0 if the unit has no counters.
    pub shadow: usize,
    pub manifest: &'static [u8],
}

/// Images are known by the handles under which the host registered them.
#[derive(Default)]
pub struct Units {
    pub entries: Vec<Entry>,
    manifests_of: BTreeMap<usize, Vec<&'static [u8]>>,
    shadows_in: BTreeMap<usize, Vec<usize>>,
    /// A template's kernel is in each image that instantiates it.
    images_of: BTreeMap<usize, Vec<usize>>,
}

impl Units {
    pub fn new(entries: Vec<Entry>) -> Self {
        let mut manifests_of = BTreeMap::<usize, Vec<_>>::new();
        for entry in entries.iter().filter(|entry| entry.shadow != 0) {
            manifests_of.entry(entry.shadow).or_default().push(entry.manifest);
        }
        Self { entries, manifests_of, ..Self::default() }
    }

    pub fn add_kernel(&mut self, image: usize, kernel: usize) {
        self.images_of.entry(kernel).or_default().push(image);
    }

    pub fn add_variable(&mut self, image: usize, shadow: usize) {
        if self.manifests_of.contains_key(&shadow) {
            self.shadows_in.entry(image).or_default().push(shadow);
        }
    }

    pub fn manifests(&self, shadow: usize) -> &[&'static [u8]] {
        &self.manifests_of[&shadow]
    }

    pub fn may_have_marks(&self, source: Source) -> bool {
        match source {
            Source::Linked { shadow } => {
                self.manifests(shadow).iter().any(|m| Manifest::has_marks(m))
            }
            Source::Module { .. } => true,
        }
    }

    pub fn all_shadows(&self) -> BTreeSet<usize> {
        self.shadows_in.values().flatten().copied().collect()
    }

    /// The units that a launch of `kernel` can run, or `None` if it is not this program's.
    pub fn shadows_beside(&self, kernel: usize) -> Option<BTreeSet<usize>> {
        let images = self.images_of.get(&kernel)?;
        Some(
            images
                .iter()
                .filter_map(|image| self.shadows_in.get(image))
                .flatten()
                .copied()
                .collect(),
        )
    }
}
