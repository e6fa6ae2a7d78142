//! Kernels that hipRTC compiles, in a program that was built without lanecount.

use lanecount_testkit::{rocm_dir, succeed};

use crate::project::{Project, real_hip, whole};

#[test]
fn kernels_are_counted_in_both_modes_and_from_the_programs_own_cache() {
    let (Some(hip), project) = (real_hip("gfx90a"), Project::new()) else { return };
    let mut build = project.command("g++", "-D__HIP_PLATFORM_AMD__ -std=c++17 compiler.cpp -o app");
    succeed(build.arg(rocm_dir().unwrap().join("lib/libhiprtc.so")).args(&hip.link));
    let run = |words: &str| {
        let mut run = project.emulate(&format!("--jit {words}"));
        assert_eq!(whole(run.env("XDG_CACHE_HOME", project.path("cache"))), "2\n2\n");
        assert_eq!(project.report("device")["missing"], serde_json::json!([]));
        project.assert_lanes("compiled.hip", "lanes", 1);
    };
    for words in ["./app -O3", "./app -O3", "./app -O0"] {
        run(words);
        project.assert_lanes("compiled.h", "lanes", 1);
    }
    run("--mode profile ./app -O2");
    let kept = std::fs::read(project.path("5-O3.co")).unwrap();
    assert!(!String::from_utf8_lossy(&kept).contains("lanecount"), "the program keeps plain code");
}
