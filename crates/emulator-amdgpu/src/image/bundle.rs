//! Finds the code objects in what a program hands to HIP: an ELF file or clang's offload bundle.

use std::io::Read;

use super::ImageError;
use crate::memory::Pointer;

const ELF: &[u8] = b"\x7fELF";
const BUNDLE: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED: &[u8] = b"CCOB";

/// The most that a compressed bundle may unpack to.
const MAX_SIZE: u64 = 4 << 30;

/// HIP is not told the size of an image in memory: only the image's own headers give it.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Memory(Pointer),
    Bytes(&'a [u8]),
}

impl Source<'_> {
    fn read(self, offset: u64, size: u64) -> Result<Vec<u8>, ImageError> {
        let (offset, size) = (offset as usize, size as usize);
        match self {
            Self::Memory(pointer) => Ok(pointer.plus(offset).bytes(size).to_vec()),
            Self::Bytes(bytes) => {
                let part = bytes.get(offset..).and_then(|rest| rest.get(..size));
                part.map(<[u8]>::to_vec).ok_or(ImageError::Truncated)
            }
        }
    }

    fn number(self, offset: u64, size: u64) -> Result<u64, ImageError> {
        Ok(self
            .read(offset, size)?
            .iter()
            .rev()
            .fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    fn starts_with(self, magic: &[u8]) -> bool {
        // Byte by byte, so as not to read past the end of something shorter.
        (0..).zip(magic).all(|(at, &byte)| self.number(at, 1).ok() == Some(byte.into()))
    }

    pub fn code_objects(self) -> Result<Vec<Vec<u8>>, ImageError> {
        if self.starts_with(ELF) {
            // The linker puts the table of sections last.
            let table_size = self.number(58, 2)? * self.number(60, 2)?;
            Ok(vec![self.read(0, self.number(40, 8)?.saturating_add(table_size))?])
        } else if self.starts_with(COMPRESSED) {
            Source::Bytes(&self.decompress()?).unbundle()
        } else {
            self.unbundle()
        }
    }

    fn unbundle(self) -> Result<Vec<Vec<u8>>, ImageError> {
        if !self.starts_with(BUNDLE) {
            return Err(ImageError::UnknownFormat);
        }
        let mut objects = Vec::new();
        let mut entry = BUNDLE.len() as u64 + 8;
        for _ in 0..self.number(BUNDLE.len() as u64, 8)? {
            let contents = self.read(self.number(entry, 8)?, self.number(entry + 8, 8)?)?;
            // The entry for the host is empty.
            objects.extend(Some(contents).filter(|contents| contents.starts_with(ELF)));
            let name_size = self.number(entry + 16, 8)?;
            entry = name_size.checked_add(entry + 24).ok_or(ImageError::Truncated)?;
        }
        Ok(objects)
    }

    fn decompress(self) -> Result<Vec<u8>, ImageError> {
        // After the version and the method come the total size, the unpacked size and a hash.
        let width = match self.number(4, 2)? {
            2 => 4,
            3 => 8,
            _ => return Err(ImageError::UnknownFormat),
        };
        let header = 16 + 2 * width;
        let packed = self.read(header, self.number(8, width)?.saturating_sub(header))?;
        let reader: Box<dyn Read> = match self.number(6, 2)? {
            0 => Box::new(flate2::read::ZlibDecoder::new(&packed[..])),
            1 => Box::new(
                ruzstd::decoding::StreamingDecoder::new(&packed[..])
                    .map_err(std::io::Error::other)?,
            ),
            _ => return Err(ImageError::UnknownFormat),
        };
        let mut bundle = Vec::new();
        reader.take(self.number(8 + width, width)?.min(MAX_SIZE)).read_to_end(&mut bundle)?;
        Ok(bundle)
    }
}
