//! Which GPU a device is. A runtime asks that before it loads any code, so the program's own files
//! are searched for what they were built for.

use std::fs::File;
use std::path::Path;

use lanecount_emulator_amdgpu::arch::Arch;
use lanecount_emulator_amdgpu::image::Source;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ReadCache};

use crate::system;

/// Where HIP's compiler puts device code, and where OpenMP's does.
const SECTIONS: [&str; 2] = [".hip_fatbin", ".llvm.offloading"];

// In a code object's flags. Each is a field of two bits: unsupported, any, off or on.
const XNACK_SHIFT: u32 = 8;
const SRAMECC_SHIFT: u32 = 10;
const OFF: u32 = 2;
const ON: u32 = 3;

#[derive(Clone, Copy)]
pub struct Target {
    pub arch: Arch,
    flags: u32,
}

impl Target {
    pub fn of(arch: Arch) -> Self {
        Self { arch, flags: 0 }
    }

    /// The first in the program or its libraries that can be emulated, and that its HIP knows.
    pub fn of_program() -> Option<Self> {
        let files = system::loaded_files();
        let has_hip_6 = files.iter().any(|path| path.ends_with("libamdhip64.so.6"));
        let (mut has_code, mut unknown) = (false, None);
        for flags in files.iter().filter_map(|path| flags_in(path)).flatten() {
            match Arch::from_elf_flags(flags) {
                Some(arch) if has_hip_6 && arch.name() == "gfx950" => {
                    unknown = Some(Self { arch, flags });
                }
                Some(arch) => return Some(Self { arch, flags }),
                None => has_code = true,
            }
        }
        if unknown.is_some() {
            system::warn("HIP 6 does not know gfx950: add --offload-arch=gfx942 to the build");
        } else if has_code {
            system::warn(format_args!(
                "the program has no code that can be emulated: build it with --offload-arch set to \
                 one of {}",
                Arch::all_names()
            ));
        }
        unknown
    }

    pub fn isa_name(self) -> String {
        let name = format!("amdgcn-amd-amdhsa--{}", self.arch.name());
        if self.arch.is_rdna() {
            return name;
        }
        let sramecc = if self.flags >> SRAMECC_SHIFT & 3 == OFF { '-' } else { '+' };
        let xnack = if self.flags >> XNACK_SHIFT & 3 == ON { '+' } else { '-' };
        format!("{name}:sramecc{sramecc}:xnack{xnack}")
    }
}

/// The flags of the AMDGPU code objects in a host's file.
fn flags_in(path: &Path) -> Option<Vec<u32>> {
    let file = ReadCache::new(File::open(path).ok()?);
    let file = ElfFile64::<LittleEndian, _>::parse(&file).ok()?;
    let bytes = SECTIONS.iter().find_map(|name| file.section_by_name(name))?.data().ok()?;
    let flags = |code: &[u8]| {
        let header = code.first_chunk::<52>()?;
        let is_amdgpu = header.starts_with(b"\x7fELF")
            && header[18..20] == object::elf::EM_AMDGPU.to_le_bytes();
        is_amdgpu.then(|| u32::from_le_bytes(header.as_chunks().0[12]))
    };
    // Only a compressed bundle hides them.
    let plain: Vec<u32> =
        (0..bytes.len()).step_by(8).filter_map(|at| flags(&bytes[at..])).collect();
    match bytes.starts_with(b"CCOB") {
        true => Some(
            Source::Bytes(bytes).code_objects().ok()?.iter().filter_map(|it| flags(it)).collect(),
        ),
        false => Some(plain),
    }
}
