//! Tells builds with the same device code, so that only one of them is timed.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use lanecount_profile::name_hash;
use object::elf::{ELFMAG, EM_AMDGPU};
use object::{Object, ObjectSection, ObjectSymbol};

const EM_CUDA: u16 = 190;
/// Where an ELF header names its machine.
const MACHINE: std::ops::Range<usize> = 18..20;

/// Of the instructions in the images inside these programs. `None` if a kernel is in none that can
/// be read, as when images are compressed.
pub fn digest(programs: &[Vec<u8>], kernels: &BTreeSet<String>) -> Option<u64> {
    let is_for_gpu = |image: &&[u8]| {
        [EM_CUDA, EM_AMDGPU].iter().any(|it| image.get(MACHINE) == Some(&it.to_le_bytes()))
    };
    let starts = programs.iter().flat_map(|it| it.find_iter(&ELFMAG).map(|start| &it[start..]));
    let (mut missing, mut code) = (kernels.clone(), Vec::new());
    for image in starts.filter(is_for_gpu).filter_map(|image| object::File::parse(image).ok()) {
        for name in image.symbols().filter_map(|symbol| symbol.name().ok()) {
            missing.remove(name);
        }
        for text in image.sections().filter(|it| it.name().is_ok_and(|it| it.starts_with(".text")))
        {
            code.extend(text.data().ok()?);
        }
    }
    missing.is_empty().then(|| name_hash(&code))
}
