//! Prints a device's `printf` message.

use crate::system::{self, Printable};

/// Each call takes the next.
pub trait Arguments {
    /// `bytes` is 4 or 8.
    fn number(&mut self, bytes: u64) -> u64;
    fn string(&mut self) -> Vec<u8>;
}

/// Returns the bytes printed.
pub fn print(format: &[u8], words: &mut impl Arguments, to_standard_error: bool) -> usize {
    let (mut format, mut text) = (format.iter().copied(), Vec::new());
    while let Some(byte) = format.next() {
        match byte {
            b'%' => text.extend(convert(&mut format, words)),
            _ => text.push(byte),
        }
    }
    system::print(&text, to_standard_error);
    text.len()
}

/// One conversion, from after its `%`.
fn convert(format: &mut impl Iterator<Item = u8>, words: &mut impl Arguments) -> Vec<u8> {
    let mut layout = String::new();
    let mut bits = 32;
    for letter in format.map(char::from) {
        let (unused, bytes) = (64 - bits, bits.max(32) / 8);
        let value = match letter {
            '0'..='9' | '-' | '+' | ' ' | '#' | '.' => {
                layout.push(letter);
                continue;
            }
            '*' => {
                layout += &(words.number(4) as i32).to_string();
                continue;
            }
            'h' | 'l' | 'j' | 'z' | 't' | 'L' => {
                bits = if letter == 'h' { (bits / 2).max(8) } else { 64 };
                continue;
            }
            'd' | 'i' => Printable::Integer((words.number(bytes) << unused) as i64 >> unused),
            'o' | 'u' | 'x' | 'X' => {
                Printable::Integer((words.number(bytes) << unused >> unused) as i64)
            }
            'c' => Printable::Integer(words.number(4) as i64),
            'p' => Printable::Integer(words.number(8) as i64),
            'a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' => {
                Printable::Float(f64::from_bits(words.number(8)))
            }
            's' => Printable::Text(words.string()),
            _ => return vec![letter as u8],
        };
        return system::format(&layout, letter, value);
    }
    Vec::new()
}
