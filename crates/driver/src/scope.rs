//! Which files are the project's own, and so are counted unless the user says otherwise.
//!
//! The project is the git work tree that holds the unit's source, or else the source's folder and
//! the working directory. Other work trees in it, fetched packages and system headers are not.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use lanecount_profile::device::Build;
use lanecount_profile::{PathFilter, name_hash, real_path};
use lanecount_source::ProjectFile;

use crate::Options;
use crate::job::Job;

/// Each folder in one of these is somebody else's. The last holds the programs that CMake tries.
const PACKAGE_FOLDERS: [&str; 4] = ["_deps", "site-packages", "dist-packages", "CMakeFiles"];
/// These tell a toolkit's `include` folder, which its compiler may name with a plain `-I`.
const TOOLKIT_HEADERS: [&str; 2] = ["crt/host_defines.h", "hip/hip_version.h"];

#[derive(Clone, Debug, PartialEq, Eq)]
enum Owner {
    Project,
    System,
    /// By the folder that holds it.
    Library(PathBuf),
}

pub struct Scope<'a> {
    filter: &'a PathFilter,
    pub source: PathBuf,
    output: PathBuf,
    command: u64,
    roots: Vec<PathBuf>,
    /// By each folder that was asked about.
    owners: Mutex<HashMap<PathBuf, Owner>>,
}

impl<'a> Scope<'a> {
    /// Of the unit that `given` compiles from `source` into `output`.
    pub fn new(options: &'a Options, given: &Job, source: &str, output: &str) -> Self {
        let Options { mode, detail, sample_bits, survive_crash, device_only, filter, .. } = options;
        let settings = [
            *mode as u32,
            *detail as u32,
            sample_bits.unwrap_or(0),
            (*survive_crash).into(),
            (*device_only).into(),
        ];
        let command = name_hash(format!("{settings:?} {}", given.arguments.join("\0")).as_bytes());
        let (source, working) = (real_path(source), real_path("."));
        let folder = source.parent().unwrap_or(&source);
        let is_outermost = |tree: &&Path| working.starts_with(tree) || !is_submodule(tree);
        let roots =
            match folder.ancestors().filter(|it| it.join(".git").exists()).find(is_outermost) {
                _ if package_of(folder).is_some() || is_probe(&source) => Vec::new(),
                Some(work_tree) => vec![work_tree.into()],
                None => vec![folder.into(), working],
            };
        Self { filter, source, output: real_path(output), command, roots, owners: Mutex::default() }
    }

    /// `is_system` says that the compiler took it for a system header.
    pub fn holds(&self, name: impl AsRef<Path>, is_system: bool) -> bool {
        let path = real_path(&name);
        // A glob may name the file as the compiler did.
        let spelt = std::path::absolute(name).unwrap_or_else(|_| path.clone());
        if self.filter.excludes(&path) || self.filter.excludes(&spelt) {
            return false;
        }
        if self.filter.has_includes() {
            return [path, spelt].iter().any(|it| self.filter.wants(it) == Some(true));
        }
        !is_system && self.owner(path.parent().unwrap_or(&path)) == Owner::Project
    }

    pub fn has_includes(&self) -> bool {
        self.filter.has_includes()
    }

    pub fn is_excluded(&self, name: &Path) -> bool {
        self.filter.wants(&real_path(name)) == Some(false)
    }

    pub fn file(&self, name: &str, is_system: bool) -> Option<ProjectFile> {
        self.holds(name, is_system).then(|| {
            let path = real_path(name);
            let text = path.is_file().then(|| std::fs::read(&path).ok()).flatten();
            ProjectFile { path: path.to_string_lossy().into(), text }
        })
    }

    /// What a report needs to know, once the unit's files have been asked about.
    pub fn build(&self) -> Build {
        let owners = self.owners.lock().unwrap_or_else(PoisonError::into_inner);
        let libraries = owners.values().filter_map(|owner| match owner {
            Owner::Library(folder) => Some(folder.as_path()),
            _ => None,
        });
        let libraries: BTreeSet<&Path> = libraries.collect();
        let outermost =
            libraries.iter().filter(|it| !it.ancestors().skip(1).any(|it| libraries.contains(it)));
        Build {
            source: self.source.to_string_lossy().into(),
            output: self.output.to_string_lossy().into(),
            command: self.command,
            is_default_scope: !self.filter.has_includes(),
            left_out: outermost.map(|folder| folder.to_string_lossy().into()).collect(),
            ..Build::default()
        }
    }

    fn owner(&self, folder: &Path) -> Owner {
        let mut owners = self.owners.lock().unwrap_or_else(PoisonError::into_inner);
        owners.entry(folder.into()).or_insert_with(|| self.find_owner(folder)).clone()
    }

    fn find_owner(&self, folder: &Path) -> Owner {
        let is_toolkit = |it: &Path| TOOLKIT_HEADERS.iter().any(|header| it.join(header).exists());
        if folder.ancestors().any(is_toolkit) {
            return Owner::System;
        }
        let is_root = |it: &Path| self.roots.iter().any(|root| root == it);
        let nearest = folder.ancestors().find(|it| is_root(it) || it.join(".git").exists());
        match (package_of(folder), nearest) {
            (None, Some(root)) if is_root(root) => Owner::Project,
            (package, work_tree) => {
                let include = || folder.ancestors().find(|it| it.ends_with("include"));
                Owner::Library(package.or(work_tree).or_else(include).unwrap_or(folder).into())
            }
        }
    }
}

fn package_of(folder: &Path) -> Option<&Path> {
    let is_package = |it: &&Path| {
        it.parent().is_some_and(|it| PACKAGE_FOLDERS.iter().any(|name| it.ends_with(name)))
    };
    folder.ancestors().filter(is_package).last()
}

/// Whether it is a program by which Autoconf or Meson tries the compiler.
fn is_probe(source: &Path) -> bool {
    source.file_stem().is_some_and(|stem| stem == "conftest")
        || source.ancestors().any(|folder| folder.ends_with("meson-private"))
}

/// Its `.git` is a file that points into another repository's `modules`.
fn is_submodule(work_tree: &Path) -> bool {
    std::fs::read_to_string(work_tree.join(".git"))
        .is_ok_and(|link| link.contains("/modules/") && !link.contains("/worktrees/"))
}
