//! Instrumented programs where there is no GPU, and `lanecount run`.

use std::path::Path;

use lanecount_testkit::{cuda_clang, skip, succeed};

use crate::{Project, hip, lanes, messages};

#[test]
fn without_a_gpu_the_program_goes_as_the_plain_one() {
    if ["/dev/nvidiactl", "/dev/kfd"].iter().any(|device| Path::new(device).exists()) {
        return skip("there is a GPU");
    }
    for compiler in [cuda_clang(), hip()] {
        let project = Project::new();
        let mut plain = compiler.command();
        succeed(
            plain
                .args(["app.cu", "-o", "plain"])
                .args(&compiler.link)
                .current_dir(project.path("")),
        );
        project.build("", &compiler, "app.cu -o counted");
        let [plain, counted] = ["plain", "counted"]
            .map(|name| project.command(project.path(name), "").output().unwrap());
        assert!(!plain.status.success());
        assert_eq!(counted, plain);
    }
}

#[test]
fn programs_with_kernels_of_one_name_stay_apart() {
    let project = Project::new();
    project.write("other.cu", &project.read("app.cu").replace("< 10", "< 33"));
    project.build("", &hip(), "app.cu -o app");
    project.build("", &hip(), "other.cu -o other");
    project.emulate("./app");
    project.emulate("./app");
    let report = project.emulate("./other");
    assert_eq!([lanes(&report, "app.cu", 11), lanes(&report, "other.cu", 11)], [20, 33]);
    assert_eq!(lanes(&report, "helper.h", 2), 53);
}

#[test]
fn run_returns_the_program_s_status() {
    let project = Project::new();
    for (script, status) in
        [("exit 9", 9), ("kill -KILL $$", 137), ("kill -TERM $PPID; exec sleep 60", 143)]
    {
        let output =
            project.lanecount("run -- sh -c").arg(format!("sleep 0.2; {script}")).output().unwrap();
        assert_eq!(output.status.code(), Some(status));
        assert!(messages(&output).contains("wrote no profile"), "{output:?}");
    }
    let absent = project.lanecount("run -- ./absent").output().unwrap();
    assert!(messages(&absent).contains("cannot run ./absent"));
}

#[test]
fn a_sanitizer_finds_nothing_of_ours() {
    let project = Project::new();
    project.build("", &hip(), "-Xarch_host -fsanitize=address app.cu -o app");
    let report = project.emulate("./app");
    assert_eq!(lanes(&report, "helper.h", 2), 10);
    assert_eq!(report["files"].as_array().unwrap().len(), 2, "{report}");
}

#[test]
fn a_device_with_another_profile_version_is_refused() {
    let project = Project::new();
    let word = "extern \"C\" { __device__ unsigned long __llvm_profile_raw_version = 99; }";
    project.write("app.cu", &(project.read("app.cu") + word));
    project.build(
        "",
        &hip(),
        "-Xarch_device -fprofile-instr-generate -Xarch_device -fcoverage-mapping app.cu -o app",
    );
    let report = project.emulate("./app");
    assert!(report["missing"][0].as_str().unwrap().contains("version is 99, not 10"), "{report}");
    assert!(lanes(&report, "helper.h", 2).is_null());
}

#[test]
fn a_message_that_cannot_be_written_changes_no_status() {
    let project = Project::new();
    for (words, status) in [("run -- true", 0), ("report absent", 1), ("print runtime-dir", 1)] {
        let full = || std::fs::File::create("/dev/full").unwrap();
        let found = project.lanecount(words).stdout(full()).stderr(full()).status().unwrap();
        assert_eq!(found.code(), Some(status), "{words}");
    }
}
