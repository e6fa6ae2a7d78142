//! A command says and makes what nvcc alone would.

use std::path::Path;

use crate::{Project, stderr};

const DESCRIPTOR: &str = "__lanecount_unit_";

#[test]
fn messages_and_statuses_are_nvccs_own() {
    let project = Project::new();
    for arguments in [
        "--version",
        "--no-such-option",
        "-M helper.cu",
        "-c helper.cu -DWARNS",
        "-c helper.cu -DFAILS",
        "-c warnings.cu",
        "-c warnings.cu -Xcompiler -Wall",
        "-c warnings.cu -Werror all-warnings",
        "-c app.cu -Werror all-warnings -Xcompiler -Wall,-Wextra,-Wshadow,-Werror",
    ] {
        assert_eq!(project.counted("", arguments), project.plain(arguments), "{arguments}");
    }
}

#[test]
fn dependency_files_are_nvccs_own() {
    let project = Project::new();
    std::fs::create_dir(project.path("out")).unwrap();
    std::fs::write(project.path("flags"), "-MD -MT \"a target\" -MF rule.d").unwrap();
    for (arguments, file) in [
        ("-c ./helper.cu -MMD -MP -odir out", "out/helper.d"),
        ("-c helper.cu --options-file flags", "rule.d"),
        ("-ptx helper.cu -MD -o out/named.ptx", "out/named.d"),
    ] {
        assert!(project.plain(arguments).status.success());
        let expected = project.read(file);
        std::fs::remove_file(project.path(file)).unwrap();
        project.build("--mode profile", arguments);
        assert_eq!(project.read(file), expected, "{arguments}");
    }
}

#[test]
fn a_tools_option_is_not_taken_for_nvccs() {
    let messages = stderr(&Project::new().counted("--mode profile", "-cubin app.cu -Xptxas -v"));
    assert!(messages.matches("Used ").count() == 1 && !messages.contains("#$"), "{messages}");
}

#[test]
fn every_target_gets_counters() {
    let project = Project::new();
    let targets = "-gencode arch=compute_75,code=sm_75 -gencode arch=compute_90,code=compute_90";
    project.build("--mode profile", &format!("-t 2 -lineinfo {targets} --keep app.cu -o app"));
    for ptx in ["app.compute_75.ptx", "app.compute_90.ptx"] {
        assert!(project.read(ptx).contains(DESCRIPTOR));
    }
    assert_eq!(project.report("")["optimised"], true);
}

#[test]
fn debug_builds_keep_their_debug_information() {
    let project = Project::new();
    project.build("", "-G -ccbin g++ -cubin app.cu");
    let image = project.read("app.cubin");
    assert!(image.contains(".debug_info") && image.contains("__lanecount_units"));
}

#[test]
fn assembly_may_span_inlined_functions() {
    let project = Project::new();
    project.build("", "shared_register.cu -o app");
    let report = project.report("--side device");
    assert!(report["files"][0]["lines"].as_array().unwrap().iter().any(|it| it["line"] == 7));
}

#[test]
fn ptx_that_is_only_checked_gets_counters() {
    let project = Project::new();
    for arch in ["sm_90a", "compute_90"] {
        project.build("", &format!("-dc -arch={arch} --keep helper.cu"));
        assert!(project.read("helper.o").contains(DESCRIPTOR));
    }
}

#[test]
fn link_time_optimisation_is_listed_as_not_measured() {
    let project = Project::new();
    let built = project
        .counted("--mode profile", "-gencode arch=compute_90,code=[sm_90,lto_90] -dc app.cu");
    assert!(built.status.success() && stderr(&built).lines().count() == 1, "{built:?}");
    project.build("--mode profile", "-arch=sm_90 app.o -o app");
    let report = project.report("");
    assert!(report["not_measured"].to_string().contains("link-time optimisation"), "{report}");
    assert_eq!(report["files"].as_array().unwrap().len(), 0);
}

#[test]
fn counters_take_no_callee_past_a_kernels_registers() {
    let project = Project::with_programs();
    let compile = "-arch=sm_90 -dc programs/linked_limits.cu";
    project.build("--mode profile", &format!("{compile} -o kernels.o"));
    project.build("--mode profile", &format!("{compile} -DCALLEES -o callees.o"));
    let link = project.plain("-arch=sm_90 -dlink kernels.o callees.o -Xnvlink -v");
    let messages = stderr(&link);
    assert!(link.status.success(), "{messages}");
    let registers = |kernel: &str| -> u32 {
        let (_, after) = messages.split_once(kernel).unwrap().1.split_once("used ").unwrap();
        after.split(' ').next().unwrap().parse().unwrap()
    };
    // 1,024 threads share 65,536 registers.
    assert!(registers("largest_block") <= 64 && registers("small_block") > 64, "{messages}");
}

#[test]
fn inputs_that_are_not_source_are_listed_as_not_measured() {
    let project = Project::new();
    for kind in ["ptx", "cubin", "fatbin"] {
        let compile = format!("-rdc=true -Dhelper=in_{kind} helper.cu -{kind} -o in_{kind}.{kind}");
        assert!(project.plain(&compile).status.success());
    }
    for (arguments, unmeasured) in [
        ("-fatbin in_ptx.ptx -o image.fatbin", "of in_ptx.ptx is"),
        ("-dc in_ptx.ptx", "of in_ptx.ptx is"),
        ("-dc in_cubin.cubin", "of in_cubin.cubin is"),
        ("-dlink -cubin in_cubin.cubin in_fatbin.fatbin", "of in_cubin.cubin, in_fatbin.fatbin is"),
    ] {
        let built = project.counted("--mode profile", arguments);
        let messages = stderr(&built);
        assert!(built.status.success() && messages.contains(unmeasured), "{messages}");
        assert_eq!(messages.lines().count(), 1, "{messages}");
    }
    project.build("--mode profile", "-rdc=true app.cu in_ptx.o in_cubin.o -o app");
    let report = project.report("");
    let listed = report["not_measured"].as_array().unwrap();
    let inputs = ["cubin", "ptx"].map(|kind| project.path(&format!("in_{kind}.{kind}")));
    let names: Vec<_> = listed.iter().map(|gap| Path::new(gap["what"].as_str().unwrap())).collect();
    assert_eq!(names, inputs, "{report}");

    // An image that has its counters keeps them.
    project.build("--mode profile", "-ptx app.cu");
    project.build("--mode profile", "-cubin app.ptx");
}

#[test]
fn a_shared_library_may_call_the_driver() {
    let project = Project::new();
    let write = |name, text| std::fs::write(project.path(name), text).unwrap();
    write("driver.c", "int cuModuleUnload(void *module) { return 0; }");
    write("user.c", "int cuModuleUnload(void *);\nint use(void) { return cuModuleUnload(0); }");
    write(
        "main.cu",
        "extern \"C\" int use();\n__global__ void k() {}\nint main() { return use(); }",
    );
    let link_library = |words| lanecount_testkit::succeed(&mut project.command("gcc", words));
    link_library("-shared -fPIC driver.c -o libcuda.so");
    link_library("-shared -fPIC user.c -o libuser.so -L. -lcuda -Wl,-rpath,$ORIGIN");
    for driver in ["-lcuda", ""] {
        project.build("", &format!("main.cu -o app -L. -luser {driver} -Xlinker -rpath=."));
        assert_eq!(project.report("")["totals"]["device"]["functions"]["total"], 1);
    }
}
