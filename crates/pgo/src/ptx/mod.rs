//! Advice that goes into PTX.

mod hints;
mod hot_loops;
mod specialise;

pub use hints::add_hints;
pub use hot_loops::HotLoop;
pub use specialise::specialise;
