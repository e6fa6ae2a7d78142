//! From the addresses of a warp's lanes to the host's bytes, with every check on the way.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst};

use lanecount_emulator_core::memory::Span;

use super::lanes::lane_bits;
use super::{Fault, LANES, Lanes, Outcome, Row, Source, each_lane, heap};
use crate::kernel::FIRST_SHARED;
use crate::read::Space;

/// A generic address has its state space above this many bits. Global memory has 0 there.
pub const WINDOW_BITS: u32 = 56;
pub const SHARED_WINDOW: u64 = 1 << WINDOW_BITS;
pub const LOCAL_WINDOW: u64 = 2 << WINDOW_BITS;
pub const PARAMETER_WINDOW: u64 = 3 << WINDOW_BITS;

#[derive(Clone, Copy)]
pub struct Address {
    pub space: Space,
    pub base: Source,
    pub offset: u64,
    /// `base` counts from the start of the function's part of the stack.
    pub is_in_frame: bool,
}

/// For each lane of `mask`, `size` bytes that it may access during this instruction.
pub struct Places {
    hosts: Row,
    mask: u32,
    size: usize,
    pub is_local: bool,
}

impl Lanes<'_> {
    /// As generic addresses.
    #[inline(always)]
    pub fn addresses(&self, Address { space, base, offset, is_in_frame }: Address) -> Row {
        let offset = offset.wrapping_add(if is_in_frame { self.frame_start } else { 0 });
        let base = self.read(base);
        let (kept, window) = match space {
            Space::Shared => (u32::MAX.into(), SHARED_WINDOW),
            Space::Local => (u32::MAX.into(), LOCAL_WINDOW),
            // A device function's parameters are on the stack.
            Space::Parameter if base[self.first()] < PARAMETER_WINDOW => (u64::MAX, LOCAL_WINDOW),
            _ => (u64::MAX, 0),
        };
        let mut addresses = [0; LANES];
        for lane in 0..LANES {
            addresses[lane] = base[lane].wrapping_add(offset) & kept | window;
        }
        addresses
    }

    /// The span that may hold `address`, and the distance between the lanes' copies of it.
    #[inline(always)]
    fn span(&mut self, address: u64) -> (Span, u64) {
        let span = |start, size: usize, host: *const u8| Span {
            start,
            size: size as u64,
            host: host as u64,
        };
        let Lanes { block, warp, dispatch, .. } = self;
        match address >> WINDOW_BITS << WINDOW_BITS {
            SHARED_WINDOW => {
                let host = block.shared.as_mut_ptr().cast();
                (span(SHARED_WINDOW + FIRST_SHARED, block.shared_size, host), 0)
            }
            LOCAL_WINDOW => {
                let size = (*self.frame_end as usize).min(warp.stack_stride);
                (span(LOCAL_WINDOW, size, warp.stack.as_mut_ptr().cast()), warp.stack_stride as u64)
            }
            PARAMETER_WINDOW => (
                span(
                    PARAMETER_WINDOW,
                    dispatch.arguments.len(),
                    block.arguments.as_mut_ptr().cast(),
                ),
                0,
            ),
            _ if address >= heap::FIRST_ADDRESS => {
                (dispatch.heap.span(address).unwrap_or_default(), 0)
            }
            _ => {
                let after = dispatch.spans.partition_point(|span| span.start <= address);
                (after.checked_sub(1).map(|index| dispatch.spans[index]).unwrap_or_default(), 0)
            }
        }
    }

    /// `alignment` is a power of two.
    #[inline(always)]
    pub fn locate(&mut self, addresses: &Row, size: u64, alignment: u64) -> Outcome<Places> {
        let (mask, first) = (self.mask, addresses[self.first()]);
        let (Span { start, size: room, host }, stride) = self.span(first);
        let (mut hosts, mut outside, mut low_bits) = ([0; LANES], 0, 0);
        for lane in 0..LANES {
            let offset = addresses[lane].wrapping_sub(start);
            // One of the two is negative if the bytes are not all inside.
            outside |=
                (offset | room.wrapping_sub(size).wrapping_sub(offset)) & lane_bits(mask, lane);
            low_bits |= addresses[lane] & lane_bits(mask, lane);
            hosts[lane] =
                host.wrapping_add(offset).wrapping_add(lane as u64 * u64::from(stride as u32));
        }
        let is_local = stride != 0;
        if (outside as i64) < 0 || low_bits & (alignment - 1) != 0 {
            return self.locate_each(addresses, size, alignment);
        }
        Ok(Places { hosts, mask, size: size as usize, is_local })
    }

    #[cold]
    fn locate_each(&mut self, addresses: &Row, size: u64, alignment: u64) -> Outcome<Places> {
        let mut hosts = [0; LANES];
        for lane in each_lane(self.mask) {
            let address = addresses[lane];
            let (span, stride) = self.span(address);
            let offset = address.wrapping_sub(span.start);
            if offset.checked_add(size).is_none_or(|end| end > span.size) {
                return Err(outside(lane, size, address, span).into());
            }
            if address & (alignment - 1) != 0 {
                let address = address & !(!0 << WINDOW_BITS);
                let message = format!(
                    "misaligned address: lane {lane} accesses {size} bytes at {address:#x}"
                );
                return Err(Fault::Other(message).into());
            }
            hosts[lane] = span.host + offset + lane as u64 * stride;
        }
        Ok(Places { hosts, mask: self.mask, size: size as usize, is_local: false })
    }

    /// The same for one lane alone.
    pub fn locate_one(&mut self, lane: usize, address: u64, size: u64) -> Outcome<Places> {
        let mask = std::mem::replace(&mut self.mask, 1 << lane);
        let places = self.locate_each(&[address; LANES], size, 1);
        self.mask = mask;
        places
    }
}

