//! Prints a device's `printf` message.

use crate::system::{self, Printable};

/// The arguments: one word each, except that a string lies in place, padded to whole words.
struct Words<'a>(&'a [u64]);

impl Words<'_> {
    fn next(&mut self) -> u64 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    fn string(&mut self) -> Vec<u8> {
        let bytes = self.0.iter().flat_map(|word| word.to_le_bytes());
        let string: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        self.0 = self.0.get(string.len() / 8 + 1..).unwrap_or_default();
        string
    }
}

/// Takes a word that chooses the stream, the format and the arguments. Returns the bytes printed.
pub fn print(message: &[u64]) -> usize {
    let mut words = Words(message);
    let to_standard_error = words.next() & 1 == 1;
    let mut format = words.string().into_iter();
    let mut text = Vec::new();
    while let Some(byte) = format.next() {
        match byte {
            b'%' => text.extend(convert(&mut format, &mut words)),
            _ => text.push(byte),
        }
    }
    system::print(&text, to_standard_error);
    text.len()
}

/// One conversion, from after its `%`.
fn convert(format: &mut impl Iterator<Item = u8>, words: &mut Words) -> Vec<u8> {
    let mut layout = String::new();
    let mut bits = 32;
    for letter in format.map(char::from) {
        let unused = 64 - bits;
        let value = match letter {
            '0'..='9' | '-' | '+' | ' ' | '#' | '.' => {
                layout.push(letter);
                continue;
            }
            '*' => {
                layout += &(words.next() as i32).to_string();
                continue;
            }
            'h' | 'l' | 'j' | 'z' | 't' | 'L' => {
                bits = if letter == 'h' { (bits / 2).max(8) } else { 64 };
                continue;
            }
            'd' | 'i' => Printable::Integer((words.next() << unused) as i64 >> unused),
            'o' | 'u' | 'x' | 'X' => Printable::Integer((words.next() << unused >> unused) as i64),
            'c' | 'p' => Printable::Integer(words.next() as i64),
            'a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' => {
                Printable::Float(f64::from_bits(words.next()))
            }
            's' => Printable::Text(words.string()),
            _ => return vec![letter as u8],
        };
        return system::format(&layout, letter, value);
    }
    Vec::new()
}
