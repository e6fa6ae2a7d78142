//! Host counts: from clang, from gcc and from lcov files.

use lanecount_profile::raw::{self, Version};
use lanecount_profile::{Flags, Profile};
use lanecount_testkit::succeed;
use serde_json::{Value, json};

use crate::project::{Project, assert_holds, file, items, line};
use crate::sample::{self, Sample};

/// Line 4 runs `turns` times.
fn looping(turns: u32) -> String {
    format!(
        "int main() {{\n  int sum = 0;\n  for (int i = 0; i < {turns}; i++)\n    sum += i;\n}}\n"
    )
}

fn turns(report: &Value, name: &str) -> Value {
    line(file(report, name), "host", 4)["lanes"].clone()
}

/// A device profile of another raw version and other flags than the host's, which names `program`.
fn name_program(project: &Project, program: &str) {
    let mut profile = Profile::parse(&Sample::new(project).bytes(Version::V10)).unwrap();
    profile.flags = Flags::IR | Flags::ENTRY_FIRST;
    profile.device.programs.insert(project.path(program).to_str().unwrap().into());
    project.write(&format!("profiles/sm_90.{program}.profraw"), raw::write(&profile, Version::V11));
}

#[test]
fn a_device_profile_leads_to_the_host_binary_whatever_their_formats() {
    let project = Project::new();
    project.write("a.cpp", looping(3));
    project.run_on_host("a", &["a.cpp"]);
    name_program(&project, "a");
    let report = project.json("profiles");
    assert_eq!(turns(&report, "a.cpp"), 3);
    assert_eq!(line(file(&report, "k.cu"), "device", 3)["lanes"], 16);
    assert_eq!(line(file(&report, "a.cpp"), "host", 4)["waves"], Value::Null);
    for (side, name) in [("host", "a.cpp"), ("device", "k.cu")] {
        let report = project.json(&format!("--side {side} profiles"));
        assert_eq!(items(&report["files"]), [file(&report, name).clone()]);
    }

    std::fs::rename(project.path("a"), project.path("moved")).unwrap();
    assert_holds(&project.warnings("profiles"), "name the binary with --object");
    assert_eq!(turns(&project.json("--object moved profiles"), "a.cpp"), 3);
    assert_holds(&project.refusal("--object a.cpp profiles"), "a.cpp: not a 64-bit ELF file");
}

#[test]
fn two_programs_with_the_same_functions_stay_apart() {
    let project = Project::new();
    for (name, count) in [("a", 3), ("b", 5)] {
        project.write(&format!("{name}.cpp"), looping(count));
        project.run_on_host(name, &[&format!("{name}.cpp"), "-Wl,--build-id"]);
        name_program(&project, name);
    }
    let report = project.json("profiles");
    assert_eq!((turns(&report, "a.cpp"), turns(&report, "b.cpp")), (json!(3), json!(5)));
}

#[test]
fn a_binary_without_a_build_id_is_known_by_its_functions() {
    let project = Project::new();
    project.write("a.cpp", looping(3));
    project.write("b.cpp", "int main(int count, char**) { return count > 1 && count < 9; }\n");
    project.run_on_host("b", &["b.cpp", "-Wl,--build-id=none"]);
    project.run_on_host("a", &["a.cpp", "-Wl,--build-id=none"]);
    assert_eq!(turns(&project.json("--object b --object a profiles"), "a.cpp"), 3);
    assert_holds(&project.refusal("--object b profiles/a.profraw"), "b: none of the profiles");
}

#[test]
fn a_shared_library_is_reported_with_its_program() {
    let project = Project::new();
    project.write("lib.cpp", looping(7).replace("int main", "void work"));
    project.write("a.cpp", "void work();\nint main() { work(); work(); }\n");
    let mut clang = project.command(lanecount_testkit::llvm_tool("clang++"));
    clang.args(["-fprofile-instr-generate", "-fcoverage-mapping", "-shared", "-fPIC"]);
    succeed(clang.args(["lib.cpp", "-o", "lib.so"]));
    project.run_on_host("a", &["a.cpp", "./lib.so"]);
    assert_eq!(turns(&project.json("--object a --object lib.so profiles"), "lib.cpp"), 14);
}

#[test]
fn gcc_counts_join_the_device_counts() {
    let project = sample::project();
    project.write("a.cpp", looping(3));
    project.write("idle.cpp", looping(5));
    std::fs::create_dir(project.path("build")).unwrap();
    for name in ["a", "idle"] {
        let files = [format!("{name}.cpp"), format!("-obuild/{name}")];
        succeed(project.command("g++").arg("--coverage").args(files));
    }
    succeed(&mut project.command(project.path("build/a")));
    let report = project.json("--add-gcov build k.profraw");
    assert_eq!((turns(&report, "a.cpp"), turns(&report, "idle.cpp")), (json!(3), json!(0)));
    assert_eq!(
        file(&report, "a.cpp")["totals"]["host"]["branches"],
        json!({"covered": 2, "total": 2})
    );
    assert_eq!(report["totals"]["device"]["lines"]["total"], 6);
}

#[test]
fn an_lcov_file_is_added_on_the_host_side() {
    let project = sample::project();
    let old_and_new_forms = "TN:\nSF:k.cu\nFN:1,6,first\nFNDA:2,first\nFNL:0,4,5\nFNA:0,0,second\n\
        BRDA:4,e0,x, y,-\nBRDA:4,e0,not x,7\nDA:3,0\nDA:5,7,checksum\nend_of_record\n";
    project.write("other.info", old_and_new_forms.replace('\n', "\r\n"));
    let report = project.json("--add-lcov other.info k.profraw");
    let lanes = |side| line(file(&report, "k.cu"), side, 5)["lanes"].clone();
    assert_eq!((lanes("host"), lanes("device")), (json!(7), json!(0)));
    for kind in ["lines", "branches", "functions"] {
        assert_eq!(report["totals"]["host"][kind], json!({"covered": 1, "total": 2}));
    }
    assert_eq!(report["totals"]["both"]["lines"], json!({"covered": 6, "total": 6}));

    project.write("other.info", "SF:k.cu\nDA:3,many\nend_of_record\n");
    assert_holds(&project.refusal("--add-lcov other.info k.profraw"), "other.info: line 2 ");
    project.write("other.info", "SF:k.cu\nDA:3,1\n");
    assert_holds(&project.refusal("--add-lcov other.info k.profraw"), "other.info: cut short");
}