fn outside(lane: usize, size: u64, address: u64, span: Span) -> Fault {
    let memory = match address >> WINDOW_BITS << WINDOW_BITS {
        SHARED_WINDOW => "shared memory",
        LOCAL_WINDOW => "its stack",
        PARAMETER_WINDOW => "the kernel's parameters",
        0 if address >= heap::FIRST_ADDRESS => {
            let why = "outside any block of the device's heap, or freed";
            return Fault::Other(format!(
                "memory fault: lane {lane} accesses {size} bytes at {address:#x}, {why}"
            ));
        }
        _ => return Fault::Access { lane, size, address },
    };
    let offset = address.wrapping_sub(span.start) as i64;
    Fault::Other(format!(
        "memory fault: lane {lane} accesses {size} bytes at offset {offset} of {memory}, which has {}",
        span.size
    ))
}

/// An integer, for which any bits will do.
pub trait Word: Copy + Into<u64> {
    fn truncate(bits: u64) -> Self;
}

macro_rules! words {
    ($($type:ty)*) => {$(
        impl Word for $type {
            #[inline(always)]
            fn truncate(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}

words!(u8 u16 u32 u64);

impl Places {
    #[inline(always)]
    fn each<T>(&self, offset: usize, mut visit: impl FnMut(usize, *mut T)) {
        assert!(offset + size_of::<T>() <= self.size);
        let mut visit = |lane: usize| visit(lane, (self.hosts[lane] as usize + offset) as *mut T);
        if self.mask == u32::MAX {
            (0..LANES).for_each(visit)
        } else {
            each_lane(self.mask).for_each(&mut visit)
        }
    }

    #[inline(always)]
    pub fn read<T: Word>(&self, offset: usize) -> Row {
        let mut row = [0; LANES];
        self.each(offset, |lane, place: *mut T| {
            // SAFETY: the bytes are inside live memory. A race is the program's own.
            row[lane] = unsafe { place.read_unaligned() }.into()
        });
        row
    }

    #[inline(always)]
    pub fn write<T: Word>(&self, offset: usize, row: &Row) {
        // SAFETY: as for a read.
        self.each(offset, |lane, place: *mut T| unsafe {
            place.write_unaligned(T::truncate(row[lane]))
        });
    }

    /// Replaces `size` bytes at `offset` in one step, and returns what they were.
    pub fn update(&self, lane: usize, offset: usize, size: usize, new: impl Fn(u64) -> u64) -> u64 {
        let place = self.hosts[lane] as usize + offset;
        assert!(
            self.mask >> lane & 1 == 1 && offset + size <= self.size && place.is_multiple_of(size)
        );
        macro_rules! with {
            ($atomic:ty) => {{
                // SAFETY: the bytes are inside live memory, and aligned.
                let atomic = unsafe { <$atomic>::from_ptr(place as *mut _) };
                atomic.update(SeqCst, SeqCst, |old| Word::truncate(new(old.into()))).into()
            }};
        }
        match size {
            2 => with!(AtomicU16),
            4 => with!(AtomicU32),
            _ => with!(AtomicU64),
        }
    }

    /// Fills one lane's bytes with as many as `from` has for it, then with zeros.
    pub fn copy(&self, lane: usize, from: Option<&Self>) {
        let given = from.filter(|from| from.mask >> lane & 1 == 1);
        let (source, size) =
            given.map_or((self.hosts[lane], 0), |it| (it.hosts[lane], it.size.min(self.size)));
        assert!(self.mask >> lane & 1 == 1);
        // SAFETY: both are inside live memory.
        unsafe {
            let place = self.hosts[lane] as *mut u8;
            place.copy_from(source as *const u8, size);
            place.add(size).write_bytes(0, self.size - size);
        }
    }
}
