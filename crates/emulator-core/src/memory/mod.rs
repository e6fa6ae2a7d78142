//! The one address space that the host and all devices share.
//!
//! Device addresses lie above all that the host can map, so the host faults if it follows one,
//! unless the devices have a large BAR. They are never used twice, and allocations have gaps between them.

mod block;

use std::collections::BTreeMap;

pub use block::{Block, Pointer, read_modify_write};

use crate::system;

const FIRST_DEVICE_ADDRESS: u64 = 1 << 47;
/// Far from where the C library maps, so that no allocation takes the place of a stale lock.
const FIRST_HOST_ADDRESS: u64 = 1 << 45;
const GAP: u64 = 64 << 10;
/// The device's `malloc` expects its slabs to be aligned to their size.
const LARGE_PAGE: u64 = 2 << 20;

/// Of each device, and the limit of any one allocation: an offset into one fits in 32 bits.
pub const CAPACITY: usize = 4 << 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// Allocated on that device.
    Device(usize),
    /// On that device, and not the program's to free: loaded code and the device's heap.
    Image(usize),
    /// The arguments of the launch that is running.
    Runtime,
    Host,
    Managed,
    /// The program's own memory, which it has registered.
    Registered,
    /// The same through HSA, where ranges may overlap.
    Locked,
    /// The same as shared virtual memory, which the program may since have unmapped.
    Shared,
}

impl Owner {
    /// Whether the program may free it.
    pub fn is_allocated(self) -> bool {
        matches!(self, Self::Device(_) | Self::Managed | Self::Host)
    }

    pub fn device(self) -> Option<usize> {
        match self {
            Self::Device(device) | Self::Image(device) => Some(device),
            _ => None,
        }
    }
}

/// The devices whose memory a kernel may access, one bit each.
#[derive(Clone, Copy)]
pub struct Viewer(pub u64);

impl Viewer {
    fn sees(self, owner: Owner) -> bool {
        owner.device().is_none_or(|device| self.0 >> device & 1 == 1)
    }
}

pub struct Region {
    pub start: u64,
    pub owner: Owner,
    block: Block,
}

impl Region {
    pub fn size(&self) -> usize {
        self.block.size()
    }

    /// Where the host keeps its bytes.
    pub fn host(&self) -> u64 {
        self.block.address()
    }

    fn end(&self) -> u64 {
        self.start + self.size() as u64
    }
}

/// Where the host keeps the bytes of a region, until that is freed.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub start: u64,
    pub size: u64,
    pub host: u64,
}

pub struct Memory {
    /// In the order of their addresses.
    regions: Vec<Region>,
    next_device_address: u64,
    next_host_address: u64,
    pub has_large_bar: bool,
    /// If copies must keep to them: the end of each symbol that was looked up, by its start.
    symbols: Option<BTreeMap<u64, u64>>,
}

impl Memory {
    pub fn new(strict_symbols: bool, has_large_bar: bool) -> Self {
        let symbols = strict_symbols.then(BTreeMap::new);
        Self {
            regions: Vec::new(),
            next_device_address: FIRST_DEVICE_ADDRESS + GAP,
            next_host_address: FIRST_HOST_ADDRESS,
            has_large_bar,
            symbols,
        }
    }

    pub fn note_symbol(&mut self, address: u64, size: usize) {
        if let Some(symbols) = self.symbols.as_mut().filter(|_| size > 0) {
            symbols.insert(address, address + size as u64);
        }
    }

    fn keeps_to_symbols(&self, address: u64, size: usize) -> bool {
        self.symbols.as_ref().is_none_or(|symbols| {
            let last = symbols.range(..=address).next_back();
            last.is_some_and(|(_, &end)| address.saturating_add(size as u64) <= end)
        })
    }

    /// Fills the memory with zeros.
    pub fn allocate(&mut self, size: usize, owner: Owner) -> Option<u64> {
        if size > CAPACITY {
            return None;
        }
        let is_mapped = self.has_large_bar && owner.device().is_some();
        if is_mapped || matches!(owner, Owner::Host | Owner::Managed) {
            let block = Block::map(size, take_addresses(&mut self.next_host_address, size))?;
            return Some(self.insert(Region { start: block.address(), owner, block }));
        }
        let block = Block::new(size, 16)?;
        let start = take_addresses(&mut self.next_device_address, size);
        Some(self.insert(Region { start, owner, block }))
    }

    /// For what the emulator cannot go on without.
    pub fn allocate_own(&mut self, size: usize, owner: Owner) -> u64 {
        self.allocate(size, owner).unwrap_or_else(|| system::refuse("out of memory"))
    }

    /// Fails if any of the bytes is known already.
    pub fn register(&mut self, pointer: Pointer, size: usize, owner: Owner) -> Option<u64> {
        let (start, block) = (pointer.address(), pointer.block(size));
        let region = Region { start, owner, block };
        (!self.overlaps(start, size)).then(|| self.insert(region))
    }

    /// Returns where devices see the bytes: at their own address, unless that is taken.
    pub fn lock(&mut self, pointer: Pointer, size: usize) -> u64 {
        let start = match self.overlaps(pointer.address(), size) {
            false => pointer.address(),
            true => {
                take_addresses(&mut self.next_device_address, size + GAP as usize)
                    + pointer.address() % GAP
            }
        };
        self.insert(Region { start, owner: Owner::Locked, block: pointer.block(size) })
    }

