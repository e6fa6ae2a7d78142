//! What lanecount knows of device code beyond LLVM's records: source maps and wave counts.
//!
//! These types are stored in postcard's wire format, so the order of their fields and variants is
//! part of the file format.

mod bank;
mod counts;
mod decision;
mod manifest;
mod marks;
mod source_map;
mod terms;
mod tests;
mod weights;

pub use bank::{Bank, Measure, Reading, SlotUse, Totals};
pub use counts::{DeviceCounts, History, Launches, MapError, PackedMap, SiteCounts, Unit};
pub use decision::{Condition, Decision, Next, Paths, Span, Vector};
pub use manifest::{Descriptor, Manifest, ManifestError, RecordLayout};
pub use marks::Marks;
pub use source_map::{
    Block, Build, Count, Detail, Edge, Expression, FunctionMap, LineUse, Mode, NotMeasured,
    Position, Region, RegionKind, Shape, Site, SourceFile, SourceMap, Term,
};
pub use terms::{Terms, UnknownExpression};
pub use tests::{SparseCounts, Test, TestCounts};
pub use weights::{Anchor, Cost, Part, Weights};
