//! Finds the PTX in what a program hands over.
//!
//! Of a fat binary we know only where it ends. `lanecount cc --emulate` keeps its PTX as plain text.

use lanecount_emulator_core::memory::Pointer;
use lanecount_emulator_ptx::target_of;
use memchr::{memchr, memmem};

/// As in `fatbinary_section.h`.
const WRAPPER: [u8; 4] = 0x4662_43b1_u32.to_le_bytes();
const LINKED_WRAPPER: u8 = 2;
const FAT_BINARY: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();
const ELF: [u8; 4] = *b"\x7fELF";

/// For each unit that is linked into it, its PTX for each target.
#[derive(Default)]
pub struct Image(Vec<Vec<(u32, String)>>);

impl Image {
    pub fn at(start: Pointer) -> Self {
        let number = |offset: usize, size: usize| {
            let field = start.plus(offset);
            field.bytes(size).iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
        };
        // None of them has a NUL, so text is read no further than its end.
        let starts_with = |magic: [u8; 4]| (0..4).all(|at| number(at, 1) == usize::from(magic[at]));
        if starts_with(WRAPPER) && number(4, 1) == usize::from(LINKED_WRAPPER) {
            let units =
                (0..).map(|index| start.element(2).element(index)).take_while(|it| !it.is_null());
            Self(units.flat_map(|unit| Self::at(unit).0).collect())
        } else if starts_with(WRAPPER) {
            Self::at(start.element(1))
        } else if starts_with(FAT_BINARY) {
            Self::of(start.bytes(number(6, 2) + number(8, 8)))
        } else if starts_with(ELF) {
            // Its sections come before their table.
            Self::of(start.bytes(number(0x28, 8)))
        } else {
            Self::of(start.c_string().unwrap_or_default().to_bytes())
        }
    }

    pub fn of(mut bytes: &[u8]) -> Self {
        let mut found = Vec::new();
        while let Some(start) = memmem::find(bytes, b".version") {
            let rest = &bytes[start..];
            let length = memchr(0, rest).unwrap_or(rest.len());
            let text = String::from_utf8_lossy(&rest[..length]);
            // A compressed one starts as text too.
            let is_whole =
                !text.contains(|it: char| it.is_ascii_control() && !it.is_ascii_whitespace());
            found.extend(target_of(&text).filter(|_| is_whole).map(|target| (target, text.into())));
            bytes = &rest[length..];
        }
        Self(Vec::from_iter((!found.is_empty()).then_some(found)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn targets(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flatten().map(|&(target, _)| target)
    }

    /// The newest that is no newer than the device, or else the oldest.
    pub fn texts_for(&self, capability: u32) -> impl Iterator<Item = &(u32, String)> {
        self.0.iter().flat_map(move |unit| {
            let targets = unit.iter().map(|&(target, _)| target);
            let best = targets.min_by_key(|&it| (it > capability, it.abs_diff(capability)));
            unit.iter().filter(move |&&(target, _)| Some(target) == best)
        })
    }
}