    fn overlaps(&self, start: u64, size: usize) -> bool {
        let last_before_end = self.preceding(start + size as u64 - 1);
        last_before_end.is_some_and(|index| self.regions[index].end() > start)
    }

    fn insert(&mut self, region: Region) -> u64 {
        let start = region.start;
        self.regions.insert(self.preceding(start).map_or(0, |index| index + 1), region);
        start
    }

    /// Frees the region that starts at `address`, if it has such an owner.
    pub fn free(&mut self, address: u64, may_free: impl Fn(Owner) -> bool) -> Option<Region> {
        let index = self.preceding(address)?;
        let region = &self.regions[index];
        (region.start == address && may_free(region.owner)).then(|| self.regions.remove(index))
    }

    pub fn free_device(&mut self, device: usize) {
        self.regions.retain(|region| region.owner.device() != Some(device));
    }

    /// The last region that starts at or before `address`.
    #[inline]
    fn preceding(&self, address: u64) -> Option<usize> {
        self.regions.partition_point(|region| region.start <= address).checked_sub(1)
    }

    pub fn find(&self, address: u64) -> Option<&Region> {
        Some(&self.regions[self.preceding(address)?]).filter(|region| address < region.end())
    }

    /// The start and the bytes of the region that holds `address`. No bytes if a kernel has none there.
    #[inline]
    pub fn around(&mut self, address: u64, viewer: Viewer) -> (u64, &mut [u8]) {
        match self.preceding(address).map(|index| &mut self.regions[index]) {
            Some(region) if address < region.end() && viewer.sees(region.owner) => {
                (region.start, region.block.bytes())
            }
            _ => (address, &mut []),
        }
    }

    /// All that a kernel may access, in the order of their addresses.
    pub fn spans(&self, viewer: Viewer) -> Vec<Span> {
        let seen = self.regions.iter().filter(|region| viewer.sees(region.owner));
        seen.map(|it| Span { start: it.start, size: it.size() as u64, host: it.block.address() })
            .collect()
    }

    /// Bytes of an allocation that the emulator made for itself.
    pub fn own(&mut self, address: u64, size: usize) -> &mut [u8] {
        let (start, bytes) = self.around(address, Viewer(u64::MAX));
        &mut bytes[(address - start) as usize..][..size]
    }

    pub fn word(&mut self, address: u64) -> u64 {
        u64::from_le_bytes(self.own(address, 8).as_chunks().0[0])
    }

    pub fn set_word(&mut self, address: u64, value: u64) {
        self.own(address, 8).copy_from_slice(&value.to_le_bytes());
    }

    fn is_device_address(&self, address: u64) -> bool {
        (FIRST_DEVICE_ADDRESS..self.next_device_address + CAPACITY as u64).contains(&address)
    }

    /// `None` if the bytes are not all inside one allocation, or in the program's own memory.
    fn resolve(&self, pointer: Pointer, size: usize) -> Option<Block> {
        let address = pointer.address();
        match self.find(address) {
            Some(Region { owner: Owner::Image(_), .. })
                if !self.keeps_to_symbols(address, size) =>
            {
                None
            }
            Some(region)
                if matches!(region.owner, Owner::Locked | Owner::Shared)
                    && region.start == region.host() =>
            {
                Some(pointer.block(size))
            }
            Some(region) => region.block.lend((address - region.start) as usize, size),
            None if pointer.is_null() || self.is_device_address(address) => None,
            None => Some(pointer.block(size)),
        }
    }

    pub fn copy(&mut self, to: Pointer, from: Pointer, size: usize) -> Option<()> {
        self.resolve(to, size)?.copy_from(&self.resolve(from, size)?);
        Some(())
    }

    pub fn store(&mut self, to: Pointer, bytes: &[u8]) -> Option<()> {
        self.resolve(to, bytes.len()).map(|mut block| block.bytes().copy_from_slice(bytes))
    }

    /// Only fills memory that a device can reach.
    pub fn fill(&mut self, to: Pointer, size: usize, pattern: &[u8]) -> Option<()> {
        self.find(to.address())?;
        let mut block = self.resolve(to, size)?;
        match pattern {
            [byte] => block.bytes().fill(*byte),
            _ => block
                .bytes()
                .iter_mut()
                .zip(pattern.iter().cycle())
                .for_each(|(to, from)| *to = *from),
        }
        Some(())
    }

    /// Says why a kernel cannot access `address`.
    pub fn describe(&self, address: u64, viewer: Viewer) -> String {
        let nearby = self.preceding(address).map(|index| &self.regions[index]);
        let why = match nearby.filter(|region| address < region.end() + GAP / 2) {
            Some(region) if !viewer.sees(region.owner) => "in the memory of another device".into(),
            Some(region) => {
                format!(
                    "offset {} of an allocation of {} bytes",
                    address - region.start,
                    region.size()
                )
            }
            None if self.is_device_address(address) => "outside any allocation, or freed".into(),
            None => "not in memory that a device can reach".to_string(),
        };
        format!("{address:#x}, {why}")
    }
}

fn take_addresses(next: &mut u64, size: usize) -> u64 {
    let start = next.next_multiple_of(if size as u64 >= LARGE_PAGE { LARGE_PAGE } else { GAP });
    *next = start + size as u64 + GAP;
    start
}
