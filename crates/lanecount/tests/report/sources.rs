//! Source files as people keep them, and choosing among them.

use serde_json::json;

use crate::project::{Project, assert_holds, file, items, line};
use crate::sample::{self, SOURCE, Sample};

#[test]
fn line_ends_marks_and_encodings_keep_lines_in_place() {
    let latin_1 = [b"/* caf\xe9 */ ", SOURCE.as_bytes()].concat();
    let variants = [
        SOURCE.replace('\n', "\r\n").into_bytes(),
        SOURCE.replace('\n', "\r").into_bytes(),
        SOURCE.replace("  ", "\t").into_bytes(),
        format!("\u{feff}{SOURCE}").into_bytes(),
        SOURCE.trim_end().into(),
        latin_1,
    ];
    for source in variants {
        let project = Project::new();
        Sample::of(&project, "my kernels/é.cu", &source).save(&project, "k.profraw");
        assert_eq!(project.warnings("k.profraw"), "");
        let text = project.text("--annotate k.profraw");
        let never_run = text.lines().find(|line| line.contains('!')).unwrap();
        assert!(never_run.starts_with("   5 ") && never_run.ends_with("x[2] = 2;"), "{text}");
        assert!(!text.contains('\u{feff}'));
        assert_holds(&text, "my kernels/é.cu:5");
    }
}

#[test]
fn an_edited_source_is_named_and_never_shown_beside_the_counts() {
    let project = sample::project();
    project.write("k.cu", format!("// new\n{SOURCE}"));
    assert_holds(&project.warnings("--format lcov k.profraw"), "k.cu: edited since the build");
    assert!(!project.text("--annotate k.profraw").contains("x["));
    project.text("--format html -o pages k.profraw");
    assert!(!project.read(&crate::browser::source_page(&project)).contains("threadIdx"));
}

#[test]
fn counts_of_two_versions_of_a_file_are_never_summed() {
    let project = sample::project();
    Sample::of(&project, "k.cu", SOURCE.replace('4', "8").as_bytes()).save(&project, "new.profraw");
    let report = project.json("k.profraw new.profraw");
    assert_eq!(line(file(&report, "k.cu"), "device", 1)["lanes"], 64);
    assert_holds(&report["warnings"].to_string(), "k.cu: counts from a build of an earlier text");
    project.write("k.cu", "");
    assert_holds(
        &project.refusal("k.profraw new.profraw"),
        "k.cu was compiled from different texts",
    );
}

#[test]
fn a_moved_tree_is_found_through_a_path_map() {
    let project = Project::new();
    Sample::of(&project, "old/k.cu", SOURCE.as_bytes()).save(&project, "k.profraw");
    std::fs::rename(project.path("old"), project.path("new")).unwrap();
    assert_holds(&project.warnings("k.profraw"), "old/k.cu: source not found");
    let report =
        project.json(&format!("--path-map {}=new k.profraw", project.path("old").display()));
    assert_eq!(file(&report, "new/k.cu")["source"], "current");
}

#[test]
fn system_headers_are_shown_only_if_included() {
    let project = Project::new();
    for (name, system) in [("src/k.cu", false), ("tests/t.cu", false), ("thrust/sort.h", true)] {
        let mut sample = Sample::of(&project, name, SOURCE.as_bytes());
        sample.map.files[0].system = system;
        sample.save(&project, &format!("out/{name}.profraw"));
    }
    let shown = |arguments: &str| -> Vec<String> {
        let name =
            |file: &serde_json::Value| Some(file["path"].as_str()?.rsplit('/').next()?.into());
        items(&project.json(arguments)["files"]).iter().filter_map(name).collect()
    };
    assert_eq!(shown("out"), ["k.cu", "t.cu"]);
    assert_eq!(shown("--exclude tests out"), ["k.cu"]);
    assert_eq!(shown("--include thrust/* --include src/ out"), ["k.cu", "sort.h"]);
    assert_eq!(shown("--include *.cu --exclude ./src/*.cu out"), ["t.cu"]);
}

#[test]
fn markers_take_lines_and_branches_out() {
    ["LCOV", "GCOVR", "GCOV"].into_iter().for_each(assert_markers);
}

fn assert_markers(tool: &str) {
    let totals = |marks: &[(&str, &str)]| {
        let mark = |source: String, (after, marker): &(&str, &str)| {
            source.replace(after, &format!("{after} // {tool}_EXCL_{marker}"))
        };
        let source = marks.iter().fold(SOURCE.to_owned(), mark);
        let project = Project::new();
        Sample::of(&project, "k.cu", source.as_bytes()).save(&project, "k.profraw");
        let report = project.json("k.profraw");
        let totals = &report["totals"]["device"];
        json!([
            totals["lines"]["total"],
            totals["branches"]["total"],
            items(&report["warnings"]).len()
        ])
    };
    assert_eq!(totals(&[("= 2;", "LINE")]), json!([5, 4, 0]));
    assert_eq!(totals(&[("(x[1])", "START"), ("= 2;", "STOP")]), json!([4, 2, 0]));
    assert_eq!(totals(&[("(x[1])", "BR_LINE")]), json!([6, 2, 0]));
    assert_eq!(totals(&[("== 0)", "BR_START"), ("= 2;", "BR_STOP")]), json!([6, 0, 0]));
    assert_eq!(totals(&[("(x[1])", "START")]), json!([6, 4, 1]));
    assert_eq!(totals(&[("= 2;", "FUNCTION")]), json!([0, 0, 0]));
}

#[test]
fn a_source_cannot_steer_the_terminal() {
    let project = Project::new();
    let source = SOURCE.replace("== 0)", "== 0) // \x1b[2J");
    Sample::of(&project, "k.cu", source.as_bytes()).save(&project, "k.profraw");
    assert_holds(&project.text("k.profraw"), "// \u{fffd}[2J");
}
