//! One library that stands in for both `libcudart` and `libcuda`. See `docs/emulator.md`.
//!
//! `api` exports the C functions, and `runtime` keeps contexts and the code that is loaded in them.

mod api;
mod runtime;
