//! Appending little-endian fields to a file in memory.

pub(crate) trait Put {
    fn put_u16(&mut self, value: u16);
    fn put_u32(&mut self, value: u32);
    fn put_u64(&mut self, value: u64);
    fn put_words(&mut self, words: &[u64]);
    /// Adds zeros until the bytes from `start` on are a multiple of eight.
    fn pad_since(&mut self, start: usize);

    fn put_padded(&mut self, bytes: &[u8]);
}

impl Put for Vec<u8> {
    fn put_u16(&mut self, value: u16) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    fn put_u32(&mut self, value: u32) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    fn put_u64(&mut self, value: u64) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    fn put_words(&mut self, words: &[u64]) {
        self.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }

    fn pad_since(&mut self, start: usize) {
        self.resize(self.len() + padding(self.len() - start), 0);
    }

    fn put_padded(&mut self, bytes: &[u8]) {
        let start = self.len();
        self.extend_from_slice(bytes);
        self.pad_since(start);
    }
}

/// The bytes that bring `length` up to a multiple of eight.
pub(crate) fn padding(length: usize) -> usize {
    length.wrapping_neg() % 8
}

/// Each id is its length, its bytes and padding, in raw and indexed profiles alike.
pub(crate) fn binary_id_section<'a>(ids: impl IntoIterator<Item = &'a Vec<u8>>) -> Vec<u8> {
    let mut section = Vec::new();
    for id in ids {
        section.put_u64(id.len() as u64);
        section.put_padded(id);
    }
    section
}

/// Separates the names in a chunk of a names section.
pub(crate) const NAME_SEPARATOR: u8 = 1;

/// One chunk, not compressed, so that an LLVM built without zlib reads it too.
pub(crate) fn name_section<'a>(names: impl IntoIterator<Item = &'a bstr::BString>) -> Vec<u8> {
    let joined = bstr::join([NAME_SEPARATOR], names);
    if joined.is_empty() {
        return joined;
    }
    // Postcard's integers are ULEB128. The second is the compressed length.
    let mut section = postcard::to_stdvec(&(joined.len(), 0_usize)).expect("integers encode");
    section.extend_from_slice(&joined);
    section
}
