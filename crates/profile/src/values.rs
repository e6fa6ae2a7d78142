//! The host's value profiles: which targets a call had, which sizes a copy had.

use std::cmp::Reverse;

use crate::bytes::Put;

/// The formats store the number of a site's values in one byte.
const MAX_VALUES_PER_SITE: usize = u8::MAX as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// The [`crate::name_hash`] of a function, or 0 for one that was not instrumented.
    CallTarget = 0,
    /// The length given to `memcpy` and its kin.
    MemorySize = 1,
    /// The [`crate::name_hash`] of a vtable, or 0.
    VTable = 2,
}

impl ValueKind {
    pub const ALL: [Self; 3] = [Self::CallTarget, Self::MemorySize, Self::VTable];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueCount {
    pub value: u64,
    pub count: u64,
}

/// The values seen at one place in a function.
pub type ValueSite = Vec<ValueCount>;

/// A function's value sites, by kind. Most functions have none, which takes no allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ValueSites(Option<Box<[Vec<ValueSite>; 3]>>);

impl ValueSites {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn of(&self, kind: ValueKind) -> &[ValueSite] {
        self.0.as_ref().map_or(&[], |kinds| &kinds[kind as usize])
    }

    pub fn of_mut(&mut self, kind: ValueKind) -> &mut [ValueSite] {
        self.0.as_mut().map_or(&mut [], |kinds| &mut kinds[kind as usize])
    }

    /// The kinds of which there is a site.
    pub fn kinds(&self) -> impl Iterator<Item = ValueKind> {
        ValueKind::ALL.into_iter().filter(|&kind| !self.of(kind).is_empty())
    }

    pub fn push(&mut self, kind: ValueKind, site: ValueSite) {
        self.0.get_or_insert_default()[kind as usize].push(site);
    }

    /// Appends the encoding that raw and indexed profiles share.
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        let start = out.len();
        out.put_u32(0);
        out.put_u32(self.kinds().count() as u32);
        for kind in self.kinds() {
            let kind_start = out.len();
            let sites: Vec<_> = self.of(kind).iter().map(|site| most_frequent(site)).collect();
            out.put_u32(kind as u32);
            out.put_u32(sites.len() as u32);
            out.extend(sites.iter().map(|site| site.len() as u8));
            out.pad_since(kind_start);
            for entry in sites.iter().flatten() {
                out.put_words(&[entry.value, entry.count]);
            }
        }
        let size = (out.len() - start) as u32;
        out[start..start + 4].copy_from_slice(&size.to_le_bytes());
    }
}

/// As many of a site's values as a file can hold, the most frequent first.
pub(crate) fn most_frequent(site: &[ValueCount]) -> ValueSite {
    let mut site = site.to_vec();
    site.sort_by_key(|entry| Reverse(entry.count));
    site.truncate(MAX_VALUES_PER_SITE);
    site
}
