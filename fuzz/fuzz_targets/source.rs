//! Any text can be marked. A zero byte, if there is one, parts the file from its preprocessed form.

#![no_main]

#[path = "../../crates/source/tests/any_text/promises.rs"]
mod promises;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    let written = parts.next().unwrap_or_default();
    promises::check(written, parts.next().unwrap_or(written));
});
