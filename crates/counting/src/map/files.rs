//! The source files that a unit's map refers to.

use std::collections::HashMap;
use std::path::Path;

use lanecount_profile::coverage::remove_dots;
use lanecount_profile::device::SourceFile;
use lanecount_profile::{name_hash, real_path};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    Measured,
    /// Measured, but left out of reports unless they ask for it.
    System,
    Ignored,
}

pub struct Files<'a> {
    role_of: &'a dyn Fn(&Path) -> FileRole,
    roles: HashMap<String, FileRole>,
    /// By each spelling of the path that was seen.
    indices: HashMap<String, u32>,
    list: Vec<SourceFile>,
}

impl<'a> Files<'a> {
    pub fn new(role_of: &'a dyn Fn(&Path) -> FileRole) -> Self {
        Self { role_of, roles: HashMap::new(), indices: HashMap::new(), list: Vec::new() }
    }

    /// For a list that must start with these.
    pub fn with(mut self, files: &[SourceFile]) -> Self {
        self.indices.extend(files.iter().map(|file| file.path.clone()).zip(0..));
        self.list = files.into();
        self
    }

    pub fn role(&mut self, path: &str) -> FileRole {
        if !self.roles.contains_key(path) {
            self.roles.insert(path.into(), (self.role_of)(path.as_ref()));
        }
        self.roles[path]
    }

    pub fn index(&mut self, spelling: &str) -> u32 {
        if let Some(&index) = self.indices.get(spelling) {
            return index;
        }
        // A name that a prefix map has made is kept, for `--path-map` to undo.
        let is_real = Path::new(spelling).has_root() && Path::new(spelling).exists();
        let path = if is_real { real_path(spelling) } else { remove_dots(spelling.as_ref()) };
        let path = path.to_string_lossy().into_owned();
        let index = self.indices.get(&path).copied().unwrap_or_else(|| {
            let digest = std::fs::read(spelling).ok().map(|bytes| name_hash(&bytes));
            let system = self.role(spelling) != FileRole::Measured;
            self.list.push(SourceFile { path: path.clone(), digest, system });
            self.list.len() as u32 - 1
        });
        self.indices.extend([(spelling.into(), index), (path, index)]);
        index
    }

    pub fn into_list(self) -> Vec<SourceFile> {
        self.list
    }
}
