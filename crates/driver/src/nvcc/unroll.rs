//! Puts `#pragma unroll` into preprocessed source, since `cicc` unrolls before there is any PTX.

use std::collections::HashMap;
use std::path::PathBuf;

use lanecount_pgo::ptx::HotLoop;
use lanecount_profile::real_path;
use lanecount_source::LineMarker;

/// Only before a loop that starts its line and has no pragma yet. The lines keep their numbers.
pub fn with_pragmas(text: &[u8], loops: &[HotLoop]) -> Vec<u8> {
    let mut wanted = HashMap::<PathBuf, HashMap<u32, u8>>::new();
    for it in loops {
        let lines = wanted.entry(real_path(&it.file)).or_default();
        lines.entry(it.line).or_insert(it.times);
    }
    let mut edited = Vec::with_capacity(text.len());
    let (mut lines, mut number, mut has_pragma) = (None, 0, false);
    for bytes in text.split_inclusive(|&byte| byte == b'\n') {
        let line = String::from_utf8_lossy(bytes);
        let line = line.trim();
        if let Some(marker) = LineMarker::read(line.as_bytes()) {
            (lines, number) = (wanted.get(&real_path(&marker.file)), marker.line);
        } else {
            let times = lines.and_then(|lines| lines.get(&number));
            if let Some(times) = times.filter(|_| !has_pragma && starts_loop(line)) {
                edited.extend(format!("#pragma unroll {times}\n#line {number}\n").bytes());
            }
            has_pragma = line.starts_with("#pragma") || (has_pragma && line.is_empty());
            number += 1;
        }
        edited.extend(bytes);
    }
    edited
}

/// A `while` that a semicolon ends may be the end of a `do`.
fn starts_loop(line: &str) -> bool {
    match line.split_once('(').map(|(keyword, _)| keyword.trim_end()) {
        Some("for") => true,
        Some("while") => !line.ends_with(';'),
        _ => false,
    }
}
