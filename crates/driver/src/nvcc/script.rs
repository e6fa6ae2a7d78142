//! The steps that `nvcc --dryrun` lists. nvcc hands each to the shell, and so do we.

use std::path::Path;
use std::process::{Command, Output};

use crate::error::Failure;
use crate::job::{Job, NESTED};
use crate::transcript::succeed;

const DEPENDENCIES: &str = "-- Filter Dependencies --";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Preprocess,
    /// nvcc does this itself, so the line is no command.
    Dependencies,
    /// `cudafe++`, which writes the host's half of a unit.
    Split,
    /// `cicc`, which writes PTX.
    Device,
    /// `ptxas`
    Assemble,
    /// The host compiler, on a unit's host half or on a plain source.
    Host,
    /// The host compiler, making an object of device code alone.
    Embed,
    FinalLink,
    /// Of a temporary file, which may not exist.
    Removal,
    Other,
}

pub struct Step {
    pub stage: Stage,
    pub line: String,
    /// The line's words, without the shell's expansions.
    pub job: Job,
    /// The file that it compiles.
    pub input: String,
}

#[derive(Default)]
pub struct Script {
    variables: Vec<(String, String)>,
    pub steps: Vec<Step>,
    /// nvcc's own warnings, and with `listing` what it prints when it is verbose.
    pub messages: String,
    pub listing: String,
    /// Whether `--threads` lets steps run at once.
    pub is_parallel: bool,
}

impl Script {
    /// `None` if nvcc refuses the command, which it then should say itself.
    pub fn of(job: &Job, scratch: &Path) -> Result<Option<Self>, Failure> {
        let mut command = Command::new(&job.program);
        command.arg("--dryrun").args(&job.arguments).env("TMPDIR", scratch).env(NESTED, "1");
        let Ok(output) = succeed(job.name(), &mut command) else { return Ok(None) };
        let mut script = Self::default();
        for line in String::from_utf8_lossy(&output.stderr).split_inclusive('\n') {
            match line.strip_prefix("#$ ") {
                Some(step) => {
                    script.listing += line;
                    script.read(step.trim_end_matches('\n'))?;
                }
                None => script.messages += line,
            }
        }
        Ok(Some(script))
    }

    fn read(&mut self, line: &str) -> Result<(), Failure> {
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if let Some((name, value)) = line.split_once('=').filter(|(name, _)| is_name(name)) {
            self.variables.push((name.into(), value.into()));
            return Ok(());
        }
        // With threads, nvcc holds each step's messages in files.
        let held = line.rsplit_once(" > ").filter(|(_, files)| files.ends_with("_stderr"));
        self.is_parallel |= held.is_some();
        let line = held.map_or(line, |(command, _)| command);
        let words = if line.starts_with(DEPENDENCIES) {
            Some(line.splitn(2, " > ").map(String::from).collect())
        } else {
            shlex::split(line)
        };
        let job = words
            .and_then(Job::from_words)
            .ok_or_else(|| Failure::Ours(format!("nvcc listed an unknown step: {line}")))?;
        let input = self.input_of(&job).into();
        self.steps.push(Step { stage: stage(&job), line: line.into(), job, input });
        Ok(())
    }

    /// Releases differ in where they put it. It is what an earlier step wrote, or else a file.
    fn input_of<'a>(&self, job: &'a Job) -> &'a str {
        let is_operand = |pair: &&[String]| {
            !pair[1].starts_with('-') && pair[0] != "-o" && !pair[0].ends_with("_name")
        };
        let operands = || job.arguments.windows(2).rev().filter(is_operand).map(|pair| &*pair[1]);
        let is_written = |word: &&str| self.steps.iter().any(|step| step.writes(word));
        operands()
            .find(is_written)
            .or_else(|| operands().find(|word| Path::new(word).is_file()))
            .unwrap_or_default()
    }

    /// Runs a step with more arguments at its end.
    pub fn run(&self, step: &Step, extra: &[impl AsRef<str>]) -> Result<Output, Failure> {
        let mut command = Command::new("sh");
        command.arg("-c").arg(format!("{} \"$@\"", step.line)).arg("sh").env(NESTED, "1");
        command.args(extra.iter().map(AsRef::as_ref)).envs(self.variables.iter().cloned());
        succeed(step.job.name(), &mut command)
    }

    /// Runs a step with `text` in place of its input, which an earlier step must have written.
    pub fn run_on(
        &self,
        step: &Step,
        text: &[u8],
        extra: &[impl AsRef<str>],
    ) -> Result<Output, Failure> {
        let input = self.own_input(step)?;
        let original = format!("{input}.lanecount");
        fs_err::rename(input, &original)?;
        let output =
            fs_err::write(input, text).map_err(Failure::from).and_then(|()| self.run(step, extra));
        fs_err::rename(original, input)?;
        output
    }

    /// The path of a program that nvcc would find.
    pub fn find(&self, program: &str) -> Result<String, Failure> {
        let path = self.variables.iter().rfind(|(name, _)| name == "PATH");
        let path = path.map(|(_, path)| path.into()).or(std::env::var_os("PATH"));
        let found = which::which_in(program, path, ".");
        Ok(found
            .map_err(|error| Failure::Ours(format!("{program}: {error}")))?
            .display()
            .to_string())
    }

    /// A step's input, if an earlier step wrote it, so that we may change it.
    pub fn own_input<'a>(&self, step: &'a Step) -> Result<&'a str, Failure> {
        let is_own = self.steps.iter().any(|it| it.writes(&step.input));
        is_own
            .then_some(&*step.input)
            .ok_or(Failure::Ours("its source was preprocessed already".into()))
    }

    pub fn in_stage(&self, stage: Stage) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(move |step| step.stage == stage)
    }
}

impl Step {
    fn writes(&self, file: &str) -> bool {
        self.output() == file || (self.stage == Stage::Split && self.host_half() == file)
    }

    /// The file that `cudafe++` writes for the host's compiler.
    pub fn host_half(&self) -> &str {
        self.job.value("--gen_c_file_name").unwrap_or_default()
    }

    /// The same step, with other arguments.
    pub fn edited(&self, edit: impl Fn(&str) -> String) -> Result<Self, Failure> {
        let line = edit(&self.line);
        let job = shlex::split(&line).and_then(Job::from_words);
        let job =
            job.ok_or_else(|| Failure::Ours(format!("nvcc listed an unknown step: {line}")))?;
        Ok(Self { stage: self.stage, line, job, input: self.input.clone() })
    }

    pub fn output(&self) -> &str {
        self.job.value("-o").unwrap_or_default()
    }

    /// The source of the unit that `cudafe++` or `cicc` works on.
    pub fn unit(&self) -> &str {
        self.job.value("--orig_src_path_name").unwrap_or_default()
    }
}

fn stage(job: &Job) -> Stage {
    match job.name() {
        DEPENDENCIES => Stage::Dependencies,
        "cudafe++" => Stage::Split,
        "cicc" => Stage::Device,
        "ptxas" => Stage::Assemble,
        "rm" => Stage::Removal,
        "nvlink" | "fatbinary" => Stage::Other,
        _ if job.has("-E") => Stage::Preprocess,
        _ if job.joined("-DFATBINFILE=").is_some() => Stage::Embed,
        _ if job.has("-c") => Stage::Host,
        _ if job.has("-Wl,--start-group") && !job.has("-r") => Stage::FinalLink,
        _ => Stage::Other,
    }
}
