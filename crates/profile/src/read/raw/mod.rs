//! Reading raw profiles in three steps, so that `merge` can skip the costly one.
//!
//! A [`Module`] locates the sections. Its [`Layout`] says which counters belong to which function,
//! and is the same in every run of one binary. Its [`Run`] is what differs between runs.

mod layout;
mod measurements;
mod module;
mod outline;

pub(crate) use layout::Layout;
pub(crate) use measurements::{Measurements, Run};
pub(crate) use module::{Module, modules};
pub use outline::Outline;

use super::FormatError;
use crate::Profile;
use crate::raw::MAGIC;

pub(crate) fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes())
}

pub(super) fn has_foreign_magic(bytes: &[u8]) -> bool {
    const MAGIC_32_BIT: u64 = 0xff6c_7072_6f66_5281;
    [MAGIC.to_be_bytes(), MAGIC_32_BIT.to_le_bytes(), MAGIC_32_BIT.to_be_bytes()]
        .iter()
        .any(|magic| bytes.starts_with(magic))
}

pub(super) fn read(file: &[u8]) -> Result<Profile, FormatError> {
    let mut whole = Profile::default();
    for module in modules(file)? {
        let layout = Layout::read(&module)?;
        let mut part = layout.profile(Run::read(&module, &layout)?.into());
        whole.flags = whole.flags | part.flags;
        whole.records.append(&mut part.records);
        whole.binary_ids.append(&mut part.binary_ids);
        whole.vtable_names.append(&mut part.vtable_names);
        whole.device.add(&part.device, 1);
        whole.origin.add(&part.origin);
    }
    Ok(whole)
}
