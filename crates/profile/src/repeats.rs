//! Picks files that together hold each write once.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::read::FileBytes;
use crate::{Origin, Writer, extension, name_hash};

#[derive(Debug, thiserror::Error)]
#[error(
        "{} and {} hold some of the same runs, and each has others; leave one of them out",
        .0.display(), .1.display()
    )]
pub struct Overlap(PathBuf, PathBuf);

impl Origin {
    /// A file without a number is known by its name and its bytes.
    pub fn writes_of(&self, path: &Path) -> BTreeSet<u64> {
        if !self.writes.is_empty() {
            return self.writes.clone();
        }
        let name = name_hash(path.file_name().unwrap_or_default().as_encoded_bytes());
        let bytes = path.is_file().then(|| FileBytes::open(path).ok()).flatten();
        bytes.map(|bytes| name ^ u64::from(extension::checksum(&bytes))).into_iter().collect()
    }
}

/// The positions of the files whose counts the others hold too.
pub fn repeats(files: &[(&Path, &Origin)]) -> Result<BTreeSet<usize>, Overlap> {
    let has_sums = files.iter().any(|(_, it)| matches!(it.writer, Writer::Fold | Writer::Merge));
    let writes_of = |&(path, origin): &(&Path, &Origin)| {
        if has_sums { origin.writes_of(path) } else { origin.writes.clone() }
    };
    let writes: Vec<BTreeSet<u64>> = files.iter().map(writes_of).collect();
    let cover = |order: &[usize]| {
        let (mut holders, mut repeats) = (HashMap::new(), BTreeSet::new());
        for &file in order {
            // Two runs may leave files of one name with the same bytes in different folders.
            let is_own = |&holder: &usize| {
                files[holder].1.writes.is_empty() && files[file].1.writes.is_empty()
            };
            let held = writes[file].iter().filter_map(|write| holders.get(write).copied());
            let held: Vec<usize> = held.filter(|holder| !is_own(holder)).collect();
            match held.first() {
                None => holders.extend(writes[file].iter().map(|&write| (write, file))),
                Some(_) if held.len() == writes[file].len() => drop(repeats.insert(file)),
                Some(&other) => return Err(Overlap(files[other].0.into(), files[file].0.into())),
            }
        }
        Ok(repeats)
    };
    let mut order: Vec<usize> = (0..files.len()).collect();
    order.sort_by_key(|&file| (files[file].1.writer, Reverse(writes[file].len())));
    cover(&order).or_else(|_| {
        order.sort_by_key(|&file| Reverse(writes[file].len()));
        cover(&order)
    })
}
