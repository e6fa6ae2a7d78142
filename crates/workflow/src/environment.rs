//! The search paths by which a program finds our libraries.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use object::elf::DT_NEEDED;
use object::read::elf::{Dyn, ElfFile64};
use object::{LittleEndian, ReadCache};

const EMULATED_LIBRARIES: &str =
    "liblanecount_hsa.so:liblanecount_cuda.so:libcudart.so.12:libcudart.so.13";
const HIP_5: &str = "libamdhip64.so.5";

const SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

/// Has the program load the GPU's libraries from the folder `emulator`.
pub fn emulate(command: &mut Command, emulator: &Path) {
    if cfg!(windows) {
        return prepend(command, "PATH", emulator.as_os_str());
    }
    // Preloading also wins over a library that the program finds by its own search path.
    prepend(command, "LD_PRELOAD", OsStr::new(EMULATED_LIBRARIES));
    // Not for every program, since it would also take the calls that are meant for HIP 6.
    if needs(command.get_program(), HIP_5).unwrap_or(false) {
        prepend(command, "LD_PRELOAD", OsStr::new("liblanecount_hip.so"));
    }
    prepend(command, "LD_LIBRARY_PATH", emulator.as_os_str());
}

/// Whether the program itself is linked against that library.
fn needs(program: &OsStr, library: &str) -> Option<bool> {
    let file = ReadCache::new(std::fs::File::open(which::which(program).ok()?).ok()?);
    let elf = ElfFile64::<LittleEndian, _>::parse(&file).ok()?;
    let sections = elf.elf_section_table();
    let (entries, names) = sections.dynamic(LittleEndian, &file).ok()??;
    let names = sections.strings(LittleEndian, &file, names).ok()?;
    let needed = entries.iter().filter(|entry| entry.tag32(LittleEndian) == Some(DT_NEEDED));
    let mut needed = needed.filter_map(|entry| names.get(entry.val32(LittleEndian)?).ok());
    Some(needed.any(|name| name == library.as_bytes()))
}

pub fn prepend(command: &mut Command, variable: &str, first: &OsStr) {
    let set = command.get_envs().find(|(name, _)| *name == variable).and_then(|(_, value)| value);
    let rest = set.map(OsString::from).or(env::var_os(variable)).filter(|rest| !rest.is_empty());
    let parts: Vec<&OsStr> = std::iter::once(first).chain(rest.as_deref()).collect();
    command.env(variable, parts.join(OsStr::new(SEPARATOR)));
}
