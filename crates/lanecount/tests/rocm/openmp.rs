//! OpenMP offload. It runs for AMD, and is only built for NVIDIA.

use lanecount_testkit::{Compiler, annotations, llvm_tool, openmp_clang, stdout_of, succeed};

use crate::project::{Project, installed, whole};

const PRINTED: &str = "0 2493 9\n";

fn clang(arch: &str) -> Option<Compiler> {
    installed(openmp_clang(arch), "OpenMP's offload runtime")
}

#[test]
fn every_construct_is_counted_exactly() {
    let (Some(clang), project) = (clang("gfx90a"), Project::new()) else { return };
    for (options, flags) in [("--mode profile", "-O2"), ("--detail lanes", "-O3 -g"), ("", "-O2")] {
        project.build(options, &clang, &format!("{flags} offload.c -o app"));
        assert_eq!(whole(&mut project.emulate("./app")), PRINTED);
        project.assert_lanes("offload.c", "lanes", 1);
    }

    // The host's copy of a target region has not run, and must show neither as run nor as missed.
    let host = project.lanes("host", "offload.c");
    let in_regions = annotations(&project.path("offload.c"), "lanes").into_iter().skip(4);
    assert_eq!(in_regions.filter(|(line, _)| host.contains_key(line)).collect::<Vec<_>>(), []);
}

#[test]
fn units_of_cpp_are_counted_when_they_are_compiled_apart() {
    let (Some(mut clang), project) = (clang("gfx1030"), Project::new()) else { return };
    clang.program.set_file_name("clang++");
    project.build("", &clang, "-O2 -MD -c offload.cpp offload_helper.cpp");
    project.build("", &clang, "-O2 offload.o offload_helper.o -o app");
    assert_eq!(whole(&mut project.emulate("./app")), "600 1600\n");
    project.assert_lanes("offload.cpp", "lanes", 1);
    project.assert_lanes("offload_helper.cpp", "lanes", 1);
}

#[test]
fn a_profile_gives_the_device_its_weights() {
    let (Some(clang), project) = (clang("gfx90a"), Project::new()) else { return };
    project.build("--mode profile", &clang, "-O2 offload.c -o app");
    whole(&mut project.emulate("./app"));
    let ir = "-O2 --offload-device-only -S -emit-llvm offload.c -o advised.ll";
    project.build("--use profiles", &clang, ir);
    let ir = std::fs::read_to_string(project.path("advised.ll")).unwrap();
    assert!(ir.contains(r#"!{!"function_entry_count", i64 32}"#), "`twice` has 32 entries");
    assert!(ir.contains(r#"!{!"branch_weights", i32 2, i32 30}"#));

    project.build("--use profiles", &clang, "-O2 offload.c -o app");
    assert_eq!(stdout_of(&mut project.emulate("./app")), PRINTED);
}

/// For NVIDIA, the device's runtime is in the module from the start.
#[test]
fn weights_leave_a_generic_kernel_its_threads() {
    let (Some(amd), Some(nvidia)) = (clang("gfx90a"), clang("sm_90")) else { return };
    let project = Project::new();
    project.build("--mode profile", &amd, "-O2 offload.c -o app");
    whole(&mut project.emulate("./app"));
    // LLVM's tool drops the target's name, so that the profile serves for any.
    let merge =
        format!("{} merge -o any.profdata profiles/gfx90a.*", llvm_tool("llvm-profdata").display());
    succeed(project.command("sh", "-c").arg(merge));

    let runtime =
        "-Xclang -mlink-builtin-bitcode -Xclang /usr/lib/llvm-19/lib/libomptarget-nvptx-sm_90.bc";
    let to_ir =
        "-O2 -fno-discard-value-names --offload-device-only -S -emit-llvm offload.c -o x.ll";
    let mut build = project.lanecount("cc --use any.profdata");
    build.arg(nvidia.program).args(nvidia.compile);
    succeed(build.args(runtime.split(' ')).args(to_ir.split(' ')));
    let ir = std::fs::read_to_string(project.path("x.ll")).unwrap();
    assert!(ir.contains("function_entry_count"));
    // What one thread does between parallel regions is guarded only if the others run too.
    assert!(ir.contains("\nregion.guarded"));
}

#[test]
fn it_builds_for_nvidia_and_falls_back_to_the_host() {
    let (Some(clang), project) = (clang("sm_90"), Project::new()) else { return };
    project.build("", &clang, "-O2 offload.c -o app");
    let mut run = project.lanecount("run -o profiles ./app");
    assert!(whole(run.env("OMP_TARGET_OFFLOAD", "disabled")).starts_with("1 "));
    project.assert_lanes("offload.c", "lanes", 0);
}
