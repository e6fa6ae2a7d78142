//! A stand-in `libhsa-runtime64`, through which AMD's own HIP and LLVM's OpenMP runtime reach the
//! emulator. See `docs/emulator-hip.md`.
//!
//! `hsa` exports the C functions. `runtime` keeps the agents' state behind one lock, and each queue
//! has a thread that runs its `packets`.

mod agent;
mod executable;
mod hsa;
mod packets;
mod runtime;
mod signal;
mod status;
mod system;
mod target;
