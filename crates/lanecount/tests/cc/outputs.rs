//! Every kind of output has counters, for CUDA and for HIP.

use lanecount_testkit::{cuda_clang, not_installed, skip, stdout_of, succeed};

use crate::{Project, hip, lanes};

#[test]
fn each_kind_of_cuda_output_has_counters() {
    let project = Project::new();
    for (options, arguments, evidence) in [
        ("", "-O0 -S --cuda-device-only", "redux.sync.add"),
        ("--detail hits", "-O1 -S -emit-llvm --cuda-device-only", "red.global.or"),
        ("--mode profile", "-O2 -c --cuda-device-only", "__lanecount_units"),
        ("--detail lanes", "-O3 -c --cuda-gpu-arch=sm_75", "lanecount_host_units"),
        ("", "-O2 -S --cuda-device-only -fprofile-generate", "__lanecount_units"),
    ] {
        project.build(options, &cuda_clang(), &format!("{arguments} app.cu -o out"));
        let output = project.read("out");
        assert!(output.contains(evidence), "{arguments}");
        assert!(!output.contains("\t.loc\t"), "nobody asked for line tables: {arguments}");
    }
}

/// For each product that is rounded, what is next added to its factor, which tells `x` from `y`.
fn rounded_factors(ptx: &str) -> Vec<String> {
    let last_operand =
        |text: &str| text.split(';').next().unwrap().rsplit(' ').next().unwrap().to_owned();
    let step = |rest: &str| {
        let factor = last_operand(rest);
        last_operand(rest.split_once(&format!("add.f32 \t{factor}, {factor},")).unwrap().1)
    };
    ptx.split("mul.f32").skip(1).map(step).collect()
}

#[test]
fn the_same_products_are_fused_as_in_the_plain_build() {
    let (project, compiler) = (Project::new(), cuda_clang());
    project.write("products.cu", include_str!("products.cu"));
    let arguments = "-O3 -S --cuda-device-only products.cu -o out";
    succeed(
        project.command(&compiler.program, &compiler.compile.join(" ")).args(arguments.split(' ')),
    );
    let plain = rounded_factors(&project.read("out"));
    assert_eq!(plain.len(), 2, "in the function, and in its inlined copy");
    for options in ["", "--mode profile"] {
        project.build(options, &compiler, arguments);
        assert_eq!(rounded_factors(&project.read("out")), plain, "{options}");
    }
}

#[test]
fn clang_s_own_flags_choose_each_side_s_mode() {
    let project = Project::new();
    let flags = "-Xarch_device -fprofile-generate -Xarch_host -fprofile-instr-generate";
    project.build("", &hip(), &format!("-O2 {flags} --offload-arch=gfx1030 app.cu -o app"));
    let report = project.emulate("./app");
    assert_eq!((lanes(&report, "helper.h", 2), &report["optimised"]), (&10.into(), &true.into()));
    let mut levels = Vec::new();
    for file in project.path("profiles").read_dir().unwrap().map(Result::unwrap) {
        let shown = stdout_of(project.lanecount("show").arg(file.path()));
        levels.push((
            file.file_name().as_encoded_bytes().starts_with(b"host"),
            shown.contains("level: IR"),
        ));
    }
    levels.sort();
    assert_eq!(levels, [(false, true), (true, false)]);
}

#[test]
fn filters_leave_files_without_counters() {
    for (options, in_kernel, in_helper) in
        [("--exclude *.h", Some(64), None), ("--include *helper.h", None, Some(10))]
    {
        let project = Project::new();
        project.build(options, &hip(), "app.cu -o app");
        let report = project.emulate("./app");
        assert_eq!(lanes(&report, "app.cu", 10).as_u64(), in_kernel);
        assert_eq!(lanes(&report, "helper.h", 2).as_u64(), in_helper);
    }
}

#[test]
fn hipcc_builds_with_counters() {
    if !std::path::Path::new("/usr/bin/hipcc").exists() {
        return skip(&not_installed("hipcc"));
    }
    let project = Project::new();
    // Debian's is built on clang 15, which gets a warning.
    succeed(&mut project.lanecount("cc hipcc --offload-arch=gfx90a app.cu -o app"));
    assert_eq!(lanes(&project.emulate("./app"), "helper.h", 2), 10);
}

#[test]
fn temporary_files_can_be_kept_in_profile_mode() {
    let project = Project::new();
    project.build("--mode profile", &hip(), "-O1 -save-temps app.cu -o app");
    assert_eq!(lanes(&project.emulate("./app"), "helper.h", 2), 10);
}
