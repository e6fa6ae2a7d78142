//! A stand-in `libamdhip64` that runs AMDGPU machine code on the CPU. See `docs/emulator.md`.
//!
//! From the outside in: `hip` exports the C functions, `runtime` keeps the devices' state, `image`
//! reads code objects, `isa` decodes their instructions, `units` holds what each instruction does,
//! and `machine` runs the waves of one launch.

mod arch;
mod hip;
mod image;
mod isa;
mod machine;
mod runtime;
mod units;

use lanecount_emulator_core::{memory, system, trace};
