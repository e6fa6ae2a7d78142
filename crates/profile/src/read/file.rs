//! The bytes of a file, mapped where that is quicker than copying them.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;

/// Below this, mapping costs more than it saves. A pipe, which cannot be mapped, has size 0.
const SMALLEST_MAPPED: u64 = 256 << 10;

pub(crate) enum FileBytes {
    Copied(Vec<u8>),
    Mapped(Mmap),
}

impl FileBytes {
    #[allow(unsafe_code)]
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        if file.metadata()?.len() < SMALLEST_MAPPED {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            return Ok(Self::Copied(bytes));
        }
        // SAFETY: the file must not change while it is mapped. Our own writers replace files by
        // rename. For those of a host program that still runs, this asks what llvm-profdata asks.
        unsafe { Mmap::map(&file) }.map(Self::Mapped)
    }
}

impl Deref for FileBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Copied(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}
