//! Memory in three dimensions, which is a stack of slices of rows.

use super::{copy_rows, fill_rows, rows};
use crate::memory::Pointer;
use crate::{Core, Error, Result, Rows, Work};

/// An extent or a position. The first of the three counts bytes.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Triple([usize; 3]);

/// A pitched pointer.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Volume<Start = Pointer> {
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

/// The parameters of a copy.
#[repr(C)]
pub struct Copy3D {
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

    pub fn fill<L>(&self, value: i32, Triple([width, height, depth]): Triple) -> Work<L> {
        let slice = |index| fill_rows(self.slice(Triple::default(), index), value, width, height);
        Work::Slices((0..depth).map(slice).collect())
    }
}

impl Copy3D {
    /// Fails for arrays, which serve textures.
    pub fn slices<L>(&self) -> Result<Work<L>> {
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

impl<L: Clone> Core<L> {
    pub fn allocate_volume(
        &mut self,
        Triple([width, height, depth]): Triple,
    ) -> Result<Volume<u64>> {
        let (start, pitch) = self.allocate_rows(width, height.saturating_mul(depth))?;
        Ok(Volume { start, pitch, width, height })
    }
}
