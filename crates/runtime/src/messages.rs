//! All that the runtime ever prints.

use std::fmt::Display;
use std::io::{Write, stderr};
use std::sync::Once;

/// Only the first warning is printed, unless the user asked for more.
pub fn warn(message: impl Display) {
    static FIRST: Once = Once::new();
    if FIRST.is_completed() {
        note(&message);
    }
    FIRST.call_once(|| print("warning", message));
}

pub fn note(message: impl Display) {
    if std::env::var_os("LLVM_PROFILE_VERBOSE").is_some() {
        print("note", message);
    }
}

fn print(level: &str, message: impl Display) {
    let _ = stderr().write_all(format!("lanecount: {level}: {message}\n").as_bytes());
}
