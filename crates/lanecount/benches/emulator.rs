//! The emulator's speed, and the work that each lowering adds to the benchmark programs, in the
//! emulator's counts: `cargo bench -p lanecount --bench emulator`.

#[path = "../tests/emulator_bench/programs.rs"]
mod programs;

use programs::{Build, Program};

/// One small run is over in milliseconds, most of which go on first touching memory.
const TIMED_RUNS: u32 = 20;
/// Only a program's fastest is used, since work on a neighbouring core inflates even CPU time.
const ROUNDS: usize = 5;

/// What the last line of a trace says.
struct Totals {
    instructions: f64,
    atomics: f64,
    cpu_microseconds: f64,
}

fn measure(build: &Build, program: &Program, runs: u32) -> Totals {
    let file = tempfile::NamedTempFile::new().unwrap();
    build.run(program, runs, &[("LANECOUNT_EMULATOR_TRACE", file.path().into())]);
    let trace = std::fs::read_to_string(file).unwrap();
    let field = |name: &str| {
        let mut fields = trace.split_whitespace().filter_map(|word| word.split_once('='));
        fields.find(|(key, _)| *key == name).unwrap().1.parse().unwrap()
    };
    Totals {
        instructions: field("instructions"),
        atomics: field("atomic_lanes"),
        cpu_microseconds: field("cpu_microseconds"),
    }
}

fn main() {
    let build = |options| Build::new("gfx90a", "-O3", options).unwrap();
    let uninstrumented = build(None);
    speed(&uninstrumented);
    let variants = [["--lowering", "plain"], ["--detail", "lanes"], ["--detail", "waves"]];
    added_work(&uninstrumented, &variants.each_ref().map(|options| build(Some(&options[..]))));
}

fn speed(build: &Build) {
    println!("| Program | Wave-instructions in one run | Millions a second |\n|---|---|---|");
    let row = |title: &str, instructions: f64, microseconds: f64| {
        let in_one_run = instructions / f64::from(TIMED_RUNS);
        println!("| {title} | {in_one_run:.0} | {:.1} |", instructions / microseconds);
    };
    let (mut instructions, mut microseconds) = (0.0, 0.0);
    let programs = Program::all();
    let round = |_| programs.iter().map(|program| measure(build, program, TIMED_RUNS)).collect();
    let rounds: Vec<Vec<Totals>> = (0..ROUNDS).map(round).collect();
    for (index, program) in programs.iter().enumerate() {
        let times = rounds.iter().map(|round| &round[index]);
        let totals = times.min_by_key(|totals| totals.cpu_microseconds as u64).unwrap();
        row(&format!("`{}`", program.name), totals.instructions, totals.cpu_microseconds);
        instructions += totals.instructions;
        microseconds += totals.cpu_microseconds;
    }
    row("all", instructions, microseconds);
}

fn added_work(uninstrumented: &Build, builds: &[Build; 3]) {
    println!(
        "\n| Program | Atomics: plain | `lanes` | `waves` | Instructions: plain | `lanes` | `waves` |\n\
         |---|---|---|---|---|---|---|"
    );
    for program in Program::all() {
        let base = measure(uninstrumented, &program, 1);
        let totals = builds.each_ref().map(|build| measure(build, &program, 1));
        let [plain, fast @ ..] = totals.each_ref().map(|totals| totals.atomics - base.atomics);
        let atomics = fast.map(|added| format!("{added} ({:.3})", added / plain)).join(" | ");
        let growth = totals.map(|totals| format!("{:.1}", totals.instructions / base.instructions));
        println!("| `{}` | {plain} | {atomics} | {} |", program.name, growth.join(" | "));
    }
}
