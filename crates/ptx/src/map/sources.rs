//! A module's `.file` table.

use std::collections::HashMap;

use lanecount_counting::{FileRole, Files};

use crate::Options;
use crate::syntax::Module;

pub struct Sources<'a> {
    pub files: Files<'a>,
    by_number: HashMap<u32, (String, FileRole)>,
}

impl<'a> Sources<'a> {
    pub fn of(module: &Module, options: &Options<'a>) -> Self {
        let mut files = Files::new(options.role_of);
        let mut by_number = HashMap::new();
        for (number, path) in module.files() {
            let path = std::path::absolute(&path).unwrap_or(path).to_string_lossy().into_owned();
            let role = files.role(&path);
            by_number.insert(number, (path, role));
        }
        Self { files, by_number }
    }

    pub fn role(&self, number: u32) -> FileRole {
        self.by_number.get(&number).map_or(FileRole::Ignored, |&(_, role)| role)
    }

    /// The index in the source map of a file that is not ignored.
    pub fn index(&mut self, number: u32) -> u32 {
        self.files.index(&self.by_number[&number].0)
    }
}
