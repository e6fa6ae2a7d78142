//! The host's side of `--survive-crash`: memory into which kernels mark what they have reached.
//!
//! Under `lanecount run` it is a file, which is still there after the process has been killed.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, Write};
use std::path::PathBuf;

use lanecount_profile::device::{Manifest, Marks, Unit};

use crate::ffi::{Mapping, shareable_file};
use crate::gpu::{Result, Session};
use crate::reading::Located;

/// By manifest. The memory is never given back, since a device may still write to it.
#[derive(Default)]
pub struct Boards(BTreeMap<u64, Board>);

struct Board {
    /// The encoded manifest, then the marks.
    memory: Mapping,
    first_mark: usize,
    file: Option<PathBuf>,
}

impl Boards {
    /// Tells the unit where to write, and has it write each mark afresh.
    pub fn attach(&mut self, session: &dyn Session, unit: &Located) -> Result<()> {
        let Some((marks, mailbox)) = unit.manifest.marks.as_ref().zip(unit.mailbox) else {
            return Ok(());
        };
        let board = match self.0.entry(unit.manifest_id) {
            Entry::Occupied(board) => board.into_mut(),
            Entry::Vacant(empty) => empty.insert(Board::new(&unit.manifest, marks)?),
        };
        let mut words = vec![0; marks.mailbox_words()];
        words[0] = session.share(board.memory.bytes())? + board.first_mark as u64;
        session.write(mailbox, &words)
    }

    pub fn recover(&self) -> impl Iterator<Item = (Manifest, Unit)> {
        self.0.values().filter_map(|board| Marks::recover(&board.memory.read()).ok())
    }

    pub fn clear(&self) {
        self.0.values().for_each(|board| board.memory.zero_from(board.first_mark));
    }

    /// For when the counts are on disk, so that the marks are not added to them.
    pub fn remove_files(&mut self) {
        for file in self.0.values_mut().filter_map(|board| board.file.take()) {
            let _ = std::fs::remove_file(file);
        }
    }
}

impl Board {
    fn new(manifest: &Manifest, marks: &Marks) -> io::Result<Self> {
        let mut bytes = manifest.encode();
        let first_mark = bytes.len();
        bytes.resize(first_mark + marks.count as usize, 0);
        let (mut file, path) = match std::env::var_os(Marks::FOLDER_VARIABLE) {
            Some(folder) => {
                let (file, path) = tempfile::NamedTempFile::new_in(folder)?.keep()?;
                (file, Some(path))
            }
            None => (shareable_file()?, None),
        };
        file.write_all(&bytes)?;
        Ok(Self { memory: Mapping::of(&file, bytes.len())?, first_mark, file: path })
    }
}
