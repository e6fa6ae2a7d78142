//! The header that puts a unit's manifests into its host object.

use std::fmt::Write;
use std::io;
use std::path::Path;

use lanecount_profile::device::Manifest;

/// `descriptor` is the symbol that each target's device code defines, unless it has no counters.
pub fn header(descriptor: Option<&str>, manifests: &[Manifest]) -> String {
    let mut text = include_str!("../templates/host_unit.h").to_owned();
    if let Some(descriptor) = descriptor {
        let _ = writeln!(text, "LANECOUNT_DESCRIPTOR({descriptor})");
    }
    for (index, manifest) in manifests.iter().enumerate() {
        let (shadow, bytes) = (descriptor.unwrap_or("0"), as_string(&manifest.encode()));
        let _ = writeln!(text, "LANECOUNT_ENTRY(__lanecount_entry_{index}, {shadow}, \"{bytes}\")");
    }
    text
}

/// What stands between the quotes of a C string with these bytes.
pub fn as_string(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("\\{byte:o}")).collect()
}

/// The header is gone after the build, so `make` must not be told to depend on it.
pub fn remove_dependency(dependency_file: &Path, header: &Path) -> io::Result<()> {
    if !dependency_file.is_file() {
        return Ok(());
    }
    let header =
        header.to_string_lossy().replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$");
    let mut rules = fs_err::read_to_string(dependency_file)?;
    let end = if rules.contains("\r\n") { "\r\n" } else { "\n" };
    for mention in [format!("{header}:{end}"), format!(" \\{end}  {header}"), format!(" {header}")]
    {
        rules = rules.replace(&mention, "");
    }
    lanecount_profile::write_atomically(dependency_file, rules)
}
