//! The CUDA emulator's speed on the benchmark programs, and its gain from more cores:
//! `cargo bench -p lanecount --bench cuda_emulator`.

use std::path::{Path, PathBuf};
use std::process::Command;

use lanecount_testkit::{nvcc, stdout_of, succeed, workspace};

const LANECOUNT: &str = env!("CARGO_BIN_EXE_lanecount");
/// Only the fastest is used, since work on a neighbouring core inflates even CPU time.
const ROUNDS: usize = 10;

fn build(source: &Path, folder: &Path) -> PathBuf {
    let (compiler, program) = (nvcc(), folder.join(source.file_stem().unwrap()));
    let mut command = Command::new(LANECOUNT);
    command.args(["cc", "--emulate"]).arg(compiler.program).args(compiler.compile);
    succeed(
        command.args(["-O3", "-std=c++17"]).arg(source).args(compiler.link).arg("-o").arg(&program),
    );
    program
}

fn emulated(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env("LD_LIBRARY_PATH", lanecount_embedded::emulator_dir().unwrap());
    command.env("LLVM_PROFILE_FILE", program.with_extension("profraw"));
    command
}

/// The number that follows `key` in a text.
fn figure(text: &str, key: &str) -> f64 {
    text.split_once(key).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

/// Warp-instructions, and microseconds of CPU time.
fn work(program: &Path) -> (f64, f64) {
    let file = tempfile::NamedTempFile::new().unwrap();
    succeed(emulated(program).arg("--small").env("LANECOUNT_EMULATOR_TRACE", file.path()));
    let trace = std::fs::read_to_string(file).unwrap();
    (figure(&trace, "total instructions="), figure(&trace, "cpu_microseconds="))
}

fn speed(folder: &Path) {
    let entries = std::fs::read_dir(workspace().join("bench/programs")).unwrap();
    let mut sources = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    sources.retain(|path| path.extension().is_some_and(|it| it == "cu"));
    sources.sort();
    println!("| Program | Warp-instructions | Millions a second |\n|---|---|---|");
    let (mut all_instructions, mut all_microseconds) = (0.0, 0.0);
    for source in sources {
        let program = build(&source, folder);
        let (instructions, microseconds) =
            (0..ROUNDS).map(|_| work(&program)).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        let name = program.file_name().unwrap().display();
        println!("| `{name}` | {instructions} | {:.1} |", instructions / microseconds);
        all_instructions += instructions;
        all_microseconds += microseconds;
    }
    println!("| all | {all_instructions} | {:.1} |", all_instructions / all_microseconds);
}

fn gain(folder: &Path) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/many_blocks.cu");
    let program = build(&source, folder);
    let seconds = |threads: usize| {
        let mut command = emulated(&program);
        command.env("LANECOUNT_EMULATOR_THREADS", threads.to_string());
        (0..3).map(|_| figure(&stdout_of(&mut command), "seconds")).fold(f64::MAX, f64::min)
    };
    let (alone, cores) = (seconds(1), std::thread::available_parallelism().unwrap().get());
    println!("\n| Threads | Times as fast |\n|---|---|");
    for threads in (1..=cores.ilog2()).map(|power| 1 << power) {
        println!("| {threads} | {:.2} |", alone / seconds(threads));
    }
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    speed(folder.path());
    gain(folder.path());
}
