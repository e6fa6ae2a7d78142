//! The collector, linked into the user's program.
//!
//! Hooks route launches, resets and module loads through [`entry`], which tells the
//! [`collector`] where counters may be. It reads every unit on every device in use when the counts
//! are wanted: at exit, on demand, or just before their memory goes away.
//!
//! Every executable and shared library has a copy of its own, which answers for the units linked
//! into it.
//!
//! No module uses one that uses it: `entry` is above the collector and its parts, and `ffi` is below.

mod by_symbol;
mod code_objects;
mod collector;
#[allow(unsafe_code)]
mod entry;
mod event;
#[allow(unsafe_code)]
mod ffi;
mod gpu;
mod host_counts;
mod images;
mod launches;
mod ledger;
mod marks;
mod messages;
mod naming;
mod output;
mod profiles;
mod reading;
mod recorder;
mod resident;
mod source;
mod stock;
mod tables;
mod units;
