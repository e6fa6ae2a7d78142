//! For each image that NVRTC gave the program, its twin: the same source as PTX with marks or lines.
//! The twin of hipRTC's code is that code with counters.
//!
//! Twins are also kept on disk, for the run in which the program takes the image from its own cache.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::session;

/// This process's own come first: two sources can compile to one image.
static COMPILED_HERE: Mutex<BTreeMap<u64, String>> = Mutex::new(BTreeMap::new());
static CODE_COMPILED_HERE: Mutex<BTreeMap<u64, Vec<u8>>> = Mutex::new(BTreeMap::new());

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn key(image: &[u8]) -> u64 {
    hash((image, session::keeps_optimisation()))
}

fn stored(key: u64) -> io::Result<PathBuf> {
    session::path(&format!("kept/twins/{key:016x}.ptx"))
}

/// Such a twin has its counters already, so it is of no use to a run with other settings.
fn code_key(image: &[u8]) -> u64 {
    hash((image, session::path("wanted").and_then(fs::read).ok()))
}

fn stored_code(key: u64) -> io::Result<PathBuf> {
    stored(key).map(|path| path.with_extension("co"))
}

pub fn keep_code(image: &[u8], twin: &[u8]) {
    let key = code_key(image);
    let _ = CODE_COMPILED_HERE.lock().map(|mut twins| twins.insert(key, twin.into()));
    let _ = stored_code(key).and_then(|path| save(&path, twin));
}

pub fn find_code(image: &[u8]) -> Option<Vec<u8>> {
    let key = code_key(image);
    let own = CODE_COMPILED_HERE.lock().ok()?.get(&key).cloned();
    own.or_else(|| stored_code(key).and_then(fs::read).ok())
}

pub fn keep(image: &[u8], twin: &str) {
    let key = key(image);
    let _ = COMPILED_HERE.lock().map(|mut twins| twins.insert(key, twin.into()));
    let _ = stored(key).and_then(|path| save(&path, twin.as_bytes()));
}

pub fn find(image: &[u8]) -> Option<String> {
    let key = key(image);
    let own = COMPILED_HERE.lock().ok()?.get(&key).cloned();
    own.or_else(|| read_if_current(&stored(key).ok()?))
}

/// The lines of a twin that is older than one of its sources may have moved.
fn read_if_current(path: &Path) -> Option<String> {
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    let (twin, written) = (fs::read_to_string(path).ok()?, modified(path));
    let directives = twin.lines().filter(|line| line.trim_start().starts_with(".file"));
    let mut sources = directives.filter_map(|directive| directive.split('"').nth(1));
    let is_current = sources.all(|source| modified(source.as_ref()) <= written);
    is_current.then_some(twin)
}

fn save(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    Ok(file.into_temp_path().persist(path)?)
}
