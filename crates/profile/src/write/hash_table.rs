//! Which bucket of an indexed profile holds which names, and in what order.
//!
//! Readers accept any order within a bucket. But `show` lists functions in the file's order, so
//! this fills its table in the same steps as llvm-profdata, whose output scripts compare.

const FIRST_SIZE: usize = 64;

pub(super) struct HashTable<'a> {
    hashes: &'a [u64],
    /// For each bucket, the entry that was added to it last.
    heads: Vec<Option<u32>>,
    /// For each entry, the one that was added to its bucket before it.
    links: Vec<Option<u32>>,
}

impl<'a> HashTable<'a> {
    pub fn new(hashes: &'a [u64]) -> Self {
        let count = hashes.len();
        let mut table = Self { hashes, heads: vec![None; FIRST_SIZE], links: vec![None; count] };
        for entry in 0..count {
            if 4 * (entry + 1) >= 3 * table.buckets() {
                table.resize(2 * table.buckets());
            }
            table.insert(entry);
        }
        let final_size = if count <= 2 { 1 } else { (count * 4 / 3 + 1).next_power_of_two() };
        if final_size != table.buckets() {
            table.resize(final_size);
        }
        table
    }

    pub fn buckets(&self) -> usize {
        self.heads.len()
    }

    /// The indices into `hashes` of the bucket's entries.
    pub fn bucket(&self, bucket: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(self.heads[bucket], |&entry| self.links[entry as usize])
            .map(|entry| entry as usize)
    }

    fn insert(&mut self, entry: usize) {
        let bucket = self.hashes[entry] as usize & (self.buckets() - 1);
        self.links[entry] = self.heads[bucket].replace(entry as u32);
    }

    fn resize(&mut self, buckets: usize) {
        let entries: Vec<_> = (0..self.buckets()).flat_map(|bucket| self.bucket(bucket)).collect();
        self.heads = vec![None; buckets];
        entries.into_iter().for_each(|entry| self.insert(entry));
    }
}
