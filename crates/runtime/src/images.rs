//! Which of a HIP image's profiling symbols exist, and the host's handles for them.
//!
//! Clang registers handles without knowing what the device's code defines, and HIP ends the program
//! when it is asked for one that is not there. So the image's own list of symbols decides.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ffi::{CStr, CString};

use crate::code_objects::{Symbols, is_for_profiling};
use crate::ffi::Bundle;
use crate::gpu::{Hip, Result};
use crate::tables;

const TABLE: &str = "__llvm_profile_sections_";
const DESCRIPTOR: &str = "__lanecount_unit_";

/// Whether the symbol is one unit's own: our descriptor, or clang's table of bounds.
pub fn is_of_one_unit(name: &[u8]) -> bool {
    name.starts_with(TABLE.as_bytes()) || name.starts_with(DESCRIPTOR.as_bytes())
}

/// A fat binary that is linked into this program.
pub struct Image {
    /// HIP's handle for it.
    id: usize,
    bundle: Bundle,
    registered: Vec<(usize, &'static CStr)>,
    /// `None` inside if the bundle cannot be read.
    defined: OnceCell<Option<Symbols>>,
    /// The handles that we registered ourselves.
    added: OnceCell<Vec<usize>>,
}

impl Image {
    pub fn new(id: usize, bundle: Bundle) -> Self {
        let (registered, defined, added) = Default::default();
        Self { id, bundle, registered, defined, added }
    }

    pub fn add_variable(&mut self, handle: usize, name: &'static CStr) {
        if is_for_profiling(name.to_bytes())
            && !tables::try_push(&mut self.registered, (handle, name))
        {
            tables::registered().any_lost = true;
        }
    }

    pub fn symbols(&self) -> Option<&Symbols> {
        self.defined.get_or_init(|| self.bundle.symbols()).as_ref()
    }

    fn defined(&self) -> Option<&BTreeSet<CString>> {
        self.symbols().map(|symbols| &symbols.names)
    }

    pub fn registers(&self, name: &CStr) -> bool {
        self.registered.iter().any(|(_, registered)| *registered == name)
    }

    pub fn defines(&self, name: &CStr) -> bool {
        self.defined().is_some_and(|names| names.contains(name))
    }

    /// The handle of a table of bounds. Those of all its units say the same.
    pub fn table(&self) -> Option<usize> {
        let tables = tables::registered();
        let named = self
            .registered
            .iter()
            .filter(|(_, name)| name.to_bytes().starts_with(TABLE.as_bytes()));
        // Only a unit with kernels is sure to have a table on the device.
        let exists = |table: &tables::Table, name| match self.defined() {
            Some(names) => names.contains::<CStr>(name),
            None => table.symbols.len() > 1,
        };
        named
            .filter_map(|&(handle, name)| tables.find(handle).filter(|table| exists(table, name)))
            .map(|table| table.handle)
            .next()
    }

    /// One for each profiling symbol that is known. Clang gives helpers none, so we register them.
    pub fn handles(&self, hip: &dyn Hip) -> Result<Vec<usize>> {
        let Some(defined) = self.defined() else {
            let tables = tables::registered();
            let own = self.registered.iter().filter_map(|&(handle, _)| tables.find(handle));
            let with_kernels = own.filter(|table| table.symbols.len() > 1);
            return Ok(with_kernels
                .flat_map(|t| t.symbols.iter().copied().chain([t.handle]))
                .collect());
        };
        let present = self.registered.iter().filter(|(_, name)| defined.contains(*name));
        let (mut handles, known): (Vec<usize>, BTreeSet<&CStr>) = present.copied().unzip();
        if self.added.get().is_none() {
            let others = defined.iter().filter(|name| !known.contains(name.as_c_str()));
            let added = others.map(|name| hip.register(self.id, name)).collect::<Result<_>>()?;
            let _ = self.added.set(added);
        }
        handles.extend(self.added.get().into_iter().flatten());
        Ok(handles)
    }
}
