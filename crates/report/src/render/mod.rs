//! One renderer for each format.

mod cobertura;
mod coverage_py;
mod html;
mod json;
mod lcov;
mod listing;
mod markdown;
mod mcdc;
mod text;
mod words;
mod work;

use std::io::{ErrorKind, Write};
use std::path::Path;

use lanecount_profile::write_atomically;
pub use mcdc::all_unshown;
pub use text::summary;
pub use words::{places_never_run, printable};

use crate::{Diff, Error, Report};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    /// Text, followed by every source line with its counts.
    AnnotatedText,
    Json,
    Lcov,
    Cobertura,
    Html,
    Markdown,
    CoveragePy,
}

impl Report {
    /// Writes to `output`, which is a folder for HTML, or else to standard output.
    pub fn write(
        &self,
        format: Format,
        diff: Option<&Diff>,
        output: Option<&Path>,
    ) -> Result<(), Error> {
        let text = match format {
            Format::Text | Format::AnnotatedText => {
                let styled = text::render(self, diff, format == Format::AnnotatedText);
                match output {
                    Some(_) => anstream::adapter::strip_str(&styled).to_string(),
                    None => return print(anstream::stdout(), &styled),
                }
            }
            Format::Json => json::render(self, diff),
            Format::Lcov | Format::Cobertura | Format::CoveragePy | Format::Markdown
                if diff.is_some() =>
            {
                return Err(Error::DiffFormat);
            }
            Format::Markdown => markdown::render(self),
            Format::Lcov => lcov::render(self),
            Format::Cobertura => cobertura::render(self),
            Format::CoveragePy => return coverage_py::write(self, output),
            Format::Html => return html::write(self, diff, output.ok_or(Error::HtmlNeedsFolder)?),
        };
        match output {
            Some(path) => save(path, &text),
            None => print(std::io::stdout(), &text),
        }
    }

    /// What the user should be told on standard error, since `format` will not tell them.
    pub fn warnings(&self, format: Format) -> Vec<String> {
        let mut warnings = self.notes.warnings.clone();
        if matches!(format, Format::Lcov | Format::Cobertura | Format::CoveragePy) {
            warnings.extend(self.notes.sampling_label());
            warnings.extend(self.notes.emulated.then(|| words::EMULATED_NOTE.into()));
            warnings.extend(self.notes.gaps().iter().map(|gap| format!("not measured: {gap}")));
        }
        warnings.iter().map(|warning| words::printable(warning)).collect()
    }
}

fn save(path: &Path, text: &str) -> Result<(), Error> {
    write_atomically(path, text).map_err(|error| Error::file(path, error))
}

/// A reader that has had enough, such as `head`, is no failure.
fn print(mut stream: impl Write, text: &str) -> Result<(), Error> {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::file("standard output", error))
        }
        _ => Ok(()),
    }
}
