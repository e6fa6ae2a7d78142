//! What the lowerings of LLVM IR and of PTX have in common: the step from a plan to a manifest.

mod banks;
mod blocks;
mod counted;
mod files;
mod marks;
mod placement;
mod slots;
mod spanning;
mod template;
mod unused;

pub use banks::{BankPlace, Banks};
pub use blocks::{Expressions, entries_of_call, map_blocks, separate_copies};
pub use counted::{Counted, place};
pub use files::{FileRole, Files};
pub use marks::MarkMap;
pub use placement::{
    Batch, Field, Flush, Guard, Packing, Placement, Register, Slot, Sum, Tally, WIDE_SUM_LIMIT,
};
pub use slots::{Slots, wave_slot_offsets};
pub use spanning::{Costs, Probes};
pub use template::fill;
pub use unused::never_compiled;

/// The name by which the host registers the descriptor of a unit.
pub fn descriptor_symbol(unit_id: u64) -> String {
    format!("__lanecount_unit_{unit_id:016x}")
}
