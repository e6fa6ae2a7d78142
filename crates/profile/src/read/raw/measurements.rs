//! The parts of a raw profile that differ between runs of one binary.

use std::cell::LazyCell;

use hashbrown::HashMap;

use super::Layout;
use super::module::Module;
use crate::extension::Extension;
use crate::raw::VTABLE_RECORD_SIZE;
use crate::read::sections::value_sites;
use crate::read::{FormatError, extension};
use crate::{Flags, ValueKind, ValueSites};

/// A module that has been checked to its end. Its counters are still in the file's bytes.
pub(crate) struct Run<'a> {
    pub module: &'a Module<'a>,
    /// One for each function that has value sites.
    pub values: Vec<ValueSites>,
    pub extension: Extension<'static>,
}

impl<'a> Run<'a> {
    pub fn read(module: &'a Module, layout: &Layout) -> Result<Self, FormatError> {
        let counters_of = |index: usize| Some(layout.functions.get(index)?.counters as usize);
        Ok(Self {
            module,
            values: read_values(module, layout)?,
            extension: extension::read(module.after_counters, counters_of)?,
        })
    }
}

/// The sections of one run or of a sum of runs, not yet divided among functions.
#[derive(Default)]
pub(crate) struct Measurements {
    pub counters: Vec<u64>,
    pub uniform: Vec<u64>,
    pub bitmap: Vec<u8>,
    /// One for each function, or none.
    pub wave_sizes: Vec<u16>,
    pub values: Vec<ValueSites>,
    pub extension: Extension<'static>,
}

impl From<Run<'_>> for Measurements {
    fn from(Run { module, values, extension }: Run) -> Self {
        let counters = if module.flags.contains(Flags::SINGLE_BYTE) {
            module.byte_counters().collect()
        } else {
            module.counters.data.words().collect()
        };
        Self {
            counters,
            uniform: module.uniform.data.words().collect(),
            bitmap: module.bitmap.data.bytes.to_vec(),
            wave_sizes: module.wave_sizes().collect(),
            values,
            extension,
        }
    }
}

/// Turns addresses, which differ between runs, into the hashes of names.
fn read_values(module: &Module, layout: &Layout) -> Result<Vec<ValueSites>, FormatError> {
    let functions = LazyCell::new(|| function_addresses(module));
    let vtables = VTables::read(module);
    let mut cursor = module.values;
    let mut all = Vec::new();
    for _ in 0..layout.functions_with_values {
        let mut sites = value_sites(&mut cursor)?;
        for entry in sites.of_mut(ValueKind::CallTarget).iter_mut().flatten() {
            entry.value = functions.get(&entry.value).copied().unwrap_or(0);
        }
        for entry in sites.of_mut(ValueKind::VTable).iter_mut().flatten() {
            entry.value = vtables.name_hash_at(entry.value).unwrap_or(0);
        }
        all.push(sites);
    }
    Ok(all)
}

/// Where the linker folded functions into one, the smallest hash stands for all, as in LLVM.
fn function_addresses(module: &Module) -> HashMap<u64, u64> {
    let mut addresses = HashMap::default();
    for record in module.records().filter(|record| record.address != 0) {
        let hash = addresses.entry(record.address).or_insert(u64::MAX);
        *hash = record.fixed.name_hash.min(*hash);
    }
    addresses
}

struct VTable {
    name_hash: u64,
    address: u64,
    size: u32,
}

/// Sorted by address.
struct VTables(Vec<VTable>);

impl VTables {
    fn read(module: &Module) -> Self {
        let vtable = |bytes: &[u8]| {
            let word = |index: usize| u64::from_le_bytes(bytes.as_chunks().0[index]);
            VTable { name_hash: word(0), address: word(1), size: word(2) as u32 }
        };
        let mut vtables: Vec<_> =
            module.vtables.bytes.chunks_exact(VTABLE_RECORD_SIZE).map(vtable).collect();
        vtables.sort_by_key(|vtable| vtable.address);
        Self(vtables)
    }

    /// An object points into the middle of its vtable.
    fn name_hash_at(&self, address: u64) -> Option<u64> {
        let vtable = self.0[..self.0.partition_point(|vtable| vtable.address <= address)].last()?;
        (address - vtable.address < vtable.size.into()).then_some(vtable.name_hash)
    }
}
