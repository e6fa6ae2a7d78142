//! Code objects: the ELF files that hold the kernels and the variables for one architecture.

mod bundle;
mod disassembler;
mod kernel;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use object::read::elf::{ElfFile64, ElfSegment64, FileHeader, ProgramHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSegment, ObjectSymbol, ObjectSymbolTable};
use object::{RelocationFlags, RelocationTarget, SectionKind, elf};

pub use bundle::Source;
pub use kernel::Kernel;

use crate::arch::Arch;
use crate::isa::Program;
use crate::memory::CAPACITY;
use crate::system;

type Elf<'a> = ElfFile64<'a, LittleEndian>;

const METADATA_NOTE: u32 = 32;
const ABSOLUTE_64: u32 = 3;
const RELATIVE_64: u32 = 13;

#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    #[error("it is neither an ELF file nor an offload bundle")]
    UnknownFormat,
    #[error("it is cut short")]
    Truncated,
    #[error("it cannot be decompressed: {0}")]
    Compression(#[from] std::io::Error),
    #[error("{0}")]
    Elf(#[from] object::Error),
    #[error("it is not linked, or its segments are damaged")]
    Segments,
    #[error("its kernels' metadata is damaged")]
    Metadata,
    #[error("it has a relocation of an unknown kind, or for an undefined symbol")]
    Relocation,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub address: u64,
    pub size: usize,
    /// Not a function, or a mere label.
    pub is_data: bool,
    pub is_constant: bool,
}

pub struct Image {
    pub arch: Arch,
    /// Where each segment lies in the file, and where in the image.
    pub segments: Vec<(usize, Range<u64>)>,
    pub kernels: HashMap<String, Kernel>,
    pub variables: HashMap<String, Variable>,
    file: Vec<u8>,
    /// As it lies in memory, before relocation.
    contents: Vec<u8>,
    /// Where a pointer goes, and where in the image it points.
    pointers: Vec<(usize, u64)>,
    program: OnceLock<Program>,
}

impl Image {
    /// Those of the code objects that can be emulated.
    pub fn all_in(source: Source) -> Result<Vec<Self>, ImageError> {
        let files = source.code_objects()?.into_iter();
        files.filter_map(|file| Self::parse(file).transpose()).collect()
    }

    /// `None` if it cannot be emulated.
    pub fn parse(file: Vec<u8>) -> Result<Option<Self>, ImageError> {
        let elf = Elf::parse(&file)?;
        let header = elf.elf_header();
        let arch = Arch::from_elf_flags(header.e_flags(LittleEndian));
        let Some(arch) = arch.filter(|_| header.e_machine(LittleEndian) == elf::EM_AMDGPU) else {
            return Ok(None);
        };
        let contents = lay_out(&elf).ok_or(ImageError::Segments)?;
        let mut variables = HashMap::new();
        for symbol in elf.dynamic_symbols().filter(|symbol| symbol.is_definition()) {
            let section = symbol.section_index().and_then(|it| elf.section_by_index(it).ok());
            let variable = Variable {
                address: symbol.address(),
                size: symbol.size() as usize,
                is_data: symbol.elf_symbol().st_type() == elf::STT_OBJECT,
                is_constant: section.is_some_and(|it| it.kind() == SectionKind::ReadOnlyData),
            };
            variables.insert(symbol.name()?.to_string(), variable);
        }
        let kernels = read_kernels(&elf, &variables, &contents).ok_or(ImageError::Metadata)?;
        let pointers = read_pointers(&elf, contents.len()).ok_or(ImageError::Relocation)?;
        let place = |it: ElfSegment64<_>| {
            (it.file_range().0 as usize, it.address()..it.address() + it.size())
        };
        let (segments, program) = (elf.segments().map(place).collect(), OnceLock::new());
        Ok(Some(Self { arch, segments, kernels, variables, file, contents, pointers, program }))
    }

    pub fn kernel_at(&self, descriptor: u64) -> Option<&Kernel> {
        self.kernels.values().find(|kernel| kernel.address == descriptor)
    }

    pub fn file(&self) -> &[u8] {
        &self.file
    }

    pub fn size(&self) -> usize {
        self.contents.len()
    }

    /// Fills `memory`, which a device sees at `base`.
    pub fn load(&self, base: u64, memory: &mut [u8]) {
        memory.copy_from_slice(&self.contents);
        for &(at, target) in &self.pointers {
            memory[at..at + 8].copy_from_slice(&base.wrapping_add(target).to_le_bytes());
        }
    }

    /// Decodes the image when the first of its kernels runs.
    pub fn program(&self) -> &Program {
        self.program.get_or_init(|| match disassembler::disassemble(&self.file) {
            Ok(disassembly) => Program::decode(&disassembly, self.arch),
            Err(error) => system::refuse(error),
        })
    }
}

fn lay_out(elf: &Elf) -> Option<Vec<u8>> {
    let mut contents = Vec::new();
    for segment in elf.elf_program_headers() {
        if segment.p_type(LittleEndian) == elf::PT_LOAD {
            let start = segment.p_vaddr(LittleEndian) as usize;
            let end = start.checked_add(segment.p_memsz(LittleEndian) as usize)?;
            contents.resize(contents.len().max(Some(end).filter(|&end| end < CAPACITY)?), 0);
            let bytes = segment.data(LittleEndian, elf.data()).ok()?;
            contents[start..].get_mut(..bytes.len())?.copy_from_slice(bytes);
        }
    }
    (!contents.is_empty()).then_some(contents)
}

fn read_kernels(
    elf: &Elf,
    variables: &HashMap<String, Variable>,
    contents: &[u8],
) -> Option<HashMap<String, Kernel>> {
    let find_descriptor = |name: &str| {
        let address = variables.get(name)?.address;
        Some((address, contents.get(address as usize..)?.first_chunk()?))
    };
    let mut kernels = HashMap::new();
    for segment in elf.elf_program_headers() {
        for note in segment.notes(LittleEndian, elf.data()).ok()?.into_iter().flatten() {
            let note = note.ok()?;
            if note.name() == b"AMDGPU" && note.n_type(LittleEndian) == METADATA_NOTE {
                let metadata = rmpv::decode::read_value(&mut note.desc()).ok()?;
                for entry in metadata["amdhsa.kernels"].as_array()? {
                    let kernel = Kernel::parse(entry, find_descriptor)?;
                    kernels.insert(kernel.name.clone(), kernel);
                }
            }
        }
    }
    Some(kernels)
}

fn read_pointers(elf: &Elf, size: usize) -> Option<Vec<(usize, u64)>> {
    let mut pointers = Vec::new();
    for (at, relocation) in elf.dynamic_relocations().into_iter().flatten() {
        let target = match (relocation.flags(), relocation.target()) {
            (RelocationFlags::Elf { r_type: RELATIVE_64 }, _) => 0,
            (RelocationFlags::Elf { r_type: ABSOLUTE_64 }, RelocationTarget::Symbol(index)) => {
                let symbol = elf.dynamic_symbol_table()?.symbol_by_index(index).ok()?;
                match symbol.is_undefined() {
                    true if symbol.is_weak() => continue,
                    true => return None,
                    false => symbol.address(),
                }
            }
            _ => return None,
        };
        let at = Some(at as usize).filter(|at| at.saturating_add(8) <= size)?;
        pointers.push((at, target.wrapping_add_signed(relocation.addend())));
    }
    Some(pointers)
}
