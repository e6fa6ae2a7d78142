//! The table of a translation unit's file names.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use flate2::read::ZlibDecoder;

use super::{CoverageError, Reader, Result};

/// Room for a few hundred thousand paths.
const MAX_TABLE_BYTES: u64 = 64 << 20;

/// Decodes what follows the 16-byte header of `__llvm_coverage_mapping`.
///
/// Entry 0 is the compilation directory. Relative names are joined to it.
pub fn decode_filenames(blob: &[u8]) -> Result<Vec<String>> {
    let mut reader = Reader(blob);
    let count = reader.number()?;
    let plain_size = reader.number()?;
    if plain_size > MAX_TABLE_BYTES {
        return Err(CoverageError::Damaged("its file names take more than 64 MiB"));
    }
    let compressed = reader.counted_bytes()?;
    let mut plain = Vec::new();
    if !compressed.is_empty() {
        ZlibDecoder::new(compressed).take(plain_size).read_to_end(&mut plain)?;
        reader = Reader(&plain);
    }

    let mut names: Vec<String> = Vec::new();
    for _ in 0..count {
        let name = String::from_utf8_lossy(reader.counted_bytes()?).into_owned();
        names.push(match names.first() {
            Some(directory) if Path::new(&name).is_relative() => join(directory, &name),
            _ => name,
        });
    }
    Ok(names)
}

/// Resolves `.` and `..` without looking at the disk, as llvm-cov does.
fn join(directory: &str, name: &str) -> String {
    let mut joined = PathBuf::new();
    for part in Path::new(directory).join(name).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if joined.file_name().is_some() => _ = joined.pop(),
            Component::ParentDir if joined.has_root() => {}
            _ => joined.push(part),
        }
    }
    joined.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::ZlibEncoder;

    use super::*;

    const TABLE: &[u8] = b"\x04/a/b\x09../c/./.k\x04/x.h";

    #[test]
    fn relative_names_are_joined_to_the_compilation_directory() {
        let blob = [&[3, TABLE.len() as u8, 0], TABLE].concat();
        assert_eq!(decode_filenames(&blob).unwrap(), ["/a/b", "/a/c/.k", "/x.h"]);
    }

    #[test]
    fn a_compressed_table_gives_the_same_names() {
        let mut packed = Vec::new();
        ZlibEncoder::new(TABLE, Compression::default()).read_to_end(&mut packed).unwrap();
        let blob = [&[3, TABLE.len() as u8, packed.len() as u8], &packed[..]].concat();
        assert_eq!(decode_filenames(&blob).unwrap(), ["/a/b", "/a/c/.k", "/x.h"]);
    }

    #[test]
    fn a_relative_directory_keeps_its_leading_dots() {
        assert_eq!(join(".", "../../src/k.cu"), "../../src/k.cu");
    }
}
