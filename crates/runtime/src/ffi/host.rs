//! The executable or shared library that this copy of the runtime is linked into.

use std::ffi::{OsString, c_char};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::sync::LazyLock;
use std::time::SystemTime;

use lanecount_profile::name_hash;

use super::process_id::process_id;
use super::system::{host_name, own_object, unit_entries, weak};
use super::text::text;
use crate::naming::{FileNames, Pattern, Specifiers, folder_for_label};

/// One target of one unit, as its host object lists it.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// The host's stand-in for the unit's descriptor. 0 if the unit has no counters.
    pub shadow: usize,
    pub manifest: &'static [u8],
}

/// As `host_unit.h` of the driver lays it out.
#[repr(C)]
struct RawEntry {
    shadow: usize,
    manifest: *const u8,
    length: usize,
}

weak! {
    __llvm_profile_filename: NonNull<c_char>;
    __llvm_profile_get_filename: unsafe extern "C" fn() -> *const c_char;
}

pub fn has_entries() -> bool {
    unit_entries::<RawEntry>().next().is_some()
}

pub fn entries() -> Vec<Entry> {
    // SAFETY: entries and their manifests are constants.
    let entry = |raw: NonNull<RawEntry>| unsafe {
        let RawEntry { shadow, manifest, length } = raw.read();
        Entry { shadow, manifest: std::slice::from_raw_parts(manifest, length) }
    };
    unit_entries().map(entry).collect()
}

struct Object {
    /// Empty for the executable.
    path: PathBuf,
    /// Grows with each object that the process loads.
    loads: u64,
}

/// The first call takes the loader's lock, and so is made at the start.
fn object() -> &'static Object {
    static OBJECT: LazyLock<Object> = LazyLock::new(|| {
        let (path, loads) = own_object();
        Object { path, loads }
    });
    &OBJECT
}

/// `None` for the executable.
pub fn library_path() -> Option<&'static Path> {
    Some(&*object().path).filter(|path| !path.as_os_str().is_empty())
}

pub struct Host {
    pub path: String,
    /// The same on each run, so that a run replaces the files of the last. 0 for the executable.
    steady_number: u64,
    /// Also what its files are known by in sums.
    pub unique_number: u64,
    /// The steady name is taken: by the parent of a fork, or by earlier counts.
    needs_unique_name: bool,
    pub label: Option<OsString>,
    /// In microseconds since 1970.
    pub started: u64,
}

impl Host {
    pub fn find() -> Self {
        let object = object();
        let (path, steady_number) = if object.path.as_os_str().is_empty() {
            (std::env::current_exe().unwrap_or_default(), 0)
        } else {
            // A library that is closed and opened again starts from nothing, and needs a new file.
            let identity =
                [object.path.as_os_str().as_encoded_bytes(), &object.loads.to_le_bytes()].concat();
            (
                std::path::absolute(&object.path).unwrap_or_else(|_| object.path.clone()),
                as_number(name_hash(&identity)),
            )
        };
        Self {
            path: path.to_string_lossy().into(),
            steady_number,
            unique_number: unique_number(),
            needs_unique_name: false,
            label: None,
            started: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64,
        }
    }

    pub fn take_new_number(&mut self) {
        self.take_number(unique_number());
    }

    pub fn take_number(&mut self, number: u64) {
        (self.unique_number, self.needs_unique_name) = (number, true);
    }

    pub fn file_names(&self) -> FileNames {
        let from_environment =
            std::env::var_os("LLVM_PROFILE_FILE").filter(|pattern| !pattern.is_empty());
        // SAFETY: the compiler defines this variable as a string.
        let from_build =
            || __llvm_profile_filename().and_then(|name| unsafe { text(name.as_ptr()) });
        let pattern =
            from_environment.or_else(from_build).unwrap_or_else(|| "default.profraw".into());
        let (host_name, temporary_dir) = (host_name(), std::env::temp_dir());
        let specifiers = Specifiers {
            process: process_id(),
            host_name: &host_name,
            temporary_dir: temporary_dir.as_os_str(),
        };
        let pattern = Pattern::expand(&pattern, &specifiers);

        // The host's own profile runtime knows the signature in `%m`, and of any later renaming.
        // SAFETY: it returns a string, which is ours to free unless it is empty. A leak would
        // fail a program that runs under a sanitizer.
        let from_host = __llvm_profile_get_filename().and_then(|get| unsafe {
            let name = get();
            text(name).inspect(|_| libc::free(name.cast_mut().cast()))
        });
        // On Windows it has a `?` for each letter that the system's code page lacks.
        let from_host = from_host.filter(|it| cfg!(unix) || !it.as_encoded_bytes().contains(&b'?'));
        let mut host_file = from_host.map_or(pattern.expanded, PathBuf::from);
        if let Some((label, name)) = self.label.as_ref().zip(host_file.file_name()) {
            host_file = host_file.with_file_name(folder_for_label(label)).join(name);
        }
        FileNames {
            // The program may change its folder between two writes.
            host_file: std::path::absolute(&host_file).unwrap_or(host_file),
            accumulates: pattern.accumulates,
            first_number: if pattern.accumulates || self.needs_unique_name {
                self.unique_number
            } else {
                self.steady_number
            },
        }
    }
}

/// Processes on many machines write into one folder, and take no lock.
pub fn unique_number() -> u64 {
    as_number(RandomState::new().hash_one((std::process::id(), SystemTime::now())))
}

/// Never 0, and with room above for a writer's further files.
fn as_number(hash: u64) -> u64 {
    (hash >> 8) + 1
}
