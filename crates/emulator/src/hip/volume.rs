//! Memory in three dimensions, which is a stack of slices of rows.

use super::copy::{blocking, copy_rows, fill_rows, rows};
use super::memory::allocate_rows;
use super::{Out, Status, call, submit};
use crate::memory::Pointer;
use crate::runtime::{Error, Handle, Result, Rows, Work};

/// `hipExtent` and `hipPos`. The first of the three counts bytes.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Triple([usize; 3]);

/// `hipPitchedPtr`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Volume<Start = Pointer> {
    start: Start,
    pitch: usize,
    width: usize,
    height: usize,
}

#[repr(C)]
struct End {
    array: Pointer,
    corner: Triple,
    volume: Volume,
}

/// `hipMemcpy3DParms`.
#[repr(C)]
pub(super) struct Copy3D {
    from: End,
    to: End,
    extent: Triple,
    kind: u32,
}

impl Volume {
    fn slice(&self, Triple([x, y, z]): Triple, index: usize) -> Rows {
        let row = z.wrapping_add(index).wrapping_mul(self.height).wrapping_add(y);
        rows(self.start.plus(row.wrapping_mul(self.pitch)).plus(x), self.pitch)
    }

    fn fill(&self, value: i32, Triple([width, height, depth]): Triple) -> Work {
        let slice = |index| fill_rows(self.slice(Triple::default(), index), value, width, height);
        Work::Slices((0..depth).map(slice).collect())
    }
}

impl Copy3D {
    /// Fails for arrays, which serve textures.
    pub(super) fn slices(&self) -> Result<Work> {
        if !self.from.array.is_null() || !self.to.array.is_null() {
            return Err(Error::InvalidValue);
        }
        let Triple([width, height, depth]) = self.extent;
        let slice = |index| {
            let [to, from] = [&self.to, &self.from].map(|end| end.volume.slice(end.corner, index));
            copy_rows(to, from, width, height, self.kind)
        };
        (0..depth).map(slice).collect::<Result<_>>().map(Work::Slices)
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipMalloc3D(volume: Out<Volume<u64>>, extent: Triple) -> Status {
    call("hipMalloc3D", |runtime| {
        let Triple([width, height, depth]) = extent;
        let (start, pitch) = allocate_rows(runtime, width, height.saturating_mul(depth))?;
        volume.set(Volume { start, pitch, width, height })
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hipMemcpy3D(copy: Option<&Copy3D>) -> Status {
    submit("hipMemcpy3D", |runtime| blocking(runtime, copy.ok_or(Error::InvalidValue)?.slices()?))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpy3DAsync(copy: Option<&Copy3D>, stream: Handle) -> Status {
    submit("hipMemcpy3DAsync", |runtime| {
        runtime.submit(stream, copy.ok_or(Error::InvalidValue)?.slices()?)
    })
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn hipMemset3D(to: Volume, value: i32, extent: Triple) -> Status {
    submit("hipMemset3D", |runtime| blocking(runtime, to.fill(value, extent)))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemset3DAsync(to: Volume, value: i32, extent: Triple, stream: Handle) -> Status {
    submit("hipMemset3DAsync", |runtime| runtime.submit(stream, to.fill(value, extent)))
}
