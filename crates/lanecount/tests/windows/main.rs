//! HIP programs for Windows, under Wine, on the emulator. `cargo xtask test --windows` runs these.

mod counts;
mod harm;
mod paths;
mod project;
