//! The coverage map that clang leaves in an executable, a library or a GPU image.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use lanecount_profile::coverage::{CoverageError, decode_filenames, decode_function_names};
use lanecount_profile::name_hash;
use object::elf::EM_AMDGPU;
use object::read::ReadCache;
use object::read::elf::FileHeader;
use object::{Object, ObjectSection};

use crate::{Error, Side};

/// As stored, which is one less than their names: versions 6 and 7, from clang 13 on.
const KNOWN_VERSIONS: std::ops::RangeInclusive<u32> = 5..=6;

/// Zero, the size of the file names, zero, the version.
const UNIT_HEADER: usize = 16;
/// The name's hash, the mapping's size in 32 bits, the function's hash, the file names' hash.
const FUNCTION_HEADER: usize = 28;

const CUT_SHORT: CoverageError = CoverageError::Damaged("a section ends inside a record");

pub struct Binary {
    pub path: PathBuf,
    pub build_id: Option<Vec<u8>>,
    pub side: Side,
    /// Each translation unit's file names, by the hash of their encoding.
    pub units: HashMap<u64, Vec<String>>,
    /// One for each name.
    pub functions: Vec<FunctionRecord>,
    /// By their hash.
    pub names: HashMap<u64, String>,
}

pub struct FunctionRecord {
    pub name: u64,
    pub hash: u64,
    pub unit: u64,
    pub mapping: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("not a 64-bit ELF file or a PE file, or a damaged one: {0}")]
    Object(#[from] object::Error),
    #[error(transparent)]
    Coverage(#[from] CoverageError),
    #[error("its coverage map has version {0}; lanecount reads versions 6 and 7")]
    Version(u64),
}

impl Binary {
    /// Reads only the coverage sections, since a binary with GPU code can take gigabytes.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let file = ReadCache::new(fs_err::File::open(path)?);
        Self::parse(path, &file).map_err(|problem| Error::file(path, problem))
    }

    fn parse(path: &Path, file: &ReadCache<fs_err::File>) -> Result<Self, Problem> {
        let object = object::File::parse(file)?;
        let is_gpu = matches!(&object, object::File::Elf64(elf) if elf.elf_header().e_machine(elf.endian()) == EM_AMDGPU);
        let mut binary = Self {
            path: path.to_owned(),
            build_id: object.build_id()?.map(<[u8]>::to_vec),
            side: if is_gpu { Side::Device } else { Side::Host },
            units: HashMap::new(),
            functions: Vec::new(),
            names: HashMap::new(),
        };
        for section in object.sections() {
            match section.name()? {
                "__llvm_covmap" | ".lcovmap" => binary.add_units(section.data()?)?,
                "__llvm_covfun" | ".lcovfun" => binary.add_functions(section.data()?)?,
                "__llvm_prf_names" | ".lprfn" => decode_function_names(section.data()?, |name| {
                    binary.names.insert(name_hash(name), String::from_utf8_lossy(name).into());
                })?,
                _ => {}
            }
        }
        // A unit that does not use a function lists it too, without its regions.
        binary.functions.sort_by_key(|function| (function.name, function.is_placeholder()));
        binary.functions.dedup_by_key(|function| function.name);
        Ok(binary)
    }

    fn add_units(&mut self, mut section: &[u8]) -> Result<(), Problem> {
        while !section.is_empty() {
            let version = u32::from_le_bytes(field(section, 12)?);
            if !KNOWN_VERSIONS.contains(&version) {
                return Err(Problem::Version(u64::from(version) + 1));
            }
            let size = u32::from_le_bytes(field(section, 4)?);
            let names = take_body(&mut section, UNIT_HEADER, size)?;
            self.units.insert(name_hash(names), decode_filenames(names)?);
        }
        Ok(())
    }

    fn add_functions(&mut self, mut section: &[u8]) -> Result<(), CoverageError> {
        while !section.is_empty() {
            // Microsoft's linker may put zeros between the records.
            if let Some(rest) = section.strip_prefix(&[0; 8]) {
                section = rest;
                continue;
            }
            let word = |offset| field(section, offset).map(u64::from_le_bytes);
            let (name, hash, unit) = (word(0)?, word(12)?, word(20)?);
            let size = u32::from_le_bytes(field(section, 8)?);
            let mapping = take_body(&mut section, FUNCTION_HEADER, size)?.to_vec();
            self.functions.push(FunctionRecord { name, hash, unit, mapping });
        }
        Ok(())
    }
}

impl FunctionRecord {
    /// Whether no code was generated: one file, no expressions, and one region whose count is zero.
    pub fn is_placeholder(&self) -> bool {
        let [1, file_and_rest @ ..] = &self.mapping[..] else { return false };
        let mut rest = file_and_rest.iter().skip_while(|byte| **byte >= 0x80).skip(1);
        self.hash == 0 && [0, 1, 0].iter().all(|expected| rest.next() == Some(expected))
    }
}

fn field<const N: usize>(record: &[u8], offset: usize) -> Result<[u8; N], CoverageError> {
    record.get(offset..).and_then(<[u8]>::first_chunk).copied().ok_or(CUT_SHORT)
}

/// Returns what follows a record's header, and moves on to the next record, which is aligned to 8.
fn take_body<'a>(
    section: &mut &'a [u8],
    header: usize,
    size: u32,
) -> Result<&'a [u8], CoverageError> {
    let end = header + size as usize;
    let body = section.get(header..end).ok_or(CUT_SHORT)?;
    *section = section.get(end.next_multiple_of(8)..).unwrap_or_default();
    Ok(body)
}
