//! Only the project's own files are counted, with every compiler.

use lanecount_testkit::{Compiler, cuda_clang, nvcc, stdout_of, succeed};

use crate::Project;

const HEADERS: [&str; 6] = [
    "project/include/own.h",
    "project/third_party/module/module.h",
    "project/build/_deps/fetched-src/fetched.h",
    "project/.venv/site-packages/package/package.h",
    "project/system/system.h",
    "elsewhere/include/library.h",
];

/// Returns the names of the files in the report, and its text.
fn measured(compiler: &Compiler, options: &str) -> (Vec<String>, String) {
    let project = Project::new();
    let write = |name: &str, text: &str| {
        std::fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
        std::fs::write(project.path(name), text).unwrap();
    };
    write("project/.git/HEAD", "");
    write("project/third_party/module/.git", "gitdir: ../../.git/modules/module\n");
    let (mut includes, mut calls) = (String::new(), String::new());
    let mut build = project.lanecount(&format!("cc {options}"));
    build.arg(&compiler.program).args(&compiler.compile);
    for (index, header) in HEADERS.iter().enumerate() {
        write(
            header,
            &format!("__host__ __device__ inline int f{index}(int x) {{ return x + 1; }}\n"),
        );
        let (folder, name) = header.rsplit_once('/').unwrap();
        build.args([if name == "system.h" { "-isystem" } else { "-I" }, folder]);
        includes += &format!("#include <{name}>\n");
        calls += &format!(" + f{index}(x)");
    }
    write(
        "project/src/main.cu",
        &format!(
            "{includes}__global__ void k(int *o, int x) {{ *o = 0{calls}; }}\nint main(int x, char **) {{ return 0 == 0{calls}; }}\n"
        ),
    );
    succeed(build.args(["project/src/main.cu", "-o", "app"]).args(&compiler.link));
    let report = project.report("");
    let name = |file: &serde_json::Value| {
        file["path"].as_str().unwrap().rsplit('/').next().unwrap().to_owned()
    };
    (
        report["files"].as_array().unwrap().iter().map(name).collect(),
        stdout_of(&mut project.lanecount("report run")),
    )
}

#[test]
fn the_default_is_the_work_tree_without_what_others_wrote() {
    for compiler in [nvcc(), cuda_clang()] {
        let (files, text) = measured(&compiler, "");
        assert_eq!(files, ["own.h", "main.cu"]);
        let left_out = text.lines().find(|line| line.starts_with("Left out: ")).unwrap();
        assert!(
            left_out.contains("elsewhere/include") && left_out.contains("--include"),
            "{left_out}"
        );
    }
}

#[test]
fn a_report_shows_what_the_build_included() {
    for compiler in [nvcc(), cuda_clang()] {
        let (files, text) = measured(&compiler, "--include system --include _deps");
        assert_eq!(files, ["fetched.h", "system.h"]);
        assert!(!text.contains("Left out"), "{text}");
    }
}

#[test]
fn a_librarys_kernels_keep_their_code() {
    let project = Project::new();
    let source = "#include <thrust/device_vector.h>\n#include <thrust/scan.h>\n\
        void scan(thrust::device_vector<int> &v) { thrust::inclusive_scan(v.begin(), v.end(), v.begin()); }\n";
    std::fs::write(project.path("scan.cu"), source).unwrap();
    assert!(project.plain("-ptx scan.cu -o plain.ptx").status.success());
    project.build("", "-ptx scan.cu -o counted.ptx");
    let kernels = |name| project.read(name).split_once(".entry").unwrap().1.to_owned();
    assert!(kernels("counted.ptx") == kernels("plain.ptx"));
}
