//! One command, in a form that can be read and changed.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// Set for all that we start. A compiler may reach a shim, which must not do our work again.
pub const NESTED: &str = "LANECOUNT_NESTED";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    pub program: String,
    pub arguments: Vec<String>,
}

impl Job {
    pub fn from_os(program: &OsString, arguments: &[OsString]) -> Option<Self> {
        let text = |word: &OsString| word.to_str().map(String::from);
        Some(Self {
            program: text(program)?,
            arguments: arguments.iter().map(text).collect::<Option<_>>()?,
        })
    }

    pub fn from_words(words: Vec<String>) -> Option<Self> {
        let mut words = words.into_iter();
        Some(Self { program: words.next()?, arguments: words.collect() })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).env(NESTED, "1");
        command
    }

    /// The program's, without its folder and without `.exe`.
    pub fn name(&self) -> &str {
        let name = self.program.rsplit(std::path::is_separator).next().unwrap_or_default();
        let is_exe = |(_, ending): &(&str, &str)| ending.eq_ignore_ascii_case("exe");
        name.rsplit_once('.').filter(is_exe).map_or(name, |(name, _)| name)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.arguments.iter().any(|argument| argument == flag)
    }

    /// The argument after each `flag`.
    pub fn values(&self, flag: &str) -> impl Iterator<Item = &str> {
        self.arguments.windows(2).filter(move |pair| pair[0] == flag).map(|pair| &*pair[1])
    }

    pub fn value(&self, flag: &str) -> Option<&str> {
        self.values(flag).last()
    }

    /// The rest of the last argument that starts with `prefix`.
    pub fn joined(&self, prefix: &str) -> Option<&str> {
        self.arguments.iter().rev().find_map(|argument| argument.strip_prefix(prefix))
    }

    pub fn with<S: Into<String>>(mut self, arguments: impl IntoIterator<Item = S>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    pub fn without(mut self, unwanted: impl Fn(&str) -> bool) -> Self {
        self.arguments.retain(|argument| !unwanted(argument));
        self
    }

    /// Removes these flags, each with the argument after it.
    pub fn without_pairs(mut self, flags: &[&str]) -> Self {
        let mut is_value = false;
        self.arguments.retain(|argument| {
            let is_flag = !is_value && flags.contains(&argument.as_str());
            !std::mem::replace(&mut is_value, is_flag) && !is_flag
        });
        self
    }

    /// Gives `flag` this path, in place of any other.
    pub fn with_path(self, flag: &str, path: &Path) -> Self {
        self.without_pairs(&[flag]).with([flag, &path.to_string_lossy()])
    }
}
