//! Runs the HIP programs of `tests/programs` on the emulator, as `lanecount` carries it.

mod calls;
mod code;
mod loading;
mod program;
mod settings;
mod strictness;
