//! Arguments in files, which a command names as `@FILE`.

use std::io::{self, Write};

use tempfile::{NamedTempFile, TempPath};

use crate::job::Job;

/// Response files may name others. The limit ends a cycle.
const MOST_NESTED_FILES: usize = 16;
/// Windows takes 32,767 characters. This leaves room for quotes.
const LONGEST_COMMAND: usize = 24_000;

/// With the contents of each file that can be read in its place.
pub fn expand(arguments: &[String]) -> Vec<String> {
    expand_at(arguments, 0)
}

fn expand_at(arguments: &[String], depth: usize) -> Vec<String> {
    let expand = |argument: &String| {
        let path = argument.strip_prefix('@').filter(|_| depth < MOST_NESTED_FILES)?;
        Some(expand_at(&split(&std::fs::read(path).ok()?)?, depth + 1))
    };
    arguments.iter().flat_map(|it| expand(it).unwrap_or_else(|| vec![it.clone()])).collect()
}

/// Clang also takes CRLF, a byte order mark, and UTF-16, as PowerShell and MSBuild write it.
fn split(bytes: &[u8]) -> Option<Vec<String>> {
    let wide = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16(&Vec::from_iter(bytes.as_chunks().0.iter().copied().map(unit))).ok()
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes)?,
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => str::from_utf8(rest).ok()?.into(),
    };
    shlex::split(&text.replace("\r\n", "\n"))
}

/// The same job with its arguments in a file, if the system would refuse its length. `clang -###`
/// lists each job with all its arguments, though the user's command had them in files.
pub fn shorten(job: &Job) -> io::Result<Option<(Job, TempPath)>> {
    let length: usize = job.arguments.iter().map(|argument| argument.len() + 1).sum();
    if !cfg!(windows) || length <= LONGEST_COMMAND {
        return Ok(None);
    }
    // On Windows, clang alone reads them as on Unix.
    let is_clang = crate::compiler::Compiler::recognise(job.program.as_ref()).is_some();
    let quote = if is_clang { quote_for_unix } else { quote_for_windows };
    let mut file = NamedTempFile::new()?;
    // The mark tells Microsoft's linker that this is not in the system's code page.
    let lines: String = job.arguments.iter().map(|argument| quote(argument) + "\n").collect();
    file.write_all(format!("\u{feff}{lines}").as_bytes())?;
    let path = file.into_temp_path();
    Ok(Some((Job { arguments: vec![format!("@{}", path.display())], ..job.clone() }, path)))
}

fn quote_for_unix(argument: &str) -> String {
    format!("\"{}\"", argument.replace('\\', r"\\").replace('"', "\\\""))
}

/// Backslashes are special only before a quote.
fn quote_for_windows(argument: &str) -> String {
    let before_quote = |part: &str| [part, &part[part.trim_end_matches('\\').len()..]].concat();
    format!("\"{}\"", Vec::from_iter(argument.split('"').map(before_quote)).join("\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_save_a_file_gives_the_same_arguments() {
        let text = "\u{feff}-O2\r\n\"a b\" -fprofile-generate\r\n";
        let little = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [Vec::from(text), Vec::from(&text[3..]), little, big] {
            assert_eq!(split(&bytes).unwrap(), ["-O2", "a b", "-fprofile-generate"]);
        }
    }

    #[test]
    fn backslashes_and_quotes_are_kept() {
        assert_eq!(quote_for_windows(r#"C:\a b\"c\"#), r#""C:\a b\\\"c\\""#);
        assert_eq!(quote_for_unix(r#"C:\a b\"c\"#), r#""C:\\a b\\\"c\\""#);
    }
}
