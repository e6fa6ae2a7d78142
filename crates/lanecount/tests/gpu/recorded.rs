//! The benchmark programs give the output and the counts that they gave on an NVIDIA GPU.
//! docs/emulator-cuda.md says how to record them again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lanecount_testkit::workspace;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::report::Report;
use crate::route::{CUDA, Route};
use crate::scene::{Scene, Skipped};
use crate::{Case, Outcome};

/// The share by which a kernel's waves may differ.
const WAVE_TOLERANCE: f64 = 0.02;

#[derive(Serialize, Deserialize)]
struct Recording {
    checksum: String,
    /// By line.
    lanes: BTreeMap<u64, u64>,
    /// The sum over each function's lines, by its first line.
    waves: BTreeMap<u64, u64>,
}

pub fn cases() -> Vec<Case> {
    vec![Case::new("benchmarks", benchmarks, CUDA).with("--side device", "-O3 -std=c++17")]
}

fn source(name: &str) -> PathBuf {
    workspace().join(format!("bench/programs/{name}.cu"))
}

fn benchmarks(scene: &Scene) -> Outcome {
    let text = match scene.route {
        Route::Nvcc => include_str!("recorded/nvcc.json"),
        _ => include_str!("recorded/clang.json"),
    };
    let recorded: BTreeMap<String, Recording> = serde_json::from_str(text).unwrap();
    let build = |name: &String| {
        scene.make(name, scene.compile().arg(source(name)).args(&scene.compiler.link))
    };
    let programs: Vec<_> = recorded.keys().map(build).collect();
    let mut found = BTreeMap::new();
    for (name, program) in recorded.keys().zip(programs) {
        let run = scene.start(&program)?.arg("--small").finish();
        assert!(run.output.status.success(), "{name}: {:?}", run.output);
        found.insert(name, Recording::of(name, &run.stdout(), &Report::of(&run.profiles)));
    }
    if let Some(folder) = std::env::var_os("LANECOUNT_TEST_RECORD_INTO") {
        let file = Path::new(&folder).join(scene.route.name()).with_extension("json");
        std::fs::write(file, serde_json::to_string(&found).unwrap() + "\n").unwrap();
        return Err(Skipped("recorded, not compared".into()));
    }
    for (name, found) in found {
        let recorded = &recorded[name];
        assert_eq!(
            (&found.checksum, &found.lanes),
            (&recorded.checksum, &recorded.lanes),
            "{name}"
        );
        if scene.is_emulated() {
            found.assert_waves_near(recorded, name);
        }
    }
    Ok(())
}

impl Recording {
    fn of(name: &str, printed: &str, report: &Report) -> Self {
        let file = format!("{name}.cu");
        let number = |entry: &Value, key: &str| entry[key].as_u64().unwrap();
        let lines = || report.in_file(&file, "lines").filter(|line| line["lanes"].is_u64());
        let waves_in = |function: &Value| {
            let span = number(function, "line")..=number(function, "end_line");
            let own = lines().filter(|line| span.contains(&number(line, "line")));
            (*span.start(), own.map(|line| number(line, "waves")).sum())
        };
        Self {
            checksum: printed.lines().find(|line| line.starts_with("checksum")).unwrap().into(),
            lanes: lines().map(|line| (number(line, "line"), number(line, "lanes"))).collect(),
            waves: report.in_file(&file, "functions").map(waves_in).collect(),
        }
    }

    /// A report does not say which kernel called a function, so those count in the program's sum.
    fn assert_waves_near(&self, recorded: &Self, name: &str) {
        let assert_near = |place: &str, waves: u64, expected: u64| {
            let is_near = waves.abs_diff(expected) as f64 <= WAVE_TOLERANCE * expected as f64;
            assert!(is_near, "{name}: {place} has {waves} waves, not {expected}");
        };
        let text = std::fs::read_to_string(source(name)).unwrap();
        for (line, head) in (1..).zip(text.lines()).filter(|it| it.1.contains("__global__")) {
            let from_here = |it: &Self| *it.waves.range(line..).next().unwrap().1;
            assert_near(head, from_here(self), from_here(recorded));
        }
        assert_near("all", self.waves.values().sum(), recorded.waves.values().sum());
    }
}
