//! Each release of clang counts in both modes, and takes the counts back.

use lanecount_testkit::{annotations, hip_clang, succeed};

use crate::project::{Project, installed, whole};

fn check(release: u32) {
    let clang = hip_clang("gfx90a").and_then(|clang| clang.in_release(release));
    let Some(clang) = installed(clang, &format!("clang {release}")) else { return };
    let project = Project::new();
    for mode in ["coverage", "profile"] {
        project.build(&format!("--mode {mode}"), &clang, "-O2 plain.hip -o app");
        whole(&mut project.emulate("./app"));
        project.assert_lanes("plain.hip", "lanes", 1);
        if mode == "coverage" {
            let (line, _) = annotations(&project.path("plain.hip"), "host")[0];
            assert_eq!(project.lanes("host", "plain.hip")[&line], 1);
        }
    }

    succeed(&mut project.lanecount("merge -o all.profdata profiles"));
    let read = |name| std::fs::read_to_string(project.path(name)).unwrap();
    for (options, flags) in [("--use profiles", ""), ("", "-fprofile-use=all.profdata")] {
        let to_ir = "-O2 --offload-device-only -S -emit-llvm plain.hip -o advised.ll";
        project.build(options, &clang, &format!("{flags} {to_ir}"));
        assert!(
            read("advised.ll").contains(r#""branch_weights", i32 5, i32 59}"#),
            "{options}{flags}"
        );
    }
    if release == 19 {
        project.build("", &clang, "-fprofile-use=all.profdata -O2 -MD -c plain.hip");
        let mut rules = read("plain.d");
        rules.retain(|it| it != '\\');
        assert!(
            rules.split_whitespace().skip(1).all(|file| project.path(file).exists()),
            "{rules}"
        );
    }
}

macro_rules! releases {
    ($($name:ident $release:literal)*) => {$(
        #[test]
        fn $name() {
            check($release);
        }
    )*};
}

releases!(clang_18 18 clang_19 19 clang_20 20 clang_21 21 clang_22 22 clang_23 23);
