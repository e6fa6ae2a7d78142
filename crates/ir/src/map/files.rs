//! The source files that a unit's map refers to.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use lanecount_profile::device::SourceFile;
use lanecount_profile::name_hash;

use crate::FileRole;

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

    pub fn role(&mut self, path: &str) -> FileRole {
        if !self.roles.contains_key(path) {
            self.roles.insert(path.into(), (self.role_of)(&without_dots(path)));
        }
        self.roles[path]
    }

    pub fn index(&mut self, spelling: &str) -> u32 {
        if let Some(&index) = self.indices.get(spelling) {
            return index;
        }
        let path = without_dots(spelling).to_string_lossy().into_owned();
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

/// Clang's coverage mapping spells paths so, and its debug information does not.
pub fn without_dots(path: &str) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in Path::new(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => {
                plain.pop();
            }
            other => plain.push(other),
        }
    }
    plain
}
