//! The few of nvcc's options that its list of steps does not show.

use crate::job::Job;

/// Ends a cycle of option files.
const DEEPEST_FILE: u32 = 16;

/// All that nvcc reads: its two variables, the command line, and the option files that these name.
pub struct Arguments(Vec<String>);

impl Arguments {
    pub fn of(job: &Job) -> Self {
        let variable = |name| std::env::var(name).ok().and_then(|it| shlex::split(&it));
        let [before, after] = ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"].map(variable);
        let words = [before.unwrap_or_default(), job.arguments.clone(), after.unwrap_or_default()];
        Self(own_words(words.concat())).with_option_files(0)
    }

    /// nvcc has read them too, and has reported any that it could not.
    fn with_option_files(mut self, depth: u32) -> Self {
        let lists = self.values(["-optf", "--options-file"]).filter(|_| depth < DEEPEST_FILE);
        let texts = lists.flat_map(|list| list.split(',')).flat_map(fs_err::read_to_string);
        let words = own_words(texts.filter_map(|text| shlex::split(&text)).flatten().collect());
        if !words.is_empty() {
            self.0.extend(Self(words).with_option_files(depth + 1).0);
        }
        self
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Each option has a short name and a long one.
    pub fn has(&self, names: [&str; 2]) -> bool {
        self.0.iter().any(|word| names.contains(&word.as_str()))
    }

    pub fn value(&self, names: [&str; 2]) -> Option<&str> {
        self.values(names).last()
    }

    pub fn output(&self) -> Option<&str> {
        self.value(["-o", "--output-file"])
    }

    fn values(&self, names: [&str; 2]) -> impl Iterator<Item = &str> {
        self.0.iter().enumerate().filter_map(move |(index, word)| match word.split_once('=') {
            Some((name, value)) => names.contains(&name).then_some(value),
            None => {
                self.0.get(index + 1).filter(|_| names.contains(&word.as_str())).map(|it| &**it)
            }
        })
    }
}

/// Without what is passed on to another tool, as in `-Xptxas -v`.
fn own_words(mut words: Vec<String>) -> Vec<String> {
    let mut is_passed_on = false;
    words.retain(|word| {
        let names_tool =
            (word.starts_with("-X") && !word.contains('=')) || word.ends_with("-options");
        let passes_on = names_tool && !is_passed_on;
        !std::mem::replace(&mut is_passed_on, passes_on)
    });
    words
}
