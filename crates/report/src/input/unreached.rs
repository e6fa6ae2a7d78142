//! The units that were built and that no process held, from the maps in their binaries.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use lanecount_profile::device::{DeviceCounts, PackedMap, SiteCounts, SourceMap, Unit};
use lanecount_profile::find_files;
use rayon::prelude::*;

use crate::Error;
use crate::options::Selection;

/// A unit's side, its object, and the text that it was compiled from, whatever the target.
type Identity = (bool, String, String, BTreeSet<u64>);

/// Adds them to `counts`. Returns those of `--object`'s paths that held any map.
pub fn add<'a>(
    counts: &mut DeviceCounts,
    selection: &Selection<'a>,
) -> Result<Vec<&'a PathBuf>, Error> {
    let (mut built, mut with_maps) = (Vec::new(), Vec::new());
    for path in &selection.options.objects {
        let files = find_files(path, is_binary).map_err(|error| Error::file(path, error))?;
        let read = |file| fs_err::read(file).map(|bytes| PackedMap::find_all(&bytes));
        let found: Vec<_> = files.par_iter().map(read).collect::<Result<_, _>>()?;
        if found.iter().any(|maps| !maps.is_empty()) {
            with_maps.push(path);
        } else if path.is_dir() {
            return Err(Error::file(path, "holds nothing that `lanecount cc` built"));
        }
        built.extend(found.into_iter().flatten());
    }
    if built.is_empty() {
        return Ok(with_maps);
    }
    let held = counts.units.par_iter().filter_map(|unit| unit.map.unpack().ok());
    let held: Vec<_> = held.map(|map| (identity(&map), map.target)).collect();
    let (mut known, targets): (BTreeSet<_>, BTreeSet<_>) = held.into_iter().unzip();
    // One target stands for a unit, as in a process that never launches its kernels.
    built.sort_by_key(|(_, map)| !targets.contains(&map.target));
    for (packed, map) in built {
        // A build folder keeps the objects of sources that were deleted.
        if let Some(identity) = identity(&map)
            && selection.locate(&identity.1).is_file()
            && known.insert(Some(identity))
        {
            counts.units.push(Unit::new(packed, SiteCounts::default()));
        }
    }
    Ok(with_maps)
}

fn identity(map: &SourceMap) -> Option<Identity> {
    let build = map.build.as_ref()?;
    let own = map.files.iter().filter(|file| file.path == build.source);
    let digests = own.filter_map(|file| file.digest).collect();
    Some((map.target == SourceMap::HOST, build.source.clone(), build.output.clone(), digests))
}

fn is_binary(path: &Path) -> bool {
    let mut start = [0; 4];
    let read = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start));
    // The last two are a program and an object for Windows.
    read.is_ok() && matches!(&start, b"\x7fELF" | b"!<ar" | [b'M', b'Z', ..] | [0x64, 0x86, ..])
}
