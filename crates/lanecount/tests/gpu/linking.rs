//! Each function is counted once, however the program is put together.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use lanecount_testkit::{cuda_dir, llvm_tool, stdout_of, succeed};

use crate::route::{CUDA, CUDA_AND_WAVE_32, CUDA_AND_WAVE_64, Route};
use crate::scene::{Scene, programs};
use crate::{Case, Outcome};

pub fn cases() -> Vec<Case> {
    vec![
        Case::new("relocatable", relocatable, CUDA_AND_WAVE_64),
        Case::new("relocatable", relocatable, CUDA_AND_WAVE_32).with("--mode profile", "-O2"),
        Case::new("libraries", libraries, CUDA_AND_WAVE_32),
        Case::new("module", module, CUDA_AND_WAVE_64).with("--mode profile", "-O2"),
        Case::new("limits", limits, CUDA),
        Case::new("limits", limits, CUDA).with("--mode profile --detail lanes", "-O3"),
        Case::new("regrouped", regrouped, &[Route::Nvcc]),
        Case::new("regrouped", regrouped, &[Route::Nvcc]).with("--mode profile", "-O2"),
        Case::new("linked_limits", linked_limits, CUDA),
        Case::new("linked_limits", linked_limits, CUDA).with("--mode profile", "-O3"),
    ]
}

/// Each unit is a source, with a macro to define for it.
fn build_relocatable(scene: &Scene, units: &[(&str, &str)]) -> PathBuf {
    let flags: &[&str] = match scene.route {
        Route::ClangCuda => &["-fgpu-rdc", "--offload-new-driver"],
        Route::Nvcc => &["-rdc=true"],
        Route::Hip(_) => &["-fgpu-rdc"],
    };
    let objects = units.iter().map(|(source, name)| {
        let mut compile = scene.compile();
        compile.args(flags).args([&format!("-D{name}"), "-c"]).arg(programs().join(source));
        scene.make(&format!("{name}.o"), &mut compile)
    });
    let mut link = scene.cc();
    link.arg(&scene.compiler.program).args(flags).args(objects).args(&scene.compiler.link);
    match scene.route {
        Route::ClangCuda => {
            link.arg("--offload-link").arg(format!("--cuda-path={}", cuda_dir().display()))
        }
        Route::Nvcc => link.args(&scene.compiler.compile),
        Route::Hip(arch) => link.arg("--hip-link").arg(format!("--offload-arch={arch}")),
    };
    scene.make("program", &mut link)
}

fn linked_limits(scene: &Scene) -> Outcome {
    let units = [("linked_limits.cu", "KERNELS"), ("linked_limits.cu", "CALLEES")];
    scene.verify(scene.start(&build_relocatable(scene, &units))?);
    Ok(())
}

fn relocatable(scene: &Scene) -> Outcome {
    let units =
        [("unit_kernel.cu", "KERNEL"), ("unit_helper.cu", "HELPER"), ("unit_main.cu", "MAIN")];
    scene.verify(scene.start(&build_relocatable(scene, &units))?);

    if !scene.route.is_cuda() {
        succeed(
            Command::new(llvm_tool("llvm-objdump"))
                .args(["--offloading", "program"])
                .current_dir(&scene.folder),
        );
        let mut files = scene.folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        let image =
            files.find(|file| file.to_string_lossy().ends_with(scene.route.name())).unwrap();
        let symbols =
            stdout_of(Command::new(llvm_tool("llvm-readelf")).arg("--dyn-syms").arg(image));
        let entry = |name| symbols.lines().find(|line| line.ends_with(name)).unwrap();
        let version = entry(" __llvm_profile_raw_version");
        assert!(
            version.contains("PROTECTED")
                && entry(" __llvm_profile_sections").contains("PROTECTED")
        );
        assert_eq!(version.contains("WEAK"), !scene.has_option("profile"), "{version}");
    }
    Ok(())
}

