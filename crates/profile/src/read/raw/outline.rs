//! What the headers of a raw profile say, without the cost of reading its counts.

use std::collections::BTreeSet;
use std::path::Path;

use super::modules;
use crate::Flags;
use crate::raw::Version;
use crate::read::sections::binary_ids;
use crate::read::{Cause, FileBytes, FormatError};

/// Raw profiles with equal outlines add up to one of the same outline.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Outline {
    pub version: Version,
    pub flags: Flags,
    pub binary_ids: BTreeSet<Vec<u8>>,
}

impl Outline {
    pub fn read(path: &Path) -> Result<Self, Cause> {
        let file = FileBytes::open(path)?;
        let modules = modules(&file)?;
        let first = modules.first().ok_or(FormatError::Empty)?;
        let mut outline =
            Self { version: first.version, flags: first.flags, binary_ids: BTreeSet::new() };
        for module in modules {
            outline.flags = outline.flags | module.flags;
            outline.binary_ids.append(&mut binary_ids(module.binary_ids)?);
        }
        Ok(outline)
    }
}
