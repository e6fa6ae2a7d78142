//! Exact counts, whatever the control flow.

use crate::report::Report;
use crate::route::{ALL, CUDA, CUDA_AND_WAVE_32, CUDA_AND_WAVE_64, EACH_HIP, HIP, NVCC};
use crate::scene::Scene;
use crate::{Case, Outcome};

pub fn cases() -> Vec<Case> {
    vec![
        Case::new("counts", counts, ALL),
        Case::new("counts", counts, CUDA_AND_WAVE_32).with("", "-O0"),
        Case::new("counts", counts, CUDA_AND_WAVE_32).with("--detail lanes", "-O3"),
        Case::new("counts", counts, CUDA_AND_WAVE_64).with("--detail hits", "-O1"),
        Case::new("counts", counts, CUDA_AND_WAVE_64).with("--mode profile", "-O2"),
        Case::new("counts", counts, CUDA).with("--mode profile --detail lanes", "-O3"),
        Case::new("counts", counts, CUDA_AND_WAVE_32).with("--mode profile --detail hits", "-O2"),
        Case::new("counts", counts, CUDA_AND_WAVE_64)
            .with("--detail lanes --lowering plain", "-O2"),
        Case::new("calls", calls, CUDA_AND_WAVE_64),
        Case::new("calls", calls, CUDA_AND_WAVE_32).with("--detail lanes", "-O0"),
        Case::new("calls", calls, CUDA).with("--detail hits", "-O3"),
        Case::new("calls", calls, CUDA_AND_WAVE_32).with("--mode profile", "-O2"),
        Case::new("rules", |scene: &Scene| annotated(scene, "rules.cu"), CUDA_AND_WAVE_64)
            .with("", "-O2 -std=c++17"),
        Case::new("rules", |scene: &Scene| annotated(scene, "rules.cu"), NVCC).with("", "-G"),
        Case::new("lines", |scene: &Scene| annotated(scene, "lines.cu"), CUDA_AND_WAVE_64)
            .with("", "-O2 -std=c++17"),
        Case::new("lines", |scene: &Scene| annotated(scene, "lines.cu"), HIP)
            .with("--detail lanes", "-O2 -std=c++17 -fno-inline"),
        Case::new("syntax", |scene: &Scene| annotated(scene, "syntax.cu"), NVCC)
            .with("", "-std=c++20"),
        Case::new("values", values, CUDA),
        Case::new("chains", |scene: &Scene| verified(scene, "chains.cu"), CUDA_AND_WAVE_64),
        Case::new("divisions", |scene: &Scene| verified(scene, "divisions.cu"), NVCC),
        Case::new("many_kernels", |scene: &Scene| verified(scene, "many_kernels.cu"), EACH_HIP),
        Case::new("past_32_bits", past_32_bits, CUDA).with("--detail lanes", "-O3"),
        Case::new("past_32_bits", past_32_bits, CUDA).with("--mode profile", "-O3"),
    ]
}

fn counts(scene: &Scene) -> Outcome {
    let launch = scene.start(&scene.build("counts.cu"))?;
    let report =
        scene.verify(if scene.has_option("profile") { launch.arg("optimised") } else { launch });
    // Optimised code has no branch for a choice between two constants.
    if !scene.has_option("profile") && !scene.has_option("hits") {
        let arms = &report.at("choice", "branches")["arms"];
        assert_eq!([&arms[0]["lanes"], &arms[1]["lanes"]], [32, 32]);
    }
    let mut functions = report.in_file("counts.cu", "functions");
    let template = functions.find(|function| function["name"] == "instance").unwrap();
    assert_eq!(template["instances"].as_array().unwrap().len(), 2);
    Ok(())
}

fn calls(scene: &Scene) -> Outcome {
    let report = scene.verify(scene.start(&scene.build("calls.cu"))?);
    if !scene.has_option("profile") {
        for kind in ["external", "static", "inline", "method", "template"] {
            assert_eq!(report.line(&format!("uncalled_{kind}"))["covered"], false, "{kind}");
        }
    }
    Ok(())
}

fn annotated(scene: &Scene, source: &str) -> Outcome {
    let run = scene.start(&scene.build(source))?.finish();
    assert!(run.output.status.success(), "{:?}", run.output);
    Report::of(&run.profiles).assert_annotated(source);
    Ok(())
}

fn values(scene: &Scene) -> Outcome {
    let report = scene.verify(scene.start(&scene.build("values.cu"))?);
    assert!(report.at("large_copy", "branches").is_null());
    Ok(())
}

fn verified(scene: &Scene, source: &str) -> Outcome {
    scene.verify(scene.start(&scene.build(source))?);
    Ok(())
}

fn past_32_bits(scene: &Scene) -> Outcome {
    let launch = scene.start(&scene.build("wrap.cu"))?;
    // A vote in each of 2^32 rounds would take minutes, and so would the emulator.
    let one_thread =
        if scene.has_option("lanes") && !scene.is_emulated() { "in rounds" } else { "no" };
    scene.verify(launch.arg(one_thread));
    Ok(())
}
