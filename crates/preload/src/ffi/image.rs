//! The code that a program hands to the driver, which comes without its length.

use super::text;

const FAT_BINARIES: [u32; 2] = [0xba55_ed50, 0x4662_43b1];

#[derive(Clone, Copy)]
pub enum Image<'a> {
    Cubin(&'a [u8]),
    Ptx(&'a str),
}

impl<'a> Image<'a> {
    /// `None` for a fat binary, and for what is no code.
    ///
    /// # Safety
    /// `address` is null, or that of something that the driver can be asked to load.
    pub unsafe fn at(address: usize) -> Option<Self> {
        // SAFETY: neither magic number has a NUL, so text is read no further than its end. A cubin
        // is a 64-bit ELF file, which ends with one of its two tables of headers.
        unsafe {
            let starts_with = |magic: &[u8]| {
                address != 0
                    && (0..).zip(magic).all(|(at, &it)| *((address + at) as *const u8) == it)
            };
            if starts_with(b"\x7fELF\x02") {
                let header = (address as *const libc::Elf64_Ehdr).read_unaligned();
                let end =
                    |start: u64, count: u16, size: u16| start + u64::from(count) * u64::from(size);
                let sections = end(header.e_shoff, header.e_shnum, header.e_shentsize);
                let length = sections.max(end(header.e_phoff, header.e_phnum, header.e_phentsize));
                return Some(Self::Cubin(std::slice::from_raw_parts(
                    address as *const u8,
                    length as usize,
                )));
            }
            if FAT_BINARIES.iter().any(|magic| starts_with(&magic.to_le_bytes())) {
                return None;
            }
            text(address).to_str().ok().filter(|text| text.contains(".version")).map(Self::Ptx)
        }
    }

    pub fn bytes(self) -> &'a [u8] {
        match self {
            Self::Cubin(bytes) => bytes,
            Self::Ptx(text) => text.as_bytes(),
        }
    }

    pub fn has_counters(self) -> bool {
        let symbol = super::modules::UNITS.to_bytes();
        self.bytes().windows(symbol.len()).any(|window| window == symbol)
    }
}
