//! Makes a CUDA program one that the emulator can run, and that still runs on a GPU.
//!
//! The emulator needs PTX as plain text, and must be able to stand in for CUDA's runtime.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use lanecount_profile::name_hash;

use crate::compiler::Compiler;
use crate::error::Failure;
use crate::job::Job;
use crate::link::library_name;
use crate::nvcc::script::{Script, Stage};
use crate::transcript::run_quietly;

const REGISTERS_OF: &str = "__lanecount_registers_";
const RUNTIMES: [&str; 2] = ["libcudart.so.13", "libcudart.so.12"];
const SYSTEM_FOLDERS: [&str; 3] =
    ["/usr/local/cuda/lib64", "/usr/lib/x86_64-linux-gnu", "/usr/lib64"];

/// The command with the options that this takes. One that the compiler refuses stays as it is.
pub fn command(compiler: Compiler, job: Job, scratch: &Path) -> Job {
    let (flags, link) = match compiler {
        Compiler::Nvcc => match Script::of(&job, scratch) {
            Ok(Some(script)) => {
                let link = script.in_stage(Stage::FinalLink).next();
                (nvcc_flags(&script), link.map(|step| step.job.clone()))
            }
            _ => return job,
        },
        _ => {
            let links = !["-c", "-S", "-E", "-M", "-MM", "-r", "-static", "-cc1"]
                .iter()
                .any(|it| job.has(it));
            (
                if compiler == Compiler::Clang { clang_flags(&job) } else { Vec::new() },
                links.then(|| job.clone()),
            )
        }
    };
    // Once the shared runtime has defined its functions, the linker takes nothing from the static one.
    let runtime = link.and_then(|link| shared_runtime(&link)).map(|library| {
        let search = format!("-rpath={}", library.parent().unwrap_or(&library).display());
        ["--push-state", "--no-as-needed", &library.to_string_lossy(), "--pop-state", &search]
            .map(String::from)
    });
    let first = runtime.into_iter().flatten().flat_map(|word| ["-Xlinker".into(), word]);
    Job { arguments: first.chain(job.arguments).chain(flags).collect(), ..job }
}

fn nvcc_flags(script: &Script) -> Vec<String> {
    let packers = || script.steps.iter().filter(|step| step.job.name() == "fatbinary");
    let mut flags = BTreeSet::from_iter(packers().next().map(|_| "--no-compress".to_owned()));
    for cicc in script.in_stage(Stage::Device) {
        let is_kept =
            packers().any(|it| it.job.arguments.iter().any(|word| word.ends_with(cicc.output())));
        let target = cicc.job.value("-arch").filter(|_| !is_kept && packers().next().is_some());
        flags.extend(target.map(|target| format!("-gencode=arch={target},code={target}")));
        // So that a fault can name its line.
        flags.extend((!cicc.job.has("-g")).then(|| "--generate-line-info".into()));
    }
    flags.into_iter().collect()
}

fn clang_flags(job: &Job) -> Vec<String> {
    let listing = run_quietly(&job.clone().with(["-###"])).map(|it| it.stderr).unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    let Some(device) = listing
        .lines()
        .find(|it| it.contains(r#""-triple" "nvptx64"#) && it.contains("-fcuda-is-device"))
    else {
        return Vec::new();
    };
    let lines =
        if device.contains("-debug-info-kind") { "" } else { "-Xarch_device -gline-tables-only" };
    let flags = format!(
        "--start-no-unused-arguments --cuda-include-ptx=all -Xcuda-fatbinary --compress=false {lines} \
         --end-no-unused-arguments"
    );
    flags.split_whitespace().map(String::from).collect()
}

/// The one that lies beside the static runtime, if the link names that.
fn shared_runtime(link: &Job) -> Option<PathBuf> {
    let lists = link
        .arguments
        .iter()
        .filter_map(|word| fs_err::read_to_string(word.strip_prefix('@')?).ok());
    let words =
        [link.arguments.clone(), lists.filter_map(|list| shlex::split(&list)).flatten().collect()]
            .concat();
    let given = words.iter().find(|word| library_name(word) == Some("cudart_static"))?;
    let named =
        words.iter().enumerate().filter_map(|(index, word)| match word.strip_prefix("-L")? {
            "" => words.get(index + 1).map(PathBuf::from),
            folder => Some(folder.into()),
        });
    let searched = std::env::var_os("LIBRARY_PATH").unwrap_or_default();
    let folders = Path::new(given).parent().map(PathBuf::from).into_iter().chain(named);
    let mut folders =
        folders.chain(std::env::split_paths(&searched)).chain(SYSTEM_FOLDERS.map(PathBuf::from));
    let folder = folders.find(|it| it.join("libcudart_static.a").exists())?.canonicalize().ok()?;
    RUNTIMES.iter().map(|name| folder.join(name)).find(|it| it.exists())
}

/// Tells the emulator, in the PTX, how many registers each kernel takes. If the PTX goes into no fat
/// binary, `ptxas` runs again and puts it into the cubin, as the value of a variable.
pub fn annotate(
    ptx: &Path,
    registers: &BTreeMap<String, u32>,
    only_user: Option<&Job>,
) -> Result<(), Failure> {
    let mut text = crate::read_text(ptx)?;
    if !text.contains(REGISTERS_OF) {
        for (kernel, count) in registers {
            let _ = writeln!(text, "\n.global .u32 {REGISTERS_OF}{kernel} = {count};");
        }
    }
    if let Some(ptxas) = only_user {
        let word = |bytes: &[u8]| {
            bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)).to_string()
        };
        let words = Vec::from_iter([text.as_bytes(), &[0]].concat().chunks(8).map(word)).join(",");
        let name = format!("__lanecount_ptx_{:016x}", name_hash(text.as_bytes()));
        fs_err::write(ptx, format!("{text}\n.visible .global .u64 {name}[] = {{{words}}};\n"))?;
        run_quietly(ptxas)?;
    }
    Ok(fs_err::write(ptx, text)?)
}
