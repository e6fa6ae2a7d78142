//! The project's headers that a program for NVRTC includes from disk, which get marked copies.

use std::path::{Path, PathBuf};

use lanecount_profile::real_path;
use lanecount_source::{Include, includes};

use crate::Session;
use crate::dialogue::{Program, Source};

/// The values of an option, in each of its spellings.
pub fn values<'a>(
    options: &'a [String],
    short: &'a str,
    long: &'a str,
) -> impl Iterator<Item = &'a str> {
    options.iter().enumerate().filter_map(move |(index, option)| {
        let value = option.strip_prefix(long).or_else(|| option.strip_prefix(short))?;
        let value = value.trim_start_matches(['=', ' ']);
        if value.is_empty() { options.get(index + 1).map(String::as_str) } else { Some(value) }
    })
}

pub struct Headers<'a> {
    program: &'a Program,
    /// The program's own sources, then the headers on disk, each under its path.
    pub sources: Vec<Source>,
}

impl<'a> Headers<'a> {
    pub fn find(program: &'a Program, session: &Session) -> Self {
        let mut headers = Self { program, sources: program.sources.clone() };
        let mut index = 0;
        while let Some(source) = headers.sources.get(index).cloned() {
            for path in includes(&source.text)
                .filter_map(|it| headers.resolve(&source, &it))
                .collect::<Vec<_>>()
            {
                let is_new = headers.index_of(&path).is_none() && session.selects(&path);
                let text = is_new.then(|| std::fs::read(&path).ok()).flatten();
                headers
                    .sources
                    .extend(text.map(|text| Source { name: path.to_string_lossy().into(), text }));
            }
            index += 1;
        }
        headers
    }

    fn index_of(&self, path: &Path) -> Option<usize> {
        let on_disk = self.program.sources.len()..self.sources.len();
        on_disk.into_iter().find(|&index| path == Path::new(&self.sources[index].name))
    }

    /// As NVRTC does, unless it was handed the header's text.
    fn resolve(&self, from: &Source, include: &Include) -> Option<PathBuf> {
        if self.program.sources[1..].iter().any(|header| header.name == include.name) {
            return None;
        }
        let near = Path::new(&from.name).parent().filter(|_| include.is_quoted);
        let listed = values(&self.program.options, "-I", "--include-path").map(Path::new);
        near.into_iter()
            .chain(listed)
            .map(|it| it.join(&include.name))
            .find(|it| it.is_file())
            .map(real_path)
    }

    /// The program with `texts` in place of its sources' own. Copies of headers go into `folder`.
    pub fn program(
        &self,
        texts: impl Iterator<Item = Vec<u8>>,
        folder: &Path,
    ) -> std::io::Result<Program> {
        let copy = |index: usize| folder.join(format!("{index}.h"));
        let mut program = self.program.clone();
        for (index, (source, mut text)) in self.sources.iter().zip(texts).enumerate() {
            let is_copy = index >= program.sources.len();
            for include in includes(&text).collect::<Vec<_>>().into_iter().rev() {
                let Some(path) = self.resolve(source, &include) else { continue };
                // A copy is not beside the headers that its original is.
                if let Some(path) = self.index_of(&path).map(copy).or(is_copy.then_some(path)) {
                    text.splice(include.bytes, format!("\"{}\"", path.display()).into_bytes());
                }
            }
            match program.sources.get_mut(index) {
                Some(own) => own.text = text,
                None => fs_err::write(copy(index), text)?,
            }
        }
        Ok(program)
    }
}
