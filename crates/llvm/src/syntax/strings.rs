//! LLVM's string literals, in which `\` is followed by `\` or by two hexadecimal digits.

use std::fmt::Write;

/// The bytes of a literal, given with or without its quotes.
pub fn unescape(literal: &str) -> Vec<u8> {
    let mut rest = literal.trim_matches('"').as_bytes();
    let mut bytes = Vec::with_capacity(rest.len());
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    while let [first, after @ ..] = rest {
        let (byte, length) = match (first, after) {
            (b'\\', [b'\\', ..]) => (b'\\', 2),
            (b'\\', [high, low, ..]) if let Some((high, low)) = digit(high).zip(digit(low)) => {
                ((high * 16 + low) as u8, 3)
            }
            _ => (*first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}

/// What goes between a literal's quotes.
pub fn escape(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for &byte in bytes {
        if byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\') {
            text.push(byte.into());
        } else {
            let _ = write!(text, "\\{byte:02X}");
        }
    }
    text
}
