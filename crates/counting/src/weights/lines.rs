//! Which of a map's files a compiler's path names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use lanecount_profile::coverage::remove_dots;
use lanecount_profile::device::SourceFile;
use lanecount_profile::real_path;

/// The files that a report shows. A library's instructions belong to the line that called it.
pub struct OwnFiles {
    by_path: HashMap<PathBuf, u32>,
    by_spelling: HashMap<String, Option<u32>>,
}

impl OwnFiles {
    pub fn of(files: &[SourceFile]) -> Self {
        let own = files.iter().zip(0..).filter(|(file, _)| !file.system);
        let by_path = own.map(|(file, index)| (PathBuf::from(&file.path), index)).collect();
        Self { by_path, by_spelling: HashMap::new() }
    }

    pub fn index(&mut self, spelling: &str) -> Option<u32> {
        if let Some(&known) = self.by_spelling.get(spelling) {
            return known;
        }
        let names = [real_path(spelling), remove_dots(Path::new(spelling))];
        let found = names.iter().find_map(|it| self.by_path.get(it)).copied();
        self.by_spelling.insert(spelling.into(), found);
        found
    }
}
