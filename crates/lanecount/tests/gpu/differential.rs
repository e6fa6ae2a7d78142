//! Generated kernels give the counts that their twins do on the CPU.
//!
//! `LANECOUNT_TEST_KERNELS` sets how many there are for each compiler.

use std::collections::BTreeSet;

use crate::route::{CUDA_AND_WAVE_32, CUDA_AND_WAVE_64};
use crate::scene::Scene;
use crate::{Case, Outcome, generator};

const KERNELS_IN_PROGRAM: usize = 10;
/// This seed's program is miscompiled for gfx90a if scalar registers are spilled into lanes.
const MANY_SPILLS: usize = 48;
const BUILDS: [(&str, &str); 7] = [
    ("", "-O2"),
    ("--detail hits", "-O3"),
    ("--mode profile --detail lanes", "-O2"),
    ("--detail lanes", "-O3"),
    ("--mode profile", "-O1"),
    ("--mode profile --detail hits", "-O3"),
    ("", "-O0"),
];

pub fn cases() -> impl Iterator<Item = Case> {
    let kernels =
        std::env::var("LANECOUNT_TEST_KERNELS").map_or(40, |count| count.parse().unwrap());
    let seeds: BTreeSet<usize> =
        (0..usize::div_ceil(kernels, KERNELS_IN_PROGRAM)).chain([MANY_SPILLS]).collect();
    seeds.into_iter().map(|seed| {
        let (options, flags) = BUILDS[seed % BUILDS.len()];
        let routes = [CUDA_AND_WAVE_64, CUDA_AND_WAVE_32][seed % 2];
        let name = format!("generated_{seed}").leak();
        Case::new(name, move |scene: &Scene| check(scene, seed as u64), routes).with(options, flags)
    })
}

fn check(scene: &Scene, seed: u64) -> Outcome {
    let source = scene.folder.join("kernels.cu");
    std::fs::write(&source, generator::program(seed, KERNELS_IN_PROGRAM, "kernels.cu")).unwrap();
    let program = scene.make("program", scene.compile().arg(source).args(&scene.compiler.link));
    scene.verify(scene.start(&program)?);
    Ok(())
}
