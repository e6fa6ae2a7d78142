//! A stand-in for HIP 5's `libamdhip64`. See `docs/emulator-hip.md`.
//!
//! `hip` exports the C functions, and `runtime` keeps the devices' state.

mod hip;
mod runtime;

use lanecount_emulator_amdgpu::{arch, image, machine};
use lanecount_emulator_core::{memory, system, trace};
