//! Which lines a report holds.

use serde_json::Value;

use crate::Project;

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
    assert_eq!(lines(&report, "app.cu", "device", ("compiled", true)), [3, 4, 5, 6, 7, 10]);
    assert_eq!(lines(&report, "shapes.h", "device", ("compiled", true)), [3, 5, 6]);
    assert_eq!(lines(&report, "shapes.h", "device", ("compiled", false)), [9, 10, 14, 15]);
    assert_eq!(lines(&report, "app.cu", "host", ("covered", true)), [12, 13, 15]);
    assert_eq!(lines(&report, "app.cu", "host", ("covered", false)), [10, 14]);
}
