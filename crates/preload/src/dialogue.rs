//! What the preloaded library and `lanecount jit twin` say to each other. `lanecount-jit` shares this file.
//!
//! The library starts with a [`Program`]. The other side answers with programs to compile, for each
//! of which it gets the log and any PTX, and ends with the twin alone.

use std::io::{self, Read, Write};

/// Far above any source or PTX.
const LONGEST: u64 = 1 << 32;

/// A text that NVRTC is handed.
#[derive(Clone)]
pub struct Source {
    pub name: String,
    pub text: Vec<u8>,
}

#[derive(Clone, Default)]
pub struct Program {
    /// The main source comes first.
    pub sources: Vec<Source>,
    pub options: Vec<String>,
}

impl Program {
    /// The options, then each source's name and text.
    pub fn to_message(&self) -> Vec<Vec<u8>> {
        let sources = self.sources.iter().flat_map(|it| [it.name.clone().into(), it.text.clone()]);
        [self.options.join("\0").into()].into_iter().chain(sources).collect()
    }

    /// `None` for a message of one part, which is no program.
    pub fn from_message(message: &[Vec<u8>]) -> Option<Self> {
        let (options, sources) = message.split_first().filter(|(_, sources)| sources.len() >= 2)?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let source = |[name, body]: &[Vec<u8>; 2]| Source { name: text(name), text: body.clone() };
        let options =
            options.split(|&byte| byte == 0).filter(|it| !it.is_empty()).map(text).collect();
        Some(Self { sources: sources.as_chunks().0.iter().map(source).collect(), options })
    }
}

pub fn send(mut to: impl Write, message: &[Vec<u8>]) -> io::Result<()> {
    to.write_all(&(message.len() as u64).to_le_bytes())?;
    for part in message {
        to.write_all(&(part.len() as u64).to_le_bytes())?;
        to.write_all(part)?;
    }
    to.flush()
}

pub fn receive(mut from: impl Read) -> io::Result<Vec<Vec<u8>>> {
    let number = |from: &mut dyn Read| {
        let mut bytes = [0; 8];
        from.read_exact(&mut bytes).map(|()| u64::from_le_bytes(bytes).min(LONGEST))
    };
    let part = |from: &mut dyn Read| {
        let mut part = vec![0; number(from)? as usize];
        from.read_exact(&mut part).map(|()| part)
    };
    (0..number(&mut from)?).map(|_| part(&mut from)).collect()
}
