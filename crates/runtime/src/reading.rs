//! Copies one unit's counters from the device.

use lanecount_profile::device::{Descriptor, Manifest, Totals};
use lanecount_profile::name_hash;

use crate::gpu::{Error, Result, Session};

/// Far above what a unit or an image holds. Past it, the memory is not ours to trust.
const MOST_WORDS: u64 = 1 << 25;

/// A unit, as found in device memory.
pub struct Located {
    pub manifest_id: u64,
    pub manifest: Manifest,
    /// The address and length of each array of counters.
    pub arrays: Vec<(u64, usize)>,
    pub mailbox: Option<u64>,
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
        Ok(Self { manifest_id: descriptor.manifest_id, manifest, arrays, mailbox })
    }

    /// Zeroes the counters, so that what was read cannot be counted again.
    pub fn clear(&self, session: &dyn Session) -> Result<()> {
        let mut arrays = self.arrays.iter().filter(|&&(_, length)| length > 0);
        arrays.try_for_each(|&(address, length)| session.write(address, &vec![0; length]))
    }
}

impl Reading {
    pub fn take(session: &dyn Session, mut unit: Located) -> Result<Self> {
        let contents =
            unit.arrays.iter().map(|&(address, length)| words(session, address, length as u64));
        let totals = unit.manifest.totals(&contents.collect::<Result<Vec<_>>>()?);
        // They are most of a manifest, and the next unit can have their memory.
        unit.manifest.arrays = Vec::new();
        Ok(Self { unit, totals })
    }
}

/// The addresses of the descriptors in a module that the program loaded. Most modules have none.
pub fn descriptors_in(session: &dyn Session, module: usize) -> Result<Vec<u64>> {
    let Some(list) = session.module_variable(module, c"__lanecount_units")? else {
        return Ok(Vec::new());
    };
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
    if length > MOST_WORDS {
        return Err(Error::UnknownCode);
    }
    let mut words = vec![0; length as usize];
    if length > 0 {
        session.read(address, &mut words)?;
    }
    Ok(words)
}
