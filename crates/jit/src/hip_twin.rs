//! Makes the twin of an object of hipRTC's: the same source, compiled with counters.
//!
//! The preloaded library runs the program's own compiler for us, on one input at a time. As in
//! `lanecount cc`, clang places the counters, and we lower them around its optimiser.

use std::io::{self, Read, Write};
use std::path::{Component, Path};

use bstr::ByteSlice;
use lanecount_llvm::{FileRole, Marked, Options};
use lanecount_profile::device::{Build, Mode, SourceMap};
use lanecount_profile::name_hash;

use crate::dialogue::{Program, Source, receive, send};
use crate::session::Gap;
use crate::{Error, Result, Session};

/// Is in each line that hipRTC appends to the source for a name expression.
const NAME_EXPRESSION: &str = "__amdgcn_name_expr_";
const OWN_HEADER: &str = "hiprtc_runtime.h";
const AS_TEXT: [&str; 2] = ["-Xclang", "-emit-llvm"];

type Compile<'a> = &'a mut dyn FnMut(Program) -> Result<Vec<u8>>;

impl Session {
    /// On failure, the program is listed as not measured.
    pub fn make_hip_twin(&self, mut from: impl Read, mut to: impl Write) -> Result<()> {
        let program =
            Program::from_message(&receive(&mut from)?).ok_or(io::Error::other("no program"))?;
        let mut compile = |program: Program| {
            send(&mut to, &program.to_message())?;
            let mut answer = receive(&mut from)?.into_iter();
            let log = answer.next().unwrap_or_default();
            let complaint =
                || log.lines().find(|line| line.contains_str("error")).unwrap_or_default();
            answer.next().ok_or_else(|| Error::Refused(complaint().to_str_lossy().into()))
        };
        match self.counted_object(&program, &mut compile) {
            Ok(object) => Ok(send(to, &[object])?),
            Err(error) => {
                let (kernel, reason) = (&program.sources[0].name, &error.to_string());
                self.note(Gap { kernel, reason, outline: "" })
            }
        }
    }

    fn counted_object(&self, program: &Program, compile: Compile) -> Result<Vec<u8>> {
        let (settings, scratch) = (&self.stored.settings, tempfile::tempdir_in(&self.folder)?);
        let target = program.options[0].trim_start_matches("--offload-arch=");
        let processor = target.split(':').next().unwrap_or_default();
        let front = self.front_end(program, scratch.path(), compile)?;

        let wave_size = if front.contains("+wavefrontsize32") { 32 } else { 64 };
        let outside =
            if settings.mode == Mode::Profile { FileRole::System } else { FileRole::Ignored };
        let options = Options {
            unit_id: name_hash(&program.to_message().concat()),
            target: processor,
            wave_size,
            raw_version: 10,
            detail: settings.detail,
            wants_uniform: false,
            sample_bits: 0,
            survive_crash: false,
            relocatable: false,
            device_only: true,
            drop_debug_info: true,
            outline: &SourceMap::empty(processor, wave_size, Mode::Coverage),
            build: &Build::default,
            role_of: &|path| if self.selects(path) { FileRole::Measured } else { outside },
        };
        // The user's functions are `optnone` at -O0, whose code generator needs too much stack.
        let level = program.options.iter().rfind(|it| it.starts_with("-O"));
        let level = level.filter(|&it| it != "-O0").map_or("-O1", |it| it);
        let from_ir = |text: String, more: &[&str]| {
            let own = [
                "--target=amdgcn-amd-amdhsa",
                &format!("-mcpu={target}"),
                "-nogpulib",
                "-w",
                level,
                "-x",
                "ir",
            ];
            let options = own.iter().chain(more).map(|&it| it.into());
            let options = program.options[1..].iter().cloned().chain(options).collect();
            Program {
                sources: vec![Source { name: "counted.ll".into(), text: text.into() }],
                options,
            }
        };
        let (marked, text) = Marked::new(&front, &options)?;
        let optimised = compile(from_ir(text, &AS_TEXT))?;
        compile(from_ir(marked.lower(&optimised.to_str_lossy())?.text, &[]))
    }

    /// The module as soon as clang has placed its counters.
    fn front_end(&self, program: &Program, scratch: &Path, compile: Compile) -> Result<String> {
        let mut program = self.with_lasting_names(program, scratch)?;
        let dumps = scratch.join("dumps");
        let to_dumps = format!("-ir-dump-directory={}", dumps.display());
        let placing: &[&str] = match self.stored.settings.mode {
            Mode::Coverage => {
                &["-fprofile-instrument=clang", "-fcoverage-mapping", "-disable-llvm-passes"]
            }
            Mode::Profile => &[
                "-fprofile-instrument=llvm",
                "-mllvm",
                "-disable-vp",
                "-mllvm",
                "-print-after=pgo-instr-gen,ctx-instr-gen",
                "-mllvm",
                &to_dumps,
            ],
        };
        let flags =
            placing.iter().chain(&["-debug-info-kind=line-tables-only", "-emit-llvm", "-w"]);
        program.options.extend(flags.flat_map(|&flag| ["-Xclang".into(), flag.into()]));
        let mut text = compile(program)?;
        if self.stored.settings.mode == Mode::Profile {
            let dump = fs_err::read_dir(dumps)?
                .next()
                .ok_or(io::Error::other("no counters were placed"))??;
            text = fs_err::read(dump.path())?;
        }
        Ok(text.to_str_lossy().into())
    }

    /// The compiler keeps its inputs under names that are gone afterwards. So they become includes of
    /// copies in `scratch`, which it is told to name as the files that a report can show.
    fn with_lasting_names(&self, program: &Program, scratch: &Path) -> Result<Program> {
        let mut program = Program { options: program.options[1..].into(), ..program.clone() };
        for (index, source) in program.sources.iter_mut().enumerate() {
            let name = Path::new(&source.name);
            let is_inside = name.components().all(|it| matches!(it, Component::Normal(_)));
            let copy = match index {
                0 => scratch.join("input").join(name.file_name().unwrap_or("source".as_ref())),
                _ if is_inside && source.name != OWN_HEADER => scratch.join("include").join(name),
                _ => continue,
            };
            let line_start = |at: usize| source.text[..at].rfind_byte(b'\n').unwrap_or(0);
            let end = source.text.find(NAME_EXPRESSION).map_or(source.text.len(), line_start);
            let appended = source.text.split_off(end);
            fs_err::create_dir_all(copy.parent().unwrap_or(scratch))?;
            fs_err::write(&copy, &source.text)?;
            let map = format!("prefix-map={}={}", copy.display(), self.file_of(source)?.display());
            for kind in ["coverage", "debug"] {
                program.options.extend(["-Xclang".into(), format!("-f{kind}-{map}")]);
            }
            source.text = [format!("#include \"{}\"\n", copy.display()).into(), appended].concat();
        }
        Ok(program)
    }
}
