//! Copies and fills. The addresses decide the direction of a copy.

use crate::memory::Pointer;
use crate::{Error, Result, Rows, Work};

/// The last kind of copy, which leaves the direction open.
pub const ANY_KIND: u32 = 4;

pub fn rows(first: Pointer, pitch: usize) -> Rows {
    Rows { first, pitch }
}

pub fn copy<L>(to: Pointer, from: Pointer, size: usize, kind: u32) -> Result<Work<L>> {
    copy_rows(rows(to, size), rows(from, size), size, 1, kind)
}

pub fn copy_rows<L>(
    to: Rows,
    from: Rows,
    width: usize,
    height: usize,
    kind: u32,
) -> Result<Work<L>> {
    if kind > ANY_KIND {
        return Err(Error::InvalidMemcpyDirection);
    }
    if width > to.pitch.min(from.pitch) {
        return Err(Error::InvalidPitchValue);
    }
    Ok(Work::Copy { to, from, width, height })
}

pub fn fill<L>(to: Pointer, pattern: &[u8], count: usize) -> Work<L> {
    let width = count.saturating_mul(pattern.len());
    Work::Fill { to: rows(to, width), pattern: pattern.into(), width, height: 1 }
}

pub fn fill_rows<L>(to: Rows, value: i32, width: usize, height: usize) -> Work<L> {
    Work::Fill { to, pattern: vec![value as u8], width, height }
}
