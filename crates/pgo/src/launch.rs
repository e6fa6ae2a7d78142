//! What all launches of a kernel had in common.

use serde::{Deserialize, Serialize};

const VARIES: &str = "-";
/// As a pair of words, an address that Linux hands out has a high one in this range.
const ADDRESSES: std::ops::Range<u32> = 0x4000..0x1_0000;

/// The grid's size, the block's, and then each argument, as words of 32 bits from the lowest.
/// Its text, such as `64,1,1 256,1,1 -,- 1000`, is stored in tuning files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Launch(Vec<Vec<Option<u32>>>);

impl Launch {
    pub fn grid(&self, axis: usize) -> Option<u32> {
        self.word(0, axis)
    }

    pub fn block(&self, axis: usize) -> Option<u32> {
        self.word(1, axis)
    }

    /// The number that at most 8 bytes of an argument make.
    pub fn argument(&self, index: usize, bytes: std::ops::Range<usize>) -> Option<u64> {
        let byte = |at: usize| Some(self.word(2 + index, at / 4)?.to_le_bytes()[at % 4]);
        bytes.rev().try_fold(0, |number, at| Some(number << 8 | u64::from(byte(at)?)))
    }

    fn word(&self, group: usize, index: usize) -> Option<u32> {
        *self.0.get(group)?.get(index)?
    }

    pub fn keep_common(&mut self, other: &Self) {
        for (group, words) in self.0.iter_mut().enumerate() {
            for (index, word) in words.iter_mut().enumerate() {
                word.take_if(|word| other.word(group, index) != Some(*word));
            }
        }
    }

    /// They may be the same in a whole run, but differ in the next.
    pub fn forget_addresses(&mut self) {
        for pair in self.0.iter_mut().skip(2).flat_map(|words| words.chunks_exact_mut(2)) {
            if pair[1].is_some_and(|high| ADDRESSES.contains(&high)) {
                pair.fill(None);
            }
        }
    }
}

impl TryFrom<String> for Launch {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let word = |word: &str| (word != VARIES).then(|| word.parse()).transpose();
        let groups = text.split(' ').map(|group| group.split(',').map(word).collect());
        let groups: Result<_, std::num::ParseIntError> = groups.collect();
        groups.map(Self).map_err(|_| format!("the launch `{text}` is damaged"))
    }
}

impl From<Launch> for String {
    fn from(launch: Launch) -> Self {
        let word = |word: &Option<u32>| word.map_or(VARIES.into(), |word| word.to_string());
        let group = |words: &Vec<_>| words.iter().map(word).collect::<Vec<_>>().join(",");
        launch.0.iter().map(group).collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_repeats_and_is_no_address_is_kept() {
        // An address, a counter, the double 1.0, and a size of 64 bits.
        let [mut first, second] = [
            "8,1,1 32,1,1 512,32700 1 0,1072693248 9,0",
            "9,1,1 32,1,1 512,32700 2 0,1072693248 9,0",
        ]
        .map(|text| Launch::try_from(text.to_owned()).unwrap());
        first.forget_addresses();
        first.keep_common(&second);
        assert_eq!(first.argument(2, 0..8), Some(1.0_f64.to_bits()));
        assert_eq!(String::from(first), "-,1,1 32,1,1 -,- - 0,1072693248 9,0");
    }
}
