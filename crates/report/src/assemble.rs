//! Gathers what every unit says of each file, and checks it against the file on disk.

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use lanecount_profile::name_hash;
use rayon::prelude::*;

use crate::Error;
use crate::count::{Contribution, Facts};
use crate::model::{File, Notes, Report, Side};
use crate::options::Selection;
use crate::source::{self, Exclusions, SourceState};

/// How many files a warning names before it counts the rest.
const NAMED_IN_WARNING: usize = 3;

pub fn assemble(
    contributions: Vec<Contribution>,
    mut notes: Notes,
    selection: &Selection,
) -> Result<Report, Error> {
    let mut by_path: BTreeMap<PathBuf, Vec<Contribution>> = BTreeMap::new();
    let mut located = HashMap::new();
    for contribution in contributions {
        let path = located
            .entry(contribution.file.path.clone())
            .or_insert_with_key(|it| selection.locate(it));
        by_path.entry(path.clone()).or_default().push(contribution);
    }
    by_path.retain(|path, parts| {
        let is_chosen = parts.iter().any(|it| it.is_chosen);
        selection.shows(path, is_chosen, parts.iter().all(|it| it.file.system))
    });

    let assembled: Vec<(File, Vec<String>)> = by_path
        .into_par_iter()
        .map(|(path, parts)| assemble_file(selection, path, parts))
        .collect::<Result<_, _>>()?;
    let mut files = Vec::new();
    for (file, warnings) in assembled {
        notes.warnings.extend(warnings);
        if file.sides().next().is_some() {
            files.push(file);
        }
    }
    notes.warnings.extend(source_warnings(&files));
    Ok(Report { files, notes, root: selection.root.clone() })
}

fn assemble_file(
    selection: &Selection,
    path: PathBuf,
    mut parts: Vec<Contribution>,
) -> Result<(File, Vec<String>), Error> {
    let (name, mut warnings) = (selection.name(&path), Vec::new());
    // A map can name anything, such as /dev/stdin for a source that was piped in.
    let bytes = path.is_file().then(|| std::fs::read(&path).ok()).flatten();
    let has_digests = parts.iter().any(|part| part.file.digest.is_some());
    let on_disk = bytes.as_deref().filter(|_| has_digests).map(name_hash);
    let others = || bytes.as_deref().map(source::digests_with_other_line_ends);
    let others = std::cell::LazyCell::new(others);
    for digest in parts.iter_mut().map(|part| &mut part.file.digest).filter(|it| **it != on_disk) {
        if digest.is_some_and(|it| others.is_some_and(|others| others.contains(&it))) {
            *digest = on_disk;
        }
    }
    let versions: BTreeSet<u64> = parts.iter().filter_map(|part| part.file.digest).collect();
    let mut digest = versions.first().copied();
    if versions.len() > 1 {
        digest = on_disk.filter(|it| versions.contains(it));
        if digest.is_none() {
            return Err(Error::MixedVersions(name));
        }
        parts.retain(|part| part.file.digest.is_none() || part.file.digest == digest);
        warnings.push(format!("{name}: counts from a build of an earlier text were left out"));
    }

    let (mut device, mut host) = (Facts::default(), Facts::default());
    let mut compile_time = BTreeSet::new();
    for part in parts {
        compile_time.extend(part.compile_time);
        match part.side {
            Side::Device => device.append(part.facts),
            Side::Host => host.append(part.facts),
        }
    }
    let (device, host) = (device.finish(&compile_time), host.finish(&compile_time));
    let mut file = File {
        path,
        name,
        digest,
        source: SourceState::Missing,
        length: u32::MAX,
        device,
        host,
        excluded: Vec::new(),
    };
    let Some(bytes) = bytes else { return Ok((file, warnings)) };

    let text = source::decode(&bytes);
    file.length = source::lines(&text).count() as u32;
    let is_edited = match digest {
        Some(_) => digest != on_disk,
        // LLVM's and gcc's own maps have no digest, so only a file that has become too short is noticed.
        None => file.last_line() > file.length,
    };
    file.source = if is_edited { SourceState::Edited } else { SourceState::Current };
    if !is_edited && !selection.options.with_excluded {
        let exclusions = Exclusions::find(&text);
        exclusions.apply(&mut file.device);
        exclusions.apply(&mut file.host);
        if let Some(line) = exclusions.unclosed {
            let name = &file.name;
            warnings.push(format!("{name}:{line}: this exclusion has no STOP, and was ignored"));
        }
        file.excluded = exclusions.markers;
    }
    Ok((file, warnings))
}

fn source_warnings(files: &[File]) -> impl Iterator<Item = String> {
    let problems = [
        (SourceState::Edited, "edited since the build, so line numbers are those of the old text"),
        (SourceState::Missing, "source not found; if the tree has moved, pass --path-map OLD=NEW"),
    ];
    problems.into_iter().filter_map(|(state, problem)| {
        let affected = files.iter().filter(|file| file.source == state);
        let names: Vec<&str> = affected.map(|file| file.name.as_str()).collect();
        (!names.is_empty()).then(|| format!("{}: {problem}", some_of(names)))
    })
}

/// The first few names, and how many more there are.
pub fn some_of<Name: Borrow<str>>(names: Vec<Name>) -> String {
    let (named, rest) = names.split_at(names.len().min(NAMED_IN_WARNING));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    named.join(", ") + &more
}
