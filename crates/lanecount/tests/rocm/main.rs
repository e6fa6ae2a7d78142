//! Runs programs on AMD's own HIP 6 and LLVM's OpenMP runtime, over the emulator's HSA.

mod hip;
mod hiprtc;
mod hsa;
mod openmp;
mod project;
mod releases;
