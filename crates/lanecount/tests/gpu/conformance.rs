//! The emulator does what NVIDIA's GPUs do. These pass on both.

use crate::route::{CUDA, NVCC};
use crate::scene::{Scene, programs};
use crate::{Case, Outcome};

pub fn cases() -> Vec<Case> {
    vec![
        Case::new("instructions", instructions, NVCC).with("--side device", "-O2"),
        Case::new("api", api, CUDA).with("", "-O2 -std=c++17"),
    ]
}

fn instructions(scene: &Scene) -> Outcome {
    let (mut build, list) = (scene.compile(), programs().join("instructions.txt"));
    build.arg(programs().join("instructions.cu")).args(&scene.compiler.link).args(scene.driver());
    let run = scene.start(&scene.make("program", &mut build))?.arg(list.display()).finish();
    assert!(run.output.status.success(), "{:?}", run.output);
    let (found, recorded) = (run.stdout(), std::fs::read_to_string(list).unwrap());
    let differing = Vec::from_iter(recorded.lines().filter(|line| !found.contains(line)));
    assert!(differing.is_empty(), "{differing:#?}");
    Ok(())
}

fn api(scene: &Scene) -> Outcome {
    let program = scene.build("api.cu");
    let report = scene.verify(scene.start(&program)?);
    assert_eq!(report.0["emulated"], scene.is_emulated());
    let printed = scene.start(&program)?.env("LANECOUNT_EMULATOR_THREADS", "3").finish().stdout();
    assert!(
        printed.contains("printed text  0.75 -1099511627776 c 0xff\nexpect locked"),
        "{printed}"
    );
    Ok(())
}
