//! The programs to measure: those of `bench/programs`, or those of a user's list.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

/// Read from a list's entry, and written to the manifest.
#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub name: String,
    /// Where the compiler runs. `sources`, `flags` and `data` are relative to it.
    #[serde(default, skip_serializing)]
    pub folder: PathBuf,
    #[serde(skip_serializing)]
    pub sources: Vec<PathBuf>,
    #[serde(default, skip_serializing)]
    pub flags: Vec<String>,
    /// Files and folders to copy into the program's working folder.
    #[serde(default, skip_serializing)]
    pub data: Vec<PathBuf>,
    #[serde(default)]
    pub arguments: Vec<String>,
    /// Whether control flow differs from run to run, so that counts cannot be compared.
    #[serde(default)]
    pub counts_vary: bool,
    /// Whether it uses `harness.h`: it times itself, prints a checksum and takes `--small`.
    #[serde(skip_deserializing)]
    pub has_harness: bool,
}

pub fn built_in() -> Result<Vec<Program>> {
    let folder = lanecount_testkit::workspace().join("bench/programs");
    let mut programs = Vec::new();
    for entry in fs_err::read_dir(&folder)? {
        let source = entry?.file_name();
        if let Some(name) = source.to_string_lossy().strip_suffix(".cu") {
            programs.push(Program {
                name: name.into(),
                folder: folder.clone(),
                sources: vec![PathBuf::from(&source)],
                has_harness: true,
                ..Program::default()
            });
        }
    }
    programs.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(programs)
}

pub fn listed(list: &Path) -> Result<Vec<Program>> {
    let text = fs_err::read_to_string(list)?;
    let list = std::path::absolute(list)?;
    parse(&text, list.parent().expect("a file has a folder"))
        .with_context(|| format!("{} is not a valid list of programs", list.display()))
}

fn parse(text: &str, base: &Path) -> Result<Vec<Program>> {
    let mut programs: Vec<Program> = serde_json::from_str(text)?;
    ensure!(!programs.is_empty(), "it is empty");
    let mut names = BTreeSet::new();
    for program in &mut programs {
        let name = &program.name;
        ensure!(
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)),
            "the name {name:?} must consist of letters, digits, `-` and `_`"
        );
        ensure!(names.insert(name.clone()), "the name {name:?} is used twice");
        ensure!(!program.sources.is_empty(), "{name} has no sources");
        program.folder = base.join(&program.folder);
        for file in program.sources.iter().chain(&program.data) {
            let path = program.folder.join(file);
            ensure!(path.exists(), "{name} needs {}, which does not exist", path.display());
        }
    }
    Ok(programs)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_in_bench(text: &str) -> Result<Vec<Program>> {
        parse(text, &lanecount_testkit::workspace().join("bench"))
    }

    #[test]
    fn folders_are_relative_to_the_list() {
        let list = r#"[{"name": "a", "folder": "programs", "sources": ["scan.cu"]}]"#;
        let programs = parse_in_bench(list).unwrap();
        assert_eq!(programs[0].folder, lanecount_testkit::workspace().join("bench/programs"));
        assert!(!programs[0].has_harness);
    }

    #[test]
    fn a_bad_list_names_the_cause() {
        let entry = r#"{"name": "a", "sources": ["programs/scan.cu"]}"#;
        for (list, cause) in [
            ("[]", "empty"),
            (r#"[{"name": "../a", "sources": []}]"#, "letters, digits"),
            (r#"[{"name": "a", "sources": []}]"#, "no sources"),
            (r#"[{"name": "a", "sources": ["absent.cu"]}]"#, "absent.cu, which does not exist"),
            (r#"[{"name": "a", "source": "a.cu"}]"#, "unknown field `source`"),
            (&format!("[{entry}, {entry}]"), "used twice"),
        ] {
            let error = parse_in_bench(list).err().expect(list).to_string();
            assert!(error.contains(cause), "{list}: {error}");
        }
    }
}