fn libraries(scene: &Scene) -> Outcome {
    let library = |file: &str, entry: &str, flags: &[&str]| {
        let mut command = scene.compile();
        command.arg(format!("-DENTRY={entry}")).args(flags).arg(programs().join("library.cu"));
        scene
            .make(file, command.args(scene.compiler.link.iter().filter(|_| !flags.contains(&"-c"))))
    };
    let pic = position_independent(scene);
    let shared = ["-shared", pic];
    let opened = library("libopened.so", "in_opened", &shared);
    library("libshared.so", "in_shared", &shared);
    let object = library("static.o", "in_static", &["-c", pic]);
    if !scene.folder.join("libstatic.a").exists() {
        succeed(
            Command::new("ar").args(["rc", "libstatic.a"]).arg(object).current_dir(&scene.folder),
        );
    }
    let mut link = scene.cc();
    link.arg(if scene.route == Route::Nvcc { "gcc".into() } else { llvm_tool("clang") });
    link.arg(programs().join("library_user.c"));
    link.args(["-L.", "-lstatic", "-lshared", "-Wl,-rpath,$ORIGIN"])
        .args(&scene.compiler.link)
        .arg("-lstdc++");
    let mut rustc = Command::new("rustc");
    rustc
        .args(["--crate-type=staticlib", "-Cstrip=debuginfo"])
        .arg(programs().join("neighbour.rs"));
    if !scene.route.is_cuda() {
        link.arg("-Wl,-u,neighbour").arg(scene.make("libneighbour.a", &mut rustc));
    }
    let program = scene.make("program", &mut link);

    scene.verify(scene.start(&program)?.arg(opened.display()));
    scene.verify(scene.start(&program)?.arg(opened.display()).arg("by _exit"));

    let symbols = stdout_of(Command::new("readelf").args(["-W", "--dyn-syms"]).arg(opened));
    let exported = symbols.lines().filter(|line| line.contains("DEFAULT") && !line.contains("UND"));
    let is_ours =
        |name: &&str| ["lanecount", "rust", "wrap", "_R"].iter().any(|part| name.contains(part));
    let ours: BTreeSet<&str> =
        exported.filter_map(|line| line.rsplit(' ').next()).filter(is_ours).collect();
    assert_eq!(ours, ["lanecount_dump", "lanecount_label", "lanecount_reset"].into());
    Ok(())
}

pub fn position_independent(scene: &Scene) -> &'static str {
    if scene.route == Route::Nvcc { "-Xcompiler=-fPIC" } else { "-fPIC" }
}

pub fn module_image(scene: &Scene) -> PathBuf {
    let device_only: &[&str] =
        if scene.route == Route::Nvcc { &["-ptx"] } else { &["--offload-device-only", "-c"] };
    let source = programs().join("module.cu");
    scene.make("image", scene.compile().arg("-DIMAGE").args(device_only).arg(source))
}

fn module(scene: &Scene) -> Outcome {
    let (source, image) = (programs().join("module.cu"), module_image(scene));
    let mut plain = scene.compiler.command();
    let object = scene.make("host.o", plain.args(["-c", position_independent(scene)]).arg(source));
    let mut link = scene.cc();
    link.arg("g++").arg(object).args(&scene.compiler.link);
    let program = scene.make("program", link.args(scene.driver()));
    let report = scene.verify(scene.start(&program)?.arg(image.display()));
    assert_eq!(report.0["optimised"], true);
    scene.verify(scene.start(&program)?.arg(image.display()).arg("in threads"));
    if !scene.is_on_vendors_runtime() {
        let launch = scene.start(&program)?.arg(image.display());
        crate::life::assert_survives(launch, "hipModuleGetGlobal");
    }
    Ok(())
}

fn limits(scene: &Scene) -> Outcome {
    scene.verify(scene.start(&scene.build("limits.cu"))?);
    Ok(())
}

fn regrouped(scene: &Scene) -> Outcome {
    let mut build = scene.cc();
    build.arg(&scene.compiler.program).args(["-gencode=arch=compute_90a,code=sm_90a", scene.flags]);
    build.arg(programs().join("regrouped.cu")).args(&scene.compiler.link);
    scene.verify(scene.start(&scene.make("program", &mut build))?);
    Ok(())
}
