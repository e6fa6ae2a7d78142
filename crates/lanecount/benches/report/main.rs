//! Times `lanecount report` beside llvm-cov: `cargo bench -p lanecount --bench report`.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use lanecount_testkit::{llvm_tool, succeed};

/// 25 lines, all of them code.
const FUNCTION: &str = include_str!("function.cpp");
const FUNCTIONS_PER_FILE: usize = 10;
const FILES_PER_UNIT: usize = 40;
const UNITS: usize = 50;
const ROUNDS: usize = 5;

fn main() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("report-bench");
    fs::create_dir_all(&folder).unwrap();
    std::env::set_current_dir(folder).unwrap();
    if !Path::new("program.profdata").exists() {
        build_and_run();
    }

    let (lanecount, llvm_cov) =
        (Path::new(env!("CARGO_BIN_EXE_lanecount")), &*llvm_tool("llvm-cov"));
    let cases = [
        ("llvm-cov.info", llvm_cov, "export -format=lcov -instr-profile=program.profdata program"),
        ("lanecount.info", lanecount, "report --format lcov --object program program.profdata"),
        ("html.log", lanecount, "report --format html -o pages --object program program.profdata"),
    ];
    // The cases take turns, so that other load on the machine slows them alike.
    let rounds: Vec<_> =
        (0..ROUNDS).map(|_| cases.map(|(out, tool, line)| time(tool, line, out))).collect();
    let lines = line_counts("lanecount.info");
    assert!(lines == line_counts("llvm-cov.info"), "the tools disagree");

    println!("{} files, {} lines\n", UNITS * FILES_PER_UNIT, lines.len());
    println!("| Command | Seconds | CPU seconds | MiB |\n|---|---|---|---|");
    for (case, (_, tool, arguments)) in cases.iter().enumerate() {
        let mut costs: Vec<_> = rounds.iter().map(|round| round[case]).collect();
        costs.sort_by(|left, right| left[0].total_cmp(&right[0]));
        let [wall, user, system, kibibytes] = costs[ROUNDS / 2];
        let command = format!("{} {arguments}", tool.file_name().unwrap().display());
        println!("| `{command}` | {wall:.2} | {:.2} | {:.0} |", user + system, kibibytes / 1024.0);
    }
}

fn build_and_run() {
    let mut units = Vec::new();
    for unit in 0..UNITS {
        fs::create_dir_all(format!("src/{unit}")).unwrap();
        let (mut includes, mut calls) = (String::new(), String::new());
        for file in 0..FILES_PER_UNIT {
            let names = (0..FUNCTIONS_PER_FILE).map(|index| format!("f_{unit}_{file}_{index}"));
            let text: String = names.clone().map(|name| FUNCTION.replace("NAME", &name)).collect();
            fs::write(format!("src/{unit}/{file}.h"), text).unwrap();
            includes += &format!("#include \"{unit}/{file}.h\"\n");
            calls.extend(
                (0..).zip(names).map(|(index, name)| format!("{name}({}), ", file + index)),
            );
        }
        let path = format!("src/{unit}.cpp");
        fs::write(&path, format!("{includes}int results_{unit}[] = {{{calls}}};\n")).unwrap();
        units.push(path);
    }
    fs::write("src/main.cpp", "int main() {}\n").unwrap();
    let mut clang = Command::new(llvm_tool("clang++"));
    clang.args(["-fprofile-instr-generate", "-fcoverage-mapping", "-o", "program", "src/main.cpp"]);
    succeed(clang.args(units));
    succeed(Command::new("./program").env("LLVM_PROFILE_FILE", "program.profraw"));
    let merge = ["merge", "program.profraw", "-o", "program.profdata"];
    succeed(Command::new(llvm_tool("llvm-profdata")).args(merge));
}

/// Seconds of wall, user and system time, and the peak memory in KiB.
fn time(tool: &Path, arguments: &str, output: &str) -> [f64; 4] {
    let mut command = Command::new("/usr/bin/time");
    command.args(["--output=time.txt", "--format=%e %U %S %M"]).arg(tool);
    succeed(command.args(arguments.split(' ')).stdout(File::create(output).unwrap()));
    let figures = fs::read_to_string("time.txt").unwrap();
    let figures: Vec<f64> = figures.split_whitespace().map(|it| it.parse().unwrap()).collect();
    figures.try_into().unwrap()
}

/// Each `DA` line with its file, sorted.
fn line_counts(lcov: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for record in fs::read_to_string(lcov).unwrap().split("SF:").skip(1) {
        let path = record.lines().next().unwrap();
        let counts = record.lines().filter(|line| line.starts_with("DA:"));
        lines.extend(counts.map(|count| format!("{path} {count}")));
    }
    lines.sort();
    lines
}
