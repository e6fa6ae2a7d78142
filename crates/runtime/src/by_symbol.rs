//! Copies for a HIP that, like the one for Windows, knows an image's memory only as the symbols that
//! it was asked for, and refuses to go past the end of one.

use std::ffi::CStr;
use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::time::Duration;

use crate::gpu::{Error, Hip, Result, Session};
use crate::source::Source;
use crate::units::Units;

/// Splits each copy where symbols end.
pub struct BySymbol<'a> {
    hip: &'a dyn Hip,
    /// In the order of their addresses.
    symbols: Vec<Range<u64>>,
}

/// Runs `find` in the usual way, and symbol by symbol if HIP refuses that. Then later copies need
/// the session that this returns.
pub fn reach<'a, T>(
    session: &'a dyn Session,
    source: Source,
    units: &Units,
    find: impl Fn(&dyn Session) -> Result<T>,
) -> Result<(T, Option<BySymbol<'a>>)> {
    let Some(hip) = session.as_hip() else { return Ok((find(session)?, None)) };
    if cfg!(unix) {
        match find(session) {
            Err(Error::Call { call: "hipMemcpy", status }) if status == "hipErrorInvalidValue" => {}
            found => return Ok((found?, None)),
        }
    }
    let by_symbol = BySymbol::new(hip, source, units)?;
    Ok((find(&by_symbol)?, Some(by_symbol)))
}

impl<'a> BySymbol<'a> {
    fn new(hip: &'a dyn Hip, source: Source, units: &Units) -> Result<Self> {
        let mut symbols: Vec<Range<u64>> = match source {
            Source::Module { handle } => {
                let names = units.module_symbols.get(&handle).into_iter().flat_map(|it| &it.names);
                names.filter_map(|name| hip.module_symbol(handle, name).ok()).collect()
            }
            Source::Linked { .. } | Source::Stock { .. } | Source::Library { .. } => {
                let handles = units.image_of(source).ok_or(Error::NoSymbol)?.handles(hip)?;
                handles.into_iter().map(|handle| hip.symbol(handle)).collect::<Result<_>>()?
            }
        };
        symbols.retain(|symbol| !symbol.is_empty());
        symbols.sort_by_key(|symbol| symbol.start);
        symbols.dedup();
        Ok(Self { hip, symbols })
    }

    /// The parts of these bytes that lie in one symbol each, as offsets. Names do not end with a
    /// word, so less than a word may be left out.
    fn parts(&self, address: u64, length: usize) -> Result<Vec<Range<usize>>> {
        let end = address.saturating_add(length as u64);
        let first = self.symbols.partition_point(|symbol| symbol.end <= address);
        let overlapping = self.symbols[first..].iter().take_while(|symbol| symbol.start < end);
        let offset = |at: u64| (at.clamp(address, end) - address) as usize;
        let parts: Vec<_> = overlapping.map(|s| offset(s.start)..offset(s.end)).collect();
        let ends = [0].into_iter().chain(parts.iter().map(|part| part.end));
        let starts = parts.iter().map(|part| part.start).chain([length]);
        let has_gap = ends.zip(starts).any(|(end, start)| start >= end + size_of::<u64>());
        if has_gap { Err(Error::NoSymbol) } else { Ok(parts) }
    }
}

impl Session for BySymbol<'_> {
    fn read(&self, address: u64, words: &mut [u64]) -> Result<()> {
        let mut bytes = vec![0; size_of_val(words)];
        for part in self.parts(address, bytes.len())? {
            self.hip.read_bytes(address + part.start as u64, &mut bytes[part])?;
        }
        for (word, bytes) in words.iter_mut().zip(bytes.as_chunks().0) {
            *word = u64::from_le_bytes(*bytes);
        }
        Ok(())
    }

    fn write(&self, address: u64, words: &[u64]) -> Result<()> {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let copy =
            |part: Range<usize>| self.hip.write_bytes(address + part.start as u64, &bytes[part]);
        self.parts(address, bytes.len())?.into_iter().try_for_each(copy)
    }

    fn wait(&self, patience: Duration) -> Result<()> {
        self.hip.wait(patience)
    }

    fn variable(&self, shadow: usize) -> Result<u64> {
        self.hip.variable(shadow)
    }

    fn module_variable(&self, module: usize, name: &CStr) -> Result<Option<u64>> {
        self.hip.module_variable(module, name)
    }

    fn share(&self, memory: &'static [AtomicU8]) -> Result<u64> {
        self.hip.share(memory)
    }

    fn architecture(&self) -> Result<(String, u32)> {
        self.hip.architecture()
    }

    fn as_hip(&self) -> Option<&dyn Hip> {
        Some(self.hip)
    }
}
