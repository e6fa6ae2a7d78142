//! Times `lanecount merge` beside `llvm-profdata merge`: `cargo bench -p lanecount --bench merge`.

mod inputs;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use lanecount_testkit::{llvm_tool, succeed};

struct Cost {
    seconds: f64,
    cpu_seconds: f64,
    mebibytes: f64,
}

fn main() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("merge-bench");
    let runs = inputs::runs(&folder);
    let cases = [
        ("one program", runs.clone(), 5),
        ("one program, each file ten times", [&runs[..]; 10].concat(), 1),
        ("one program, indexed", inputs::indexed(&folder, &runs[..16]), 3),
        ("unrelated programs", inputs::unrelated(&folder, &runs[..16]), 3),
    ];
    println!("| Profiles | Files | MB | llvm-profdata | lanecount | Times as fast |");
    println!("|---|---|---|---|---|---|");
    for (title, files, rounds) in cases {
        let bytes: u64 = files.iter().map(|file| file.metadata().unwrap().len()).sum();
        let [theirs, ours] = compare(&folder, &files, rounds);
        let (count, megabytes) = (files.len(), bytes / 1_000_000);
        let speedup = theirs.seconds / ours.seconds;
        println!("| {title} | {count} | {megabytes} | {theirs} | {ours} | {speedup:.1} |");
    }
}

/// The median round of llvm-profdata and of lanecount, whose outputs must be equal.
fn compare(folder: &Path, files: &[PathBuf], rounds: usize) -> [Cost; 2] {
    let mut tools = [
        (llvm_tool("llvm-profdata"), folder.join("theirs.profdata"), Vec::new()),
        (env!("CARGO_BIN_EXE_lanecount").into(), folder.join("ours.profdata"), Vec::new()),
    ];
    // The tools take turns, so that other load on the machine slows both.
    for _ in 0..rounds {
        for (tool, output, costs) in &mut tools {
            costs.push(measure(tool, files, output));
        }
    }
    let [theirs, ours] = tools.each_ref().map(|(_, output, _)| std::fs::read(output).unwrap());
    assert!(theirs == ours, "the merged profiles differ");
    tools.map(|(_, _, mut costs)| {
        costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        costs.swap_remove(rounds / 2)
    })
}

fn measure(tool: &Path, files: &[PathBuf], output: &Path) -> Cost {
    let mut command = Command::new("/usr/bin/time");
    command.arg("--format=%U %S %M").arg(tool).arg("merge").args(files).arg("-o").arg(output);
    let start = Instant::now();
    let report = String::from_utf8(succeed(&mut command).stderr).unwrap();
    let seconds = start.elapsed().as_secs_f64();
    let fields: Vec<f64> = report.split_whitespace().map(|field| field.parse().unwrap()).collect();
    Cost { seconds, cpu_seconds: fields[0] + fields[1], mebibytes: fields[2] / 1024.0 }
}

impl std::fmt::Display for Cost {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { seconds, cpu_seconds, mebibytes } = self;
        write!(formatter, "{seconds:.3} s ({cpu_seconds:.2} s CPU), {mebibytes:.0} MiB")
    }
}
