//! The C that the runtime calls: the vendors' libraries, LLVM's runtime and the system.

mod bundle;
pub mod cuda;
pub mod hip;
pub mod host;
mod host_counters;
pub mod hsa;
mod library;
pub mod llvm_host;
mod mapping;
pub mod openmp;
pub mod peers;
mod process_id;
mod sessions;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
pub mod system;
mod text;

pub use bundle::Bundle;
pub use host::{Entry, Host};
pub use host_counters::host_units;
pub use llvm_host::LlvmCounters;
pub use mapping::Mapping;
pub use process_id::{is_fork, note_process, process_id};
pub use sessions::{has_read_emulator, open};
pub use system::shareable_file;
pub use text::text;
