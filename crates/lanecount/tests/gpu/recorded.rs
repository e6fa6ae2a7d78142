//! The benchmark programs give the output and the counts that they gave on an NVIDIA GPU.
//! docs/emulator.md says how to record them again.

use std::collections::BTreeMap;
use std::path::Path;

use lanecount_testkit::workspace;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::report::Report;
use crate::route::{CUDA, Route};
use crate::scene::Scene;
use crate::{Case, Outcome};

/// The share by which a function's waves may differ.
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

fn benchmarks(scene: &Scene) -> Outcome {
    let text = match scene.route {
        Route::Nvcc => include_str!("recorded/nvcc.json"),
        _ => include_str!("recorded/clang.json"),
    };
    let recorded: BTreeMap<String, Recording> = serde_json::from_str(text).unwrap();
    let build = |name: &String| {
        let source = workspace().join(format!("bench/programs/{name}.cu"));
        scene.make(name, scene.compile().arg(source).args(&scene.compiler.link))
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
    }
    let differences = found.iter().flat_map(|(&name, it)| it.differences(name, &recorded[name]));
    assert_eq!(Vec::from_iter(differences), Vec::<String>::new());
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

    fn differences(&self, name: &str, recorded: &Self) -> Vec<String> {
        let mut all = Vec::new();
        if self.checksum != recorded.checksum {
            all.push(format!("{name}: {}, not {}", self.checksum, recorded.checksum));
        }
        if self.lanes != recorded.lanes {
            all.push(format!("{name}: lanes {:?}, not {:?}", self.lanes, recorded.lanes));
        }
        for (line, &expected) in &recorded.waves {
            let waves = self.waves[line];
            if waves.abs_diff(expected) as f64 > WAVE_TOLERANCE * expected as f64 {
                all.push(format!("{name}.cu:{line}: {waves} waves, not {expected}"));
            }
        }
        all
    }
}
