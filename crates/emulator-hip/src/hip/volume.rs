//! Memory in three dimensions, which is a stack of slices of rows.

use lanecount_emulator_core::ffi::{Copy3D, Triple, Volume};

use super::{Out, Status, call, submit};
use crate::runtime::{Error, Handle};

#[unsafe(no_mangle)]
extern "C" fn hipMalloc3D(volume: Out<Volume<u64>>, extent: Triple) -> Status {
    call("hipMalloc3D", |runtime| volume.set(runtime.allocate_volume(extent)?))
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hipMemcpy3D(copy: Option<&Copy3D>) -> Status {
    submit("hipMemcpy3D", |runtime| {
        runtime.submit_blocking(copy.ok_or(Error::InvalidValue)?.slices()?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpy3DAsync(copy: Option<&Copy3D>, stream: Handle) -> Status {
    submit("hipMemcpy3DAsync", |runtime| {
        runtime.submit(stream, copy.ok_or(Error::InvalidValue)?.slices()?)
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hipMemset3D(to: Volume, value: i32, extent: Triple) -> Status {
    submit("hipMemset3D", |runtime| runtime.submit_blocking(to.fill(value, extent)))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemset3DAsync(to: Volume, value: i32, extent: Triple, stream: Handle) -> Status {
    submit("hipMemset3DAsync", |runtime| runtime.submit(stream, to.fill(value, extent)))
}
