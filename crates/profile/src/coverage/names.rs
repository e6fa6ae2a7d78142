//! The names of files and functions, which regions refer to by index or by hash.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use flate2::read::ZlibDecoder;

use super::{CoverageError, Reader, Result};
use crate::bytes::NAME_SEPARATOR;
use crate::{is_windows_path, recorded_path};

/// Far above the names of the most heavily templated units.
const MAX_CHUNK_BYTES: u64 = 256 << 20;

/// Decodes what follows the 16-byte header of `__llvm_coverage_mapping`.
///
/// Entry 0 is the compilation directory. Relative names are joined to it.
pub fn decode_filenames(blob: &[u8]) -> Result<Vec<String>> {
    let mut reader = Reader(blob);
    let count = reader.number()?;
    let table = read_chunk(&mut reader)?;
    let mut reader = Reader(&table);
    let mut names: Vec<String> = Vec::new();
    for _ in 0..count {
        let name = String::from_utf8_lossy(reader.counted_bytes()?).into_owned();
        names.push(match names.first() {
            Some(directory) if Path::new(&name).is_relative() && !is_windows_path(&name) => {
                join(directory, &name)
            }
            _ => name,
        });
    }
    Ok(names)
}

/// Calls `visit` with each function name in a binary's `__llvm_prf_names` section.
pub fn decode_function_names(section: &[u8], mut visit: impl FnMut(&[u8])) -> Result<()> {
    let mut reader = Reader(section);
    while let Some(start) = reader.0.iter().position(|&padding| padding != 0) {
        reader.take(start)?;
        read_chunk(&mut reader)?.split(|&byte| byte == NAME_SEPARATOR).for_each(&mut visit);
    }
    Ok(())
}

/// Bytes after their plain size and their compressed size, which is 0 if they are stored as is.
fn read_chunk(reader: &mut Reader) -> Result<Vec<u8>> {
    let plain_size = reader.number()?;
    if plain_size > MAX_CHUNK_BYTES {
        return Err(CoverageError::Damaged("a unit's names exceed the limit of 256 MiB"));
    }
    let compressed = reader.counted_bytes()?;
    if compressed.is_empty() {
        return Ok(reader.take(plain_size as usize)?.to_vec());
    }
    let mut plain = Vec::new();
    ZlibDecoder::new(compressed).take(plain_size).read_to_end(&mut plain)?;
    Ok(plain)
}

fn join(directory: &str, name: &str) -> String {
    let joined = Path::new(directory).join(name);
    remove_dots(&recorded_path(&joined.to_string_lossy())).to_string_lossy().into_owned()
}

/// Resolves `.` and `..` without looking at the disk, as llvm-cov does.
pub fn remove_dots(path: &Path) -> PathBuf {
    let mut joined = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if joined.file_name().is_some() => _ = joined.pop(),
            Component::ParentDir if joined.has_root() => {}
            _ => joined.push(part),
        }
    }
    joined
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
