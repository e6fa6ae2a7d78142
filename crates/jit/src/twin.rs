//! Makes the twin of a program for NVRTC: the same source as PTX, with marks or with lines.
//!
//! The preloaded library has the program's own NVRTC, and compiles what it is asked to here.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use lanecount_profile::device::{Detail, Mode};
use lanecount_profile::{name_hash, real_path, write_atomically};
use lanecount_ptx::PRELUDE_FILE;
use lanecount_source::{Conditionals, Macros, Marked, Options, ProjectFile};

use crate::dialogue::{Program, Source, receive, send};
use crate::headers::{Headers, values};
use crate::{Result, Session, marks};

/// A twin with marks ends in this, and then their description as JSON.
pub const DESCRIPTION: &str = "\n// lanecount-source ";
const LINES: &str = "-lineinfo";

/// Gives PTX, or else the compiler's messages.
type Compile<'a> = &'a mut dyn FnMut(&Program) -> std::result::Result<String, String>;

impl Session {
    /// Ends without a twin if there can be none.
    pub fn make_twin(&self, mut from: impl Read, mut to: impl Write) -> Result<()> {
        let mut program =
            Program::from_message(&receive(&mut from)?).ok_or(io::Error::other("no program"))?;
        program.options = for_ptx(program.options);
        let mut compile = |program: &Program| {
            let answer = send(&mut to, &program.to_message()).and_then(|()| receive(&mut from));
            let text = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).into_owned();
            let answer = answer.map_err(|error| error.to_string())?;
            answer.get(1).map(text).ok_or_else(|| answer.first().map(text).unwrap_or_default())
        };
        // Python's hooks have marked what they generate.
        let has_marks = String::from_utf8_lossy(&program.sources[0].text).contains(marks::MARK);
        let twin = if has_marks || self.stored.settings.mode == Mode::Profile {
            compile(&program).ok().map(|ptx| self.with_files(ptx, &program.sources)).transpose()?
        } else {
            self.marked_twin(&program, &mut compile)?
        };
        Ok(twin.map_or(Ok(()), |twin| send(to, &[twin.into()]))?)
    }

    fn marked_twin(&self, program: &Program, compile: Compile) -> Result<Option<String>> {
        let (headers, folder) = (Headers::find(program, self), tempfile::tempdir_in(&self.folder)?);
        let sources = &headers.sources;
        let mut conditionals = Conditionals::default();
        let mut probes: Vec<Vec<u8>> =
            sources.iter().map(|it| conditionals.probe(&it.text)).collect();
        if !conditionals.are_known() {
            probes[0].extend(b"\n#error That is all.\n");
            let mut probe = headers.program(probes.into_iter(), folder.path())?;
            probe.options.retain(|option| !matches!(&**option, "-w" | "--disable-warnings"));
            conditionals.learn(&compile(&probe).err().unwrap_or_default());
        }

        let macros = macros_of(program, sources);
        let mut marked =
            Marked::new(Options::device(self.stored.settings.detail != Detail::Hits, false));
        let mut paths = HashMap::new();
        for source in sources {
            let mut project = |name: &str, _| {
                let path =
                    if name == source.name { self.file_of(source).ok()? } else { real_path(name) };
                let file = ProjectFile {
                    path: path.to_string_lossy().into(),
                    text: std::fs::read(&path).ok(),
                };
                paths.insert(name.to_owned(), file.path.clone());
                self.selects(&path).then_some(file)
            };
            marked.add_written(
                (&source.name, &source.text),
                &mut conditionals,
                &macros,
                &mut project,
            );
        }

        let mut attempt = |marked: &Marked| {
            let text = |(index, source): (usize, &Source)| {
                let prelude = (index == 0)
                    .then(|| format!("#line 1 \"{PRELUDE_FILE}\"\n{}", marked.prelude()));
                let opening = format!("{}#line 1 {:?}\n", prelude.unwrap_or_default(), source.name);
                let text = marked.apply(index, &source.text);
                [opening.as_bytes(), text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text)]
                    .concat()
            };
            compile(
                &headers
                    .program(sources.iter().enumerate().map(text), folder.path())
                    .map_err(|it| it.to_string())?,
            )
        };
        let path_of = |name: &str| paths.get(name).cloned().unwrap_or_default();
        let ptx = attempt(&marked).or_else(|messages| marked.settle(messages, path_of, attempt));
        let description = serde_json::to_string(&marked)?;
        Ok(ptx.ok().map(|ptx| [&ptx, DESCRIPTION, &description].concat()))
    }

    /// The file that a source is named after if that has its text, and else a copy.
    pub(crate) fn file_of(&self, Source { name, text }: &Source) -> io::Result<PathBuf> {
        let claimed = real_path(name);
        if claimed.is_file() && std::fs::read(&claimed).is_ok_and(|file| file == *text) {
            return Ok(claimed);
        }
        let folder = real_path(self.folder.join(format!("kept/sources/{:016x}", name_hash(text))));
        let copy = folder.join(claimed.file_name().unwrap_or_default());
        if !copy.exists() {
            fs_err::create_dir_all(folder)?;
            write_atomically(&copy, text)?;
        }
        Ok(copy)
    }

    /// Gives each source that is no file one, so that a report can show it.
    fn with_files(&self, mut twin: String, sources: &[Source]) -> io::Result<String> {
        let quoted = |path: &Path| format!("\"{}\"", path.display());
        for source in sources {
            let claimed = quoted(&std::path::absolute(&source.name)?);
            if twin.contains(&claimed) {
                twin = twin.replace(&claimed, &quoted(&self.file_of(source)?));
            }
        }
        Ok(twin)
    }
}

/// A precompiled header belongs to the program's own options, and machine code is not needed.
fn for_ptx(mut options: Vec<String>) -> Vec<String> {
    options.retain(|option| {
        let name = option.trim_start_matches('-').split('=').next().unwrap_or_default();
        !["pch", "use-pch", "create-pch", "lineinfo", "generate-line-info"].contains(&name)
    });
    let names_target =
        |it: &&mut String| (it.contains("arch") || it.starts_with("sm_")) && !it.contains('/');
    options.iter_mut().filter(names_target).for_each(|it| *it = it.replace("sm_", "compute_"));
    options.push(LINES.into());
    options
}

fn macros_of(program: &Program, sources: &[Source]) -> Macros {
    let mut macros = Macros::default();
    for definition in values(&program.options, "-D", "--define-macro") {
        macros.add(format!("#define {}", definition.replacen('=', " ", 1)).as_bytes());
    }
    // Twice, since a macro may use one that comes later.
    sources.iter().rev().chain(sources).for_each(|source| macros.add(&source.text));
    macros
}
