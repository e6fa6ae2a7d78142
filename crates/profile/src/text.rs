//! The text format: what its reader and writer share.

use crate::Flags;

/// Stands for the target of a value that is no instrumented function or vtable.
pub(crate) const UNKNOWN_TARGET: &str = "** External Symbol **";

pub(crate) struct HeaderLine {
    pub keyword: &'static str,
    pub flags: Flags,
    /// What llvm-profdata writes above the line.
    pub comment: &'static str,
}

/// In the order in which they are written. A line that an earlier one implies is left out.
pub(crate) const HEADER_LINES: [HeaderLine; 5] = [
    HeaderLine {
        keyword: "csir",
        flags: Flags::IR.with(Flags::CONTEXT_SENSITIVE),
        comment: "CSIR level Instrumentation Flag",
    },
    HeaderLine { keyword: "ir", flags: Flags::IR, comment: "IR level Instrumentation Flag" },
    HeaderLine {
        keyword: "entry_first",
        flags: Flags::ENTRY_FIRST,
        comment: "Always instrument the function entry block",
    },
    HeaderLine {
        keyword: "instrument_loop_entries",
        flags: Flags::LOOP_ENTRIES,
        comment: "Always instrument the loop entry blocks",
    },
    HeaderLine {
        keyword: "single_byte_coverage",
        flags: Flags::SINGLE_BYTE,
        comment: "Instrument block coverage",
    },
];
