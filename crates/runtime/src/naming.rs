//! Device files are named `<target>[.<number>].<the host file's name>`.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use bstr::ByteVec;
use lanecount_profile::name_hash;

/// What file systems allow.
const LONGEST_NAME: usize = 255;

/// What the `%` specifiers of `LLVM_PROFILE_FILE` stand for.
pub struct Specifiers<'a> {
    pub process: u32,
    pub host_name: &'a OsStr,
    pub temporary_dir: &'a OsStr,
}

pub struct Pattern {
    pub expanded: PathBuf,
    /// It has `%m`, which asks for runs to add up.
    pub accumulates: bool,
}

impl Pattern {
    pub fn expand(pattern: &OsStr, specifiers: &Specifiers) -> Self {
        let mut expanded = Vec::new();
        let mut accumulates = false;
        let mut rest = pattern.as_encoded_bytes();
        while let [first, after @ ..] = rest {
            rest = after;
            if *first != b'%' {
                expanded.push(*first);
                continue;
            }
            let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let Some((specifier, after)) = rest[digits..].split_first() else { break };
            match specifier {
                b'p' => expanded.extend(specifiers.process.to_string().bytes()),
                b'h' => expanded.extend(specifiers.host_name.as_encoded_bytes()),
                b't' => {
                    expanded.extend([specifiers.temporary_dir.as_encoded_bytes(), b"/"].concat())
                }
                b'm' => {
                    accumulates = true;
                    expanded.push(b'0');
                }
                b'%' => expanded.push(b'%'),
                _ => {}
            }
            rest = after;
        }
        Self { expanded: expanded.into_path_buf_lossy(), accumulates }
    }
}

pub struct FileNames {
    pub host_file: PathBuf,
    /// Keeps this writer's files apart from those of others with the same host file. 0 is left out.
    pub first_number: u64,
    pub accumulates: bool,
}

/// A label is any text, and must not lead out of the folder.
pub fn folder_for_label(label: &OsStr) -> OsString {
    let (mut name, bytes) = (Vec::new(), label.as_encoded_bytes());
    for (index, &byte) in bytes.iter().enumerate() {
        let is_special = matches!((index, byte), (_, b'/' | b'%') | (0, b'.'));
        if is_special || (cfg!(windows) && is_special_on_windows(bytes, index)) {
            name.extend(format!("%{byte:02X}").bytes());
        } else {
            name.push(byte);
        }
    }
    if name.len() > LONGEST_NAME {
        name.truncate(LONGEST_NAME - 17);
        name.extend(format!("-{:016x}", name_hash(label.as_encoded_bytes())).bytes());
    }
    name.into_os_string_lossy()
}

/// Windows also drops a name's last dot or space, and takes names such as `NUL.txt` for devices.
fn is_special_on_windows(name: &[u8], index: usize) -> bool {
    let stem = name.split(|&byte| byte == b'.').next().unwrap_or_default().to_ascii_uppercase();
    let is_device = match stem.trim_ascii_end() {
        b"CON" | b"PRN" | b"AUX" | b"NUL" => true,
        [port @ .., b'0'..=b'9'] => port == b"COM" || port == b"LPT",
        _ => false,
    };
    match name[index] {
        ..b' ' | b'\\' | b':' | b'*' | b'?' | b'"' | b'<' | b'>' | b'|' => true,
        b'.' | b' ' => index + 1 == name.len(),
        _ => index == 0 && is_device,
    }
}

impl FileNames {
    /// `None` where the host's profile is thrown away, as into `/dev/null`.
    pub fn device_file(&self, target: &str, earlier_files: u64) -> Option<PathBuf> {
        if self.host_file.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir()) {
            return None;
        }
        let mut name = OsString::from(match self.first_number + earlier_files {
            0 => format!("{target}."),
            number => format!("{target}.{number}."),
        });
        name.push(self.host_file.file_name()?);
        Some(self.host_file.with_file_name(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(pattern: &str) -> (String, bool) {
        let specifiers = Specifiers {
            process: 42,
            host_name: "node7".as_ref(),
            temporary_dir: "/scratch".as_ref(),
        };
        let pattern = Pattern::expand(pattern.as_ref(), &specifiers);
        (pattern.expanded.display().to_string(), pattern.accumulates)
    }

    #[test]
    fn specifiers_are_expanded() {
        assert_eq!(expand("a b/%h-%p.profraw"), ("a b/node7-42.profraw".into(), false));
        assert_eq!(expand("%tx_%4m%c.profraw"), ("/scratch/x_0.profraw".into(), true));
        assert_eq!(expand("100%%m%"), ("100%m".into(), false));
    }

    #[test]
    fn the_target_goes_before_the_base_name() {
        let names =
            FileNames { host_file: "out/x.profraw".into(), first_number: 0, accumulates: false };
        assert_eq!(names.device_file("sm_90", 0), Some("out/sm_90.x.profraw".into()));
        assert_eq!(names.device_file("sm_90", 1), Some("out/sm_90.1.x.profraw".into()));
    }

    #[test]
    fn a_label_is_one_folder() {
        assert_eq!(folder_for_label("../Suite/case.1".as_ref()), "%2E.%2FSuite%2Fcase.1");
        assert_eq!(folder_for_label("x".repeat(999).as_ref()).len(), LONGEST_NAME);
    }

    #[test]
    fn what_windows_forbids_in_a_name_is_found() {
        let special = |name: &str| {
            Vec::from_iter((0..name.len()).filter(|&at| is_special_on_windows(name.as_bytes(), at)))
        };
        assert_eq!(special(r"C:\a b.c."), [1, 2, 8]);
        assert_eq!([special("nul.txt"), special("com1")], [[0], [0]]);
        assert!(special("null").is_empty());
    }

    #[test]
    fn nothing_is_written_beside_dev_null() {
        let names =
            FileNames { host_file: "/dev/null".into(), first_number: 0, accumulates: false };
        assert_eq!(names.device_file("sm_90", 0), None);
    }
}
