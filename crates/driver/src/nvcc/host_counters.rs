//! Counts the host's code from the marks in its source: a unit's host half, or a plain source.

use std::cell::Cell;
use std::path::Path;
use std::process::Output;

use lanecount_profile::device::NotMeasured;
use lanecount_source::{Language, Marked, Options};

use super::host_manifest;
use super::marking::{self, Compile};
use super::script::{Script, Stage, Step};
use crate::error::Failure;
use crate::job::Job;
use crate::scope::Scope;
use crate::transcript::{Transcript, run_quietly};

/// With these, a compile has results or messages that marks would change.
const PARTICULAR: [&str; 5] = ["-W", "-pedantic", "-gsplit-dwarf", "--coverage", "-ftest-coverage"];

pub struct HostBuild<'a> {
    script: &'a Script,
    /// The host compiler's step, and for a CUDA source the one that writes its input.
    step: &'a Step,
    split: Option<&'a Step>,
    scope: Scope<'a>,
    mcdc: bool,
    scratch: &'a Path,
    /// The preprocessed source and its marks, once they are known.
    marked: Option<(Vec<u8>, Marked)>,
    /// Whether the compiler's input is, for now, made from the marked text.
    has_marked_input: Cell<bool>,
}

struct Compilation<'a> {
    build: &'a HostBuild<'a>,
    source: &'a [u8],
    /// What the host's half ends with in any case.
    ending: &'a str,
    /// The first marked text has been split already.
    is_first: Cell<bool>,
}

impl<'a> HostBuild<'a> {
    pub fn new(
        script: &'a Script,
        step: &'a Step,
        scope: Scope<'a>,
        mcdc: bool,
        scratch: &'a Path,
    ) -> Self {
        let split = script.in_stage(Stage::Split).find(|split| split.host_half() == step.input);
        Self {
            script,
            step,
            split,
            scope,
            mcdc,
            scratch,
            marked: None,
            has_marked_input: Cell::new(false),
        }
    }

    fn mark(&self, source: &[u8], language: Language) -> Marked {
        marking::mark(source, Options { mcdc: self.mcdc, ..Options::host(language) }, &self.scope)
    }

    /// Runs `cudafe++`. It is as slow as a compile, so it gets the marked text at once if it can.
    pub fn split(&mut self, split: &Step, transcript: &mut Transcript) -> Result<(), Failure> {
        let source = fs_err::read(&split.input)?;
        let marked = self.mark(&source, Language::Cuda);
        let attempt = (marked.has_marks() && !self.is_particular())
            .then(|| self.script.run_on(split, &marking::text_of(&marked, &source), &[""; 0]));
        let output =
            attempt.and_then(Result::ok).filter(|output| marking::is_faithful(&marked, output));
        self.has_marked_input.set(output.is_some());
        transcript.keep(output.map_or_else(|| self.script.run(split, &[""; 0]), Ok)?);
        self.marked = Some((source, marked));
        Ok(())
    }

    /// Runs `cudafe++` again, in silence. The device's code has the name that the first run gave.
    fn split_again(&self, split: &Step, marked_text: Option<&[u8]>) -> Result<Output, Failure> {
        let again = split.edited(|line| line.replace(" --gen_module_id_file ", " -w "))?;
        self.has_marked_input.set(marked_text.is_some());
        match marked_text {
            Some(text) => self.script.run_on(&again, text, &[""; 0]),
            None => self.script.run(&again, &[""; 0]),
        }
    }

    /// `ending` goes after a host half. Returns a warning if not all could be measured.
    pub fn run(
        mut self,
        ending: &str,
        transcript: &mut Transcript,
    ) -> Result<Option<String>, Failure> {
        let mut said = Transcript::default();
        let failure = match self.run_marked(ending, &mut said) {
            Ok(warning) => {
                transcript.append(said);
                return Ok(warning);
            }
            Err(failure) => failure,
        };
        let what = self.scope.source.to_string_lossy().into_owned();
        let warning = format!("the host code of {what} is not measured: {failure}");
        let why = NotMeasured { what, reason: format!("its host code has no counters: {failure}") };
        transcript.keep(self.run_plain(
            &[ending, &host_manifest::not_measured(why, self.scope.build())].concat(),
        )?);
        Ok(Some(warning))
    }

