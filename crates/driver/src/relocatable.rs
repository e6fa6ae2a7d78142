//! Keeps counters from breaking the link or the launch of relocatable NVIDIA code.
//!
//! The linker gives a kernel the registers of its largest callee, and fails if its bounds allow
//! fewer. Those bounds are in other units, so no function may take more than in the plain build.

use std::collections::BTreeMap;
use std::path::Path;

use lanecount_ptx::{Function, Module};
use object::{Object, ObjectSection, ObjectSymbol, SymbolIndex};

use crate::error::Failure;
use crate::job::Job;

/// What the calling convention needs, and so the lowest limit.
const LEAST_REGISTERS: u32 = 24;
/// In `.nv.info`: the format of entries that have a payload, and the attribute of a register count.
const WITH_PAYLOAD: u8 = 4;
const REGISTER_COUNT: u8 = 0x2f;

/// By function, without those that it calls.
pub struct Registers(pub BTreeMap<String, u32>);

impl Registers {
    /// In the object that `ptxas` has written. It prints only those of kernels.
    pub(crate) fn written_by(ptxas: &Job) -> Result<Self, Failure> {
        let path = ptxas.value("--output-file").unwrap_or_default();
        let unknown = || Failure::Ours("the object of ptxas is not as expected".into());
        Self::read(&fs_err::read(Path::new(path))?).ok_or_else(unknown)
    }

    pub fn read(cubin: &[u8]) -> Option<Self> {
        let file = object::File::parse(cubin).ok()?;
        let mut rest = file.section_by_name(".nv.info").map_or(Ok(&[][..]), |it| it.data()).ok()?;
        let mut used = BTreeMap::new();
        while let Some((&[format, attribute, low, high], after)) = rest.split_first_chunk() {
            let length = if format == WITH_PAYLOAD { u16::from_le_bytes([low, high]) } else { 0 };
            let payload;
            (payload, rest) = after.split_at_checked(length.into())?;
            if let (REGISTER_COUNT, &[symbol, count]) = (attribute, payload.as_chunks().0) {
                let symbol = SymbolIndex(u32::from_le_bytes(symbol) as usize);
                let name = original(file.symbol_by_index(symbol).ok()?.name().ok()?);
                let most = used.entry(name.into()).or_default();
                *most = u32::from_le_bytes(count).max(*most);
            }
        }
        Some(Self(used))
    }

    fn of(&self, function: &Function) -> Option<u32> {
        self.0.get(original(function.name)).copied()
    }
}

/// `ptxas` copies a function for the unit's own kernels, as `NAME$1`.
fn original(name: &str) -> &str {
    let is_copy = |(_, number): &(&str, &str)| number.parse::<u32>().is_ok();
    name.rsplit_once('$').filter(is_copy).map_or(name, |(name, _)| name)
}

/// The limits for the functions that have outgrown their plain builds. `plain` is called only if
/// some may have. `kernel_limit` is what a kernel without bounds may take, by what its plain build did.
pub fn limits<'a>(
    module: &Module<'a>,
    used: &Registers,
    plain: impl FnOnce() -> Result<Registers, Failure>,
    kernel_limit: impl Fn(u32) -> u32,
) -> Result<BTreeMap<&'a str, u32>, Failure> {
    let allowed = |function: &Function, plain: u32| {
        let is_free = function.is_kernel && !function.has_bounds();
        if is_free { kernel_limit(plain) } else { plain.max(LEAST_REGISTERS) }
    };
    let exceeds = |function: &Function, limit: u32| {
        !function.has_bounds() && used.of(function).is_some_and(|used| used > limit)
    };
    if !module.functions().any(|function| exceeds(function, allowed(function, 0))) {
        return Ok(BTreeMap::new());
    }
    let plain = plain()?;
    let own_limit = |function: &Function| Some(allowed(function, plain.of(function)?));
    // A function that the plain build inlined may be called by any of the others.
    let lowest = module.functions().filter_map(own_limit).min().unwrap_or(LEAST_REGISTERS);
    let limits = module.functions().filter_map(|function| {
        let limit = own_limit(function).unwrap_or(lowest);
        exceeds(function, limit).then_some((function.name, limit))
    });
    Ok(limits.collect())
}
