//! Paths that were recorded on Windows, which may be read on any system.

use std::path::PathBuf;

/// Whether it starts with a drive or a server.
pub fn is_windows_path(path: &str) -> bool {
    match path.as_bytes() {
        [drive, b':'] | [drive, b':', b'\\' | b'/', ..] => drive.is_ascii_alphabetic(),
        other => other.starts_with(br"\\"),
    }
}

/// A recorded path of either system, whose parts this system can tell apart.
pub fn recorded_path(path: &str) -> PathBuf {
    if cfg!(windows) || !is_windows_path(path) {
        return path.into();
    }
    let unprefixed = path.strip_prefix(r"\\?\").map(|it| it.replacen(r"UNC\", r"\\", 1));
    unprefixed.as_deref().unwrap_or(path).replace('\\', "/").into()
}