    /// `ending` holds the manifests, if there are any.
    pub fn run_plain(&self, ending: &str) -> Result<Output, Failure> {
        if let Some(split) = self.split {
            if self.has_marked_input.get() {
                self.split_again(split, None)?;
            }
            return self.compile_half(ending, None);
        }
        let header = self.scratch.join("counters.h");
        fs_err::write(&header, ending)?;
        let flags = ["-include", &header.to_string_lossy()];
        self.script.run(self.step, if ending.is_empty() { &[] } else { &flags })
    }

    fn compile_half(&self, ending: &str, flag: Option<&str>) -> Result<Output, Failure> {
        let half = fs_err::read(&self.step.input)?;
        self.script.run_on(self.step, &[&half, ending.as_bytes()].concat(), flag.as_slice())
    }

    fn run_marked(
        &mut self,
        ending: &str,
        said: &mut Transcript,
    ) -> Result<Option<String>, Failure> {
        let language = match self.step.job.value("-x") {
            Some("c++") if self.split.is_none() => Some(Language::Cpp),
            Some("c") => Some(Language::C),
            _ => None,
        };
        if let Some(language) = language {
            let source = self.preprocess()?;
            let marked = self.mark(&source, language);
            self.marked = Some((source, marked));
        }
        let has_functions = |(_, it): &(_, Marked)| it.has_marks() || it.refused().next().is_some();
        let Some((source, mut marked)) = self.marked.take().filter(has_functions) else {
            said.keep(self.run_plain(ending)?);
            return Ok(None);
        };
        let is_first = Cell::new(self.has_marked_input.get());
        let compilation = Compilation { build: self, source: &source, ending, is_first };
        let mut object = marking::compile(&compilation, &mut marked, said)?;
        if language != Some(Language::C) {
            host_manifest::revise(&mut object, &marked, self.scope.build());
        }
        fs_err::write(self.step.output(), object)?;
        Ok(marking::warning(&marked))
    }

    fn is_particular(&self) -> bool {
        let is_particular = |word: &String| {
            PARTICULAR.iter().any(|start| word.starts_with(start))
                && !word.starts_with("-Wno-")
                && word.get(3..4) != Some(",")
        };
        self.step.job.arguments.iter().any(is_particular)
    }

    fn compiler(&self) -> Result<Job, Failure> {
        let job =
            Job { program: self.script.find(&self.step.job.program)?, ..self.step.job.clone() };
        Ok(job.without(|word| word == self.step.input).without_pairs(&["-x"]))
    }

    fn preprocess(&self) -> Result<Vec<u8>, Failure> {
        let output = self.scratch.join("host.ii");
        let job = self.compiler()?.without(|word| word == "-c").with_path("-o", &output);
        run_quietly(&job.with([
            "-E",
            "-x",
            self.step.job.value("-x").unwrap_or_default(),
            &self.step.input,
        ]))?;
        Ok(fs_err::read(output)?)
    }
}

impl Compile for Compilation<'_> {
    type Result = Vec<u8>;

    fn marked(&self, marked: &Marked, is_quiet: bool) -> Result<(Vec<u8>, Output), Failure> {
        let &HostBuild { step, split, scratch, .. } = self.build;
        let is_c = marked.options.language == Language::C;
        let mut counters = host_manifest::counters(marked, self.build.scope.build());
        counters += if is_c { "" } else { include_str!("../../templates/host_marks.h") };
        let (text, quiet) = (marking::text_of(marked, self.source), is_quiet.then_some("-w"));
        let output = if let Some(split) = split {
            if !self.is_first.take() {
                self.build.split_again(split, Some(&text))?;
            }
            self.build.compile_half(&[self.ending, &counters].concat(), quiet)?
        } else {
            let path = scratch.join("marked.ii");
            fs_err::write(&path, [&text, counters.as_bytes()].concat())?;
            let language = if is_c { "cpp-output" } else { "c++-cpp-output" };
            let job =
                self.build.compiler()?.with(quiet).with(["-x", language, &path.to_string_lossy()]);
            run_quietly(&job)?
        };
        Ok((fs_err::read(step.output())?, output))
    }

    fn plain(&self) -> Result<Output, Failure> {
        self.build.run_plain("")
    }

    fn is_particular(&self) -> bool {
        self.build.is_particular()
    }
}
