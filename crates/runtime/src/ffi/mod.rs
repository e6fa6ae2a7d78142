//! Everything that touches C: the vendors' libraries, the linker's hooks and the process.

mod bundle;
mod cuda;
mod exports;
mod hip;
mod hooks;
mod host;
mod mapping;
mod peers;
mod process;
mod registration;
mod rescue;
mod weak;

pub use bundle::Bundle;
pub use hip::HipSession;
pub use host::Host;
pub use mapping::Mapping;

use crate::gpu::{Place, Result, Session, Vendor};

fn open(place: Place) -> Result<Box<dyn Session>> {
    Ok(match place.vendor {
        Vendor::Cuda => Box::new(cuda::CudaSession::open(place)?),
        Vendor::Hip => Box::new(hip::HipSession::open(place)?),
    })
}
