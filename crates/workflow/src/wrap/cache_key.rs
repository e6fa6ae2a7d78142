//! Makes compiler caches miss when they must.
//!
//! A cache sees a shim and its arguments, but not our options, a profile that they name, lanecount
//! or the real compiler. It does hash the preprocessor's output, so a hash of those goes in there.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::{env, fs};

use bstr::ByteVec;
use lanecount_profile::name_hash;

use super::WrapError;
use super::settings::stamp;
use crate::system;

/// Anyone else who asks for `-E` gets the compiler's own output.
pub fn is_started_by_cache() -> bool {
    system::parent_program().is_some_and(|name| name.to_string_lossy().contains("ccache"))
}

/// Runs the preprocessor, and ends its output with a line marker that holds the hash. No file has
/// that name, which also keeps ccache from answering later without asking the preprocessor.
pub fn preprocess(
    mut compiler: Command,
    arguments: &[OsString],
    settings_key: u64,
) -> Result<ExitStatus, WrapError> {
    // sccache asks for no line markers, but they name the sources.
    compiler.args(arguments.iter().filter(|argument| *argument != "-P"));
    let output = compiler.stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
    let output = output
        .map_err(|source| WrapError::Start { program: compiler.get_program().into(), source })?;
    io::stdout().write_all(&output.stdout)?;
    if !output.status.success() {
        return Ok(output.status);
    }

    let marker = |text: &[u8]| -> io::Result<String> {
        // Source maps hold absolute paths.
        let surroundings = (env::current_dir()?, stamp(compiler.get_program().as_ref())?);
        let all = format!("{:?}", (settings_key, surroundings, source_hashes(text)));
        Ok(format!("\n# 1 \"lanecount-key-{:016x}\"\n", name_hash(all.as_bytes())))
    };
    match arguments.windows(2).rfind(|pair| pair[0] == "-o" && pair[1] != "-") {
        Some(pair) => {
            let marker = marker(&fs_err::read(&pair[1])?)?;
            fs_err::OpenOptions::new().append(true).open(&pair[1])?.write_all(marker.as_bytes())?;
        }
        None => io::stdout().write_all(marker(&output.stdout)?.as_bytes())?,
    }
    Ok(output.status)
}

/// Source maps hold columns and digests, which an edit changes even if the tokens stay the same.
fn source_hashes(preprocessed: &[u8]) -> Vec<u64> {
    let markers = preprocessed.split(|&byte| byte == b'\n').filter(|line| line.starts_with(b"# "));
    let names: BTreeSet<_> =
        markers.filter_map(|line| line.split(|&byte| byte == b'"').nth(1)).collect();
    let read = |name| fs::read(unescape(name).into_path_buf_lossy()).ok();
    names.into_iter().filter_map(read).map(|bytes| name_hash(&bytes)).collect()
}

/// clang writes a name's bytes outside ASCII in octal.
fn unescape(mut name: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    loop {
        let (byte, rest) = match name {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, rest)
            }
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            [] => return bytes,
        };
        bytes.push(byte);
        name = rest;
    }
}
