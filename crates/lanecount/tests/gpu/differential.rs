//! Generated kernels give the counts that their twins do on the CPU.
//!
//! `LANECOUNT_TEST_KERNELS` sets how many there are for each compiler. A tenth as many more are
//! written for their wave counts.

use std::collections::BTreeSet;

use crate::generator::{ALL_CONSTRUCTS, CONTROL_FLOW};
use crate::route::{CUDA_AND_WAVE_32, CUDA_AND_WAVE_64, HIP, NVCC, Route};
use crate::scene::Scene;
use crate::{Case, Outcome, convergence, generator};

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
/// Each program is built at both levels. nvcc's optimiser may part a warp's lanes or copy a loop for
/// some of them, and the waves are then those that ran. So its waves are the source's only under -G.
const WAVE_BUILDS: [(&str, &str, &[Route]); 5] = [
    ("", "-O0", CLANGS),
    ("", "-O3", CLANGS),
    ("", "-G", NVCC),
    ("--detail lanes", "-O3", NVCC),
    ("--mode profile", "-O3", CUDA_AND_WAVE_32),
];
const CLANGS: &[Route] = &[Route::ClangCuda, Route::Hip("gfx90a")];

pub fn cases() -> impl Iterator<Item = Case> {
    let kernels =
        std::env::var("LANECOUNT_TEST_KERNELS").map_or(40, |count| count.parse().unwrap());
    let seeds: BTreeSet<usize> =
        (0..usize::div_ceil(kernels, KERNELS_IN_PROGRAM)).chain([MANY_SPILLS]).collect();
    let for_lanes = seeds.into_iter().map(|seed| {
        let (options, flags) = BUILDS[seed % BUILDS.len()];
        let routes = [CUDA_AND_WAVE_64, CUDA_AND_WAVE_32][seed % 2];
        let name = format!("generated_{seed}").leak();
        let constructs = if seed == MANY_SPILLS { CONTROL_FLOW } else { ALL_CONSTRUCTS };
        let program =
            move || generator::program(seed as u64, constructs, KERNELS_IN_PROGRAM, "kernels.cu");
        Case::new(name, move |scene: &Scene| check(scene, &program()), routes).with(options, flags)
    });
    let for_waves = (0..(kernels / (10 * KERNELS_IN_PROGRAM)).max(2)).flat_map(|seed| {
        WAVE_BUILDS.map(|(options, flags, routes)| {
            let check = move |scene: &Scene| {
                // Counters that are placed after the optimiser see the arm where it has put it.
                let has_sure_exits = !scene.has_option("profile") && scene.route != Route::Nvcc;
                check(scene, &convergence::program(seed as u64, KERNELS_IN_PROGRAM, has_sure_exits))
            };
            Case::new(format!("waves_{seed}").leak(), check, routes).with(options, flags)
        })
    });
    // With relocatable code, it is the linker that spills.
    let spills = |scene: &Scene| {
        let seed = MANY_SPILLS as u64;
        check(scene, &generator::program(seed, CONTROL_FLOW, KERNELS_IN_PROGRAM, "kernels.cu"))
    };
    for_lanes.chain(for_waves).chain([Case::new("spills", spills, HIP).with("", "-O0 -fgpu-rdc")])
}

fn check(scene: &Scene, program: &str) -> Outcome {
    let source = scene.folder.join("kernels.cu");
    std::fs::write(&source, program).unwrap();
    let program = scene
        .make("program", scene.compile().arg("-std=c++17").arg(source).args(&scene.compiler.link));
    scene.verify(scene.start(&program)?);
    Ok(())
}
