//! A command says and makes what nvcc alone would.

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
fn a_unit_that_needs_inlining_is_built_with_it() {
    let project = Project::new();
    let built = project.counted("", "shared_register.cu -o app");
    let messages = stderr(&built);
    assert!(built.status.success() && messages.contains("only with inlining"), "{messages}");
    assert_eq!(messages.lines().count(), 1);
    assert!(
        project.report("")["files"][0]["lines"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["line"] == 7)
    );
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
