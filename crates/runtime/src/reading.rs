//! Copies one unit's counters from the device.

use std::ffi::CStr;

use lanecount_profile::device::{Bank, Descriptor, Manifest, Totals};
use lanecount_profile::name_hash;

use crate::gpu::{Error, Result, Session};

/// Far above what a unit or an image holds. Past it, the memory is not ours to trust.
const MOST_WORDS: u64 = 1 << 25;
/// A copy of this size dwarfs the call's own cost, and is still in the cache when it is folded.
const PIECE_WORDS: usize = (512 << 10) / 8;

/// A unit, as found in device memory.
pub struct Located {
    pub manifest_id: u64,
    pub manifest: Manifest,
    /// The address and length of each array of counters.
    pub arrays: Vec<(u64, usize)>,
    pub mailbox: Option<u64>,
    /// 0 unless it is linked into the program.
    pub shadow: usize,
}

pub struct Reading {
    pub unit: Located,
    pub totals: Totals,
}

impl Located {
    /// `known` are the manifests that the host holds for this unit, one for each target.
    pub fn at(session: &dyn Session, descriptor: u64, known: &[&[u8]]) -> Result<Self> {
        let mut fields = [0; Descriptor::WORDS];
        session.read(descriptor, &mut fields)?;
        let descriptor = Descriptor::from_words(fields);
        let manifest = manifest(session, &descriptor, known)?;

        let found = words(session, descriptor.version_word, 1)?[0] as u32;
        let expected = manifest.version_word as u32;
        if found != expected {
            return Err(Error::WrongVersion { found, expected });
        }

        let listed = manifest.arrays.len() + usize::from(manifest.marks.is_some());
        let addresses = words(session, descriptor.arrays, listed as u64)?;
        let mailbox = addresses.get(manifest.arrays.len()).copied();
        let lengths = manifest.arrays.iter().map(|banks| Manifest::words(banks));
        let arrays = addresses.into_iter().zip(lengths).collect();
        Ok(Self { manifest_id: descriptor.manifest_id, manifest, arrays, mailbox, shadow: 0 })
    }

    /// Zeroes the counters, so that what was read cannot be counted again.
    pub fn clear(&self, session: &dyn Session) -> Result<()> {
        let mut arrays = self.arrays.iter().filter(|&&(_, length)| length > 0);
        arrays.try_for_each(|&(address, length)| session.write(address, &vec![0; length]))
    }
}

impl Reading {
    /// One `buffer` serves all units, since touching fresh memory takes longer than the copy.
    pub fn take(session: &dyn Session, mut unit: Located, buffer: &mut Vec<u64>) -> Result<Self> {
        // They are most of a manifest, and the next unit can have their memory.
        let arrays = std::mem::take(&mut unit.manifest.arrays);
        let mut totals = Totals::zero(unit.manifest.sites);
        for (banks, &(mut address, _)) in arrays.iter().zip(&unit.arrays) {
            for piece in pieces(banks) {
                let mut rest = read_into(buffer, session, address, Manifest::words(piece) as u64)?;
                address += size_of_val(rest) as u64;
                for bank in piece {
                    let (words, after) = rest.split_at(bank.words());
                    bank.fold(words, unit.manifest.wave_size.into(), &mut totals);
                    rest = after;
                }
            }
        }
        Ok(Self { unit, totals })
    }
}

/// Runs of banks that fit [`PIECE_WORDS`]. A larger bank is a piece by itself.
fn pieces(mut banks: &[Bank]) -> impl Iterator<Item = &[Bank]> {
    std::iter::from_fn(move || {
        let ends = banks.iter().scan(0, |end, bank| {
            *end += bank.words();
            Some(*end)
        });
        banks.split_off(..ends.take_while(|&end| end <= PIECE_WORDS).count().max(1))
    })
}

/// The variable that lists the descriptors of code that is not linked into the program.
pub const UNITS: &CStr = c"__lanecount_units";

/// `list` is the address of [`UNITS`], which most modules lack.
pub fn descriptors_in(session: &dyn Session, list: Option<u64>) -> Result<Vec<u64>> {
    let Some(list) = list else { return Ok(Vec::new()) };
    let mut bounds = [0; 2];
    session.read(list, &mut bounds)?;
    words(session, bounds[0], bounds[1].wrapping_sub(bounds[0]) / 8)
}

fn manifest(session: &dyn Session, descriptor: &Descriptor, known: &[&[u8]]) -> Result<Manifest> {
    let is_it = |bytes: &[u8]| name_hash(bytes) == descriptor.manifest_id;
    // Mostly the length tells a unit's targets apart, and saves hashing megabytes at the exit.
    let alike: Vec<_> =
        known.iter().filter(|it| it.len() as u64 == descriptor.manifest_bytes).collect();
    if let Some(bytes) = alike.iter().find(|bytes| alike.len() == 1 || is_it(bytes)) {
        return Ok(Manifest::decode(bytes)?);
    }
    if descriptor.manifest == 0 {
        return Err(Error::UnknownCode);
    }
    // The device's copy is padded to whole words.
    let padded = words(session, descriptor.manifest, descriptor.manifest_bytes.div_ceil(8))?;
    let bytes = padded.iter().flat_map(|word| word.to_le_bytes());
    let bytes: Vec<u8> = bytes.take(descriptor.manifest_bytes as usize).collect();
    if is_it(&bytes) { Ok(Manifest::decode(&bytes)?) } else { Err(Error::UnknownCode) }
}

pub fn words(session: &dyn Session, address: u64, length: u64) -> Result<Vec<u64>> {
    let mut words = Vec::new();
    read_into(&mut words, session, address, length)?;
    Ok(words)
}

fn read_into<'a>(
    buffer: &'a mut Vec<u64>,
    session: &dyn Session,
    address: u64,
    length: u64,
) -> Result<&'a [u64]> {
    if length > MOST_WORDS {
        return Err(Error::UnknownCode);
    }
    buffer.resize(buffer.len().max(length as usize), 0);
    let words = &mut buffer[..length as usize];
    if length > 0 {
        session.read(address, words)?;
    }
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_hold_every_bank_once() {
        let bank =
            |quarters: u32| Bank { slots: PIECE_WORDS as u32 / 4, copies: quarters, uses: vec![] };
        let banks = [1, 3, 9, 2, 1, 2].map(bank);
        let copies = |piece: &[Bank]| piece.iter().map(|bank| bank.copies).collect();
        let found: Vec<Vec<u32>> = pieces(&banks).map(copies).collect();
        assert_eq!(found, [&[1, 3][..], &[9], &[2, 1], &[2]]);
    }
}
