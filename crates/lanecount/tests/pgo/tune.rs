//! `tune`'s decisions, on real builds and runs but with the made-up times of `run.sh`.

use serde_json::{Value, json};

use super::*;

const TUNE: &str = "lanecount tune --program app --program advice --repeats 2 --timeout 5";
const RUN: &str = "--run ./run.sh --check 'grep -q passed'";

fn build() -> String {
    let note = "cat ${LANECOUNT_USE:-/dev/null} > advice";
    format!("--build 'lanecount cc clang++ {HIP} {PROGRAM} && {note}'")
}

fn choices(project: &Project) -> Value {
    let file: Value = serde_json::from_str(&project.quietly("cat lanecount-tuning.json")).unwrap();
    file["targets"]["gfx90a"]["kernels"].clone()
}

#[test]
fn each_kernel_keeps_its_own_winners_across_two_machines() {
    let (builder, runner) = (Project::new(), Project::new());
    let (mut table, mut messages) = (String::new(), String::new());
    let carry = |from: &Project, to: &Project| {
        std::fs::rename(from.path("bundle"), to.path("bundle")).unwrap();
    };
    for trip in 0..4 {
        messages += &builder.run(&format!("{TUNE} --bundle bundle {}", build())).1;
        if trip == 3 {
            builder.run("cp -R bundle spare");
        }
        carry(&builder, &runner);
        let (output, said) = runner.run(&format!("{TUNE} --bundle bundle {RUN}"));
        (table, messages) = (output, messages + &said);
        carry(&runner, &builder);
    }
    assert_eq!(
        choices(&runner),
        json!({"leader": {"weights": "waves", "unroll": 4}, "biased": {"unroll": 4}})
    );
    assert!(messages.contains("unroll 8 build: the run command was stopped"), "{messages}");
    assert!(messages.contains("unroll 32 build: the check command failed"), "{messages}");
    assert!(messages.contains("skipped keep branches: an earlier build has"), "{messages}");
    let rows: Vec<String> =
        table.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let expected = [
        "4.000 2.500 0.625 wave weights, unroll 4 leader",
        "2.000 1.000 0.500 unroll 4 biased",
        "1.000 1.000 1.000 none together",
        "7.000 4.500 0.643 (all)",
    ];
    assert_eq!(rows[1..], expected);
    runner.quietly("cmp advice lanecount-tuning.json");

    // Choices that are slower together are not kept.
    builder.run(&format!("touch clash; {TUNE} --bundle spare {RUN}"));
    assert_eq!(choices(&builder), Value::Null);
    builder.quietly("cmp app spare/plain.0");
}

#[test]
fn mistakes_in_the_commands_are_named() {
    let project = Project::new();
    let once = format!("test -e app || lanecount cc clang++ {HIP} {PROGRAM}; touch advice");
    for (options, cause) in [
        (format!("--build '{once}' {RUN}"), "left the program as it was"),
        ("--build 'echo oops; false' --run true".into(), "command failed (exit status: 1)\n  oops"),
        ("--build true --run true".into(), "no kernel was counted"),
        ("--bundle . --run true".into(), "holds other files"),
    ] {
        project.assert_refused(&format!("{TUNE} {options}"), cause);
    }
}
