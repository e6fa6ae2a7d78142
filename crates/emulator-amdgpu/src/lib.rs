//! Runs AMDGPU machine code on the CPU, for the HSA and the HIP front. See `docs/emulator-hip.md`.
//!
//! `image` reads code objects, `isa` decodes their instructions, `units` holds what each
//! instruction does, and `machine` runs the waves of one launch.

pub mod arch;
pub mod image;
mod isa;
pub mod machine;
mod units;

use lanecount_emulator_core::{memory, system, trace};
