//! Counters are found however their code was loaded or launched.

use std::process::Command;

use lanecount_testkit::stdout_of;

use crate::linking::{module_image, position_independent};
use crate::report::Report;
use crate::route::{CUDA, CUDA_AND_WAVE_64, HIP, Route};
use crate::scene::{Scene, lanecount, programs};
use crate::{Case, Outcome};

pub fn cases() -> Vec<Case> {
    vec![
        Case::new("unseen", unseen, CUDA_AND_WAVE_64),
        Case::new("contexts", contexts, CUDA),
        Case::new("hip_6_3", hip_6_3, HIP).with("--survive-crash", "-O2"),
    ]
}

/// nvcc's runtime must be a shared library for another library to launch the program's kernels.
fn shared_runtime(scene: &Scene) -> Vec<String> {
    let flags =
        scene.compiler.link.iter().map(|it| it.replace("-lcudart_static", "-l:libcudart.so.13"));
    flags
        .flat_map(|flag| {
            let search = flag.strip_prefix("-L").map(|folder| format!("-Wl,-rpath,{folder}"));
            [flag].into_iter().chain(search)
        })
        .collect()
}

fn unseen(scene: &Scene) -> Outcome {
    let (source, header) =
        (programs().join("unseen.cu"), stdout_of(lanecount().args(["print", "runtime-dir"])));
    let unit = |name: &str, mut command: Command| {
        command.args([
            &format!("-D{name}"),
            "-c",
            position_independent(scene),
            "-I",
            header.trim_end(),
        ]);
        scene.make(&format!("{name}.o"), command.arg(&source))
    };
    let launcher = unit("LAUNCHER", scene.compiler.command());
    scene.make(
        "liblauncher.so",
        Command::new("g++").arg("-shared").arg(launcher).args(shared_runtime(scene)),
    );

    let other_gpu = |flag: &String| flag.replace("gfx90a", "gfx1030").replace("sm_90", "sm_80");
    let mut foreign = scene.cc();
    foreign.arg(&scene.compiler.program);
    match scene.route {
        Route::Nvcc => foreign.arg("-gencode=arch=compute_80,code=sm_80"),
        _ => foreign.args(scene.compiler.compile.iter().map(other_gpu)),
    };
    let mut objects =
        ["EARLY", "CONSTRUCTOR", "MAIN"].map(|name| unit(name, scene.compile())).to_vec();
    objects.push(unit("FOREIGN", foreign));
    let mut link = scene.cc();
    link.arg("g++").args(objects).args(["-L.", "-llauncher", "-Wl,-rpath,$ORIGIN"]);
    let program = scene.make("program", link.args(shared_runtime(scene)));

    scene.verify(scene.start(&program)?);
    scene.verify(scene.start(&program)?.env("EARLY", "1"));
    let launch = scene.start(&program)?.arg("with a label");
    let later = launch.profiles.join("later");
    scene.verify(launch);
    assert_eq!(Report::of(&later).line("handed")["lanes"], 30 + 1);
    Ok(())
}

fn contexts(scene: &Scene) -> Outcome {
    let image = module_image(scene);
    let mut build = scene.compile();
    build.arg(programs().join("contexts.cu")).args(&scene.compiler.link).args(scene.driver());
    scene.verify(scene.start(&scene.make("program", &mut build))?.arg(image.display()));
    Ok(())
}

fn hip_6_3(scene: &Scene) -> Outcome {
    let mut build = Command::new("gcc");
    let library =
        scene.make("hip.so", build.args(["-shared", "-fPIC"]).arg(programs().join("hip_6_3.c")));
    scene.verify(scene.start(&scene.build("calls.cu"))?.env("LD_PRELOAD", library));
    Ok(())
}
