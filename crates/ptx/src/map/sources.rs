//! A module's `.file` table.

use std::collections::HashMap;

use lanecount_lowering::{FileRole, Files};

use crate::Options;
use crate::syntax::Module;

pub struct Sources<'a> {
    pub files: Files<'a>,
    by_number: HashMap<u32, (String, FileRole)>,
    /// By the index of its file and its number, whether a line has neither a branch nor a loop.
    pub straight: HashMap<(u32, u32), bool>,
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
        let mut straight = HashMap::new();
        for definition in options.definitions {
            let file = files.index(&definition.path);
            for (&line, &is_straight) in &definition.straight_lines {
                *straight.entry((file, line)).or_insert(true) &= is_straight;
            }
        }
        Self { files, by_number, straight }
    }

    pub fn role(&self, number: u32) -> FileRole {
        self.by_number.get(&number).map_or(FileRole::Ignored, |&(_, role)| role)
    }

    /// The index in the source map of a file that is not ignored.
    pub fn index(&mut self, number: u32) -> u32 {
        self.files.index(&self.by_number[&number].0)
    }
}
