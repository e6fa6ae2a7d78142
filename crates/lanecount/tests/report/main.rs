//! Tests of `lanecount report`, through the command line.

mod browser;
mod causes;
mod changes;
mod device;
mod emulated;
mod folders;
mod formats;
mod gaps;
mod gates;
mod generated_decisions;
mod host;
mod kept;
mod llvm_cov;
mod mcdc;
mod project;
mod sample;
mod settings;
mod sources;
mod work;
