//! Device code in the host's memory: an ELF file, or clang's bundle of one for each target.

use std::ffi::CString;

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSymbol};

use crate::images::{Names, is_for_profiling};

const ELF: &[u8] = b"\x7fELF";
const BUNDLE: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// HIP is not told its size either, and goes by its headers.
#[derive(Clone, Copy)]
pub struct Bundle(usize);

impl Bundle {
    /// # Safety
    /// HIP has been given the code at `address`, which stays there while the result is in use.
    pub unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    fn bytes(&self, offset: usize, length: usize) -> &[u8] {
        // SAFETY: callers ask only for what the magic or the headers so far vouch for.
        unsafe { std::slice::from_raw_parts((self.0 + offset) as *const u8, length) }
    }

    fn number(&self, offset: usize, length: usize) -> usize {
        let bytes = self.bytes(offset, length).iter().rev();
        bytes.fold(0, |number, &byte| number << 8 | usize::from(byte))
    }

    fn starts_with(&self, magic: &[u8]) -> bool {
        self.0 != 0 && (0..).zip(magic).all(|(at, byte)| self.bytes(at, 1)[0] == *byte)
    }

    fn code_objects(&self) -> Vec<&[u8]> {
        if self.starts_with(ELF) {
            let end_of_section_table = self.number(40, 8) + self.number(58, 2) * self.number(60, 2);
            return vec![self.bytes(0, end_of_section_table)];
        }
        let count = if self.starts_with(BUNDLE) { self.number(BUNDLE.len(), 8) } else { 0 };
        // An entry is an offset, a size, and a name after its length.
        let entries = (0..count).scan(BUNDLE.len() + 8, |entry, _| {
            let [offset, size, name] = [0, 8, 16].map(|field| self.number(*entry + field, 8));
            *entry += 24 + name;
            Some(self.bytes(offset, size))
        });
        entries.filter(|contents| contents.starts_with(ELF)).collect()
    }

    /// The profiling symbols that every target's code defines. `None` if it is compressed.
    pub fn symbols(&self) -> Option<Names> {
        let symbols_of = |file| {
            let elf = ElfFile64::<LittleEndian>::parse(file).ok()?;
            let defined = elf.dynamic_symbols().filter(ObjectSymbol::is_definition);
            let names = defined.filter_map(|symbol| symbol.name_bytes().ok());
            names.filter(|name| is_for_profiling(name)).map(|n| CString::new(n).ok()).collect()
        };
        let each: Vec<Names> =
            self.code_objects().into_iter().map(symbols_of).collect::<Option<_>>()?;
        each.into_iter().reduce(|common, names| &common & &names)
    }
}
