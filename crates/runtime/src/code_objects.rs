//! What device code says of its profiling symbols. It comes as an ELF file, as clang's bundle of one
//! for each target, or as a compressed bundle.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::io::Read;

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSegment, ObjectSymbol, RelocationTarget};

const ELF: &[u8] = b"\x7fELF";
const BUNDLE: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED: &[u8] = b"CCOB";
/// The most that a compressed bundle may unpack to.
const MOST_BYTES: usize = 4 << 30;

const PREFIXES: [&str; 5] =
    ["__profd_", "__profc_", "__llvm_prf_", "__llvm_profile_", "__lanecount_"];
const TABLE: &[u8] = b"__llvm_profile_sections";
/// Where a table of bounds points to the version word.
const VERSION_IN_TABLE: u64 = 64;

pub fn is_for_profiling(name: &[u8]) -> bool {
    PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}

/// Code whose size only its own headers may tell.
pub trait Code {
    fn bytes(&self, offset: usize, length: usize) -> Option<&[u8]>;

    fn number(&self, offset: usize, length: usize) -> Option<usize> {
        let bytes = self.bytes(offset, length)?.iter().rev();
        Some(bytes.fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    /// Byte by byte, so as not to read past the end of something shorter.
    fn has_magic(&self, magic: &[u8]) -> bool {
        (0..).zip(magic).all(|(at, &byte)| self.bytes(at, 1) == Some(&[byte]))
    }
}

impl Code for Vec<u8> {
    fn bytes(&self, offset: usize, length: usize) -> Option<&[u8]> {
        self.get(offset..)?.get(..length)
    }
}

/// What the code of every target has.
#[derive(Default)]
pub struct Symbols {
    pub names: BTreeSet<CString>,
    /// A constant, whose symbol clang 23.1 may hide.
    pub version_word: Option<u64>,
}

impl Symbols {
    pub fn of(code: &impl Code) -> Option<Self> {
        if code.has_magic(COMPRESSED) {
            return Self::of_files(files(&decompress(code)?)?);
        }
        Self::of_files(files(code)?)
    }

    fn of_files(files: Vec<&[u8]>) -> Option<Self> {
        let each: Vec<Self> = files.into_iter().map(Self::of_file).collect::<Option<_>>()?;
        each.into_iter().reduce(|common, next| Self {
            names: &common.names & &next.names,
            version_word: common.version_word.filter(|&word| Some(word) == next.version_word),
        })
    }

    fn of_file(file: &[u8]) -> Option<Self> {
        let elf = ElfFile64::<LittleEndian>::parse(file).ok()?;
        let defined = elf.dynamic_symbols().filter(ObjectSymbol::is_definition);
        let names = defined.filter_map(|symbol| symbol.name_bytes().ok());
        let names = names.filter(|name| is_for_profiling(name));
        let names = names.map(|name| CString::new(name).ok()).collect::<Option<_>>()?;
        Some(Self { names, version_word: version_word(&elf) })
    }
}

/// Follows the table's pointer as the loader would, since the word may have no symbol at all.
fn version_word(elf: &ElfFile64<LittleEndian>) -> Option<u64> {
    let is_table = |name: &[u8]| name.starts_with(TABLE);
    let table = elf.dynamic_symbols().find(|it| it.name_bytes().is_ok_and(is_table))?;
    let (_, pointer) = elf.dynamic_relocations()?.find(|(address, relocation)| {
        *address == table.address() + VERSION_IN_TABLE
            && relocation.target() == RelocationTarget::Absolute
    })?;
    let word = elf.segments().find_map(|it| it.data_range(pointer.addend() as u64, 8).ok()?)?;
    Some(u64::from_le_bytes(word.try_into().ok()?))
}

fn files(code: &impl Code) -> Option<Vec<&[u8]>> {
    if code.has_magic(ELF) {
        let end_of_section_table =
            code.number(40, 8)? + code.number(58, 2)? * code.number(60, 2)?;
        return Some(vec![code.bytes(0, end_of_section_table)?]);
    }
    code.has_magic(BUNDLE).then_some(())?;
    let (mut files, mut entry) = (Vec::new(), BUNDLE.len() + 8);
    // An entry is an offset, a size, and a name after its length.
    for _ in 0..code.number(BUNDLE.len(), 8)? {
        let contents = code.bytes(code.number(entry, 8)?, code.number(entry + 8, 8)?)?;
        files.extend(contents.starts_with(ELF).then_some(contents));
        entry += 24 + code.number(entry + 16, 8)?;
    }
    Some(files)
}

fn decompress(code: &impl Code) -> Option<Vec<u8>> {
    // After the version and the method come the total size, the unpacked size and a hash.
    let width = match code.number(4, 2)? {
        2 => 4,
        3 => 8,
        _ => return None,
    };
    let header = 16 + 2 * width;
    let packed = code.bytes(header, code.number(8, width)?.checked_sub(header)?)?;
    let size = code.number(8 + width, width).filter(|&size| size <= MOST_BYTES)?;
    let mut bundle = Vec::new();
    bundle.try_reserve_exact(size).ok()?;
    bundle.resize(size, 0);
    match code.number(6, 2)? {
        0 => flate2::bufread::ZlibDecoder::new(packed).read_exact(&mut bundle).ok()?,
        1 => ruzstd::decoding::StreamingDecoder::new(packed).ok()?.read_exact(&mut bundle).ok()?,
        _ => return None,
    }
    Some(bundle)
}
