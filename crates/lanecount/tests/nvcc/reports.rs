//! Which lines a report holds.

use serde_json::Value;

use crate::{Project, stderr};

/// The numbers of the lines of `side` in a file, for which `field` is `value`.
fn lines(report: &Value, name: &str, side: &str, (field, value): (&str, bool)) -> Vec<u64> {
    let mut files = report["files"].as_array().unwrap().iter();
    let file = files.find(|file| file["path"].as_str().unwrap().ends_with(name)).unwrap();
    let lines = file["lines"].as_array().unwrap().iter();
    let wanted = lines.filter(|line| line["side"] == side && line[field] == value);
    wanted.map(|line| line["line"].as_u64().unwrap()).collect()
}

#[test]
fn units_built_apart_hold_every_statement_once() {
    let project = Project::new();
    project.build("", "-rdc=true -c app.cu");
    project.build("", "-rdc=true -lib helper.cu -o libhelper.a");
    project.build("", "-dlink app.o libhelper.a -o link.o");
    let mut link = project.lanecount("cc g++ app.o link.o libhelper.a -o app");
    lanecount_testkit::succeed(link.args(lanecount_testkit::nvcc().link));
    let report = project.report("--add-gcov .");

    assert_eq!(report["files"].as_array().unwrap().len(), 3, "{report}");
    assert_eq!(lines(&report, "app.cu", "device", ("compiled", true)), [3, 4, 5, 6, 7, 8, 10]);
    assert_eq!(lines(&report, "shapes.h", "device", ("compiled", true)), [3, 4, 5, 6, 7]);
    assert_eq!(lines(&report, "shapes.h", "device", ("compiled", false)), [9, 10, 11, 14, 15, 16]);
    assert_eq!(lines(&report, "app.cu", "host", ("covered", true)), [12, 13, 15, 16]);
    assert_eq!(lines(&report, "app.cu", "host", ("covered", false)), [14]);
}

#[test]
fn a_function_that_cannot_take_marks_loses_them_alone() {
    let project = Project::new();
    let built = project.counted("", "refused.cu -o app");
    let messages = stderr(&built);
    assert!(
        built.status.success() && messages.lines().all(|it| it.starts_with("lanecount: warning: ")),
        "{messages}"
    );
    let report = project.report("--side device");
    let listed = report["not_measured"].as_array().unwrap().iter();
    let listed: Vec<String> = listed.map(|it| format!("{} {}", it["what"], it["reason"])).collect();
    for (entry, (name, cause)) in listed.iter().zip([
        ("Number::operator()", "undefined in device code"),
        ("Plain::Plain", "dynamic initialization"),
        ("misread", "does not compile"),
        ("with_include", "includes another file"),
    ]) {
        assert!(entry.contains(name) && entry.contains(cause), "{entry}");
    }
    assert_eq!(listed.len(), 4, "{listed:?}");
    assert_eq!(lines(&report, "refused.cu", "device", ("compiled", true)), [16, 17, 18, 24]);
}
