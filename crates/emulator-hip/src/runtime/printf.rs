//! Takes a device's `printf` message apart.

use lanecount_emulator_core::printf::{self, Arguments};

/// The arguments: one word each, except that a string lies in place, padded to whole words.
struct Words<'a>(&'a [u64]);

impl Arguments for Words<'_> {
    fn number(&mut self, _: u64) -> u64 {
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
    let to_standard_error = words.number(8) & 1 == 1;
    printf::print(&words.string(), &mut words, to_standard_error)
}
