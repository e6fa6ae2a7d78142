//! The library that `lanecount run --jit` preloads.
//!
//! It stands between the program and NVRTC, hipRTC, the CUDA driver and HIP. The program keeps what it
//! compiled, and so do its caches: only the driver gets the version with counters, which the
//! `lanecount` program makes in a process of its own. The runtime is linked in beside this crate,
//! and is told of modules and launches through the handlers of its `ld --wrap` hooks.

#![cfg(unix)]

mod dialogue;
#[allow(unsafe_code)]
mod ffi;
mod session;
mod twins;
