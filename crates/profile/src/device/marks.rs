//! Marks that outlive a crash: a byte for each stretch of code, which the first lane to get there
//! writes through to the host's memory.
//!
//! On the device, the array after [`Manifest::arrays`] is the mailbox: the address of the host's
//! bytes, then the device's own copy of them.

use serde::{Deserialize, Serialize};

use super::{Manifest, ManifestError, PackedMap, SiteCounts, Unit};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marks {
    pub count: u32,
    /// Of [`super::Detail::Hits`], with a site for each mark.
    pub map: PackedMap,
}

impl Marks {
    /// Set by `lanecount run` to the folder for the files that hold marks.
    pub const FOLDER_VARIABLE: &str = "__LANECOUNT_MARKS";

    pub fn mailbox_words(&self) -> usize {
        1 + (self.count as usize).div_ceil(8)
    }

    /// Reads an encoded manifest that is followed by its marks.
    pub fn recover(file: &[u8]) -> Result<(Manifest, Unit), ManifestError> {
        let manifest = Manifest::decode_without_arrays(file)?;
        let marks = manifest.marks.as_ref().ok_or(ManifestError)?;
        let start = file.len().checked_sub(marks.count as usize).ok_or(ManifestError)?;
        let lanes = file[start..].iter().map(|&mark| u64::from(mark != 0)).collect();
        let counts = SiteCounts { lanes, ..SiteCounts::default() };
        let unit = Unit::new(marks.map.clone(), counts);
        Ok((manifest, unit))
    }
}
