//! Our figures beside llvm-cov's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use lanecount_profile::coverage::remove_dots;
use lanecount_testkit::{llvm_tool, stdout_of, succeed};
use serde_json::{Value, json};

use crate::project::{Project, file, items, line};

/// Requires that one side of `report` equals what llvm-cov makes of `binary` and `profiles`.
pub fn assert_equal(
    project: &Project,
    report: &Value,
    side: &str,
    binary: &Path,
    profiles: &[&Path],
) {
    let mut merge = project.command(llvm_tool("llvm-profdata"));
    succeed(merge.args(["merge", "-o", "stock.profdata"]).args(profiles));
    let export = |format: &str| {
        let mut export = project.command(llvm_tool("llvm-cov"));
        export.args(["export", "-instr-profile=stock.profdata", "-skip-expansions", format]);
        stdout_of(export.arg(binary))
    };
    let mut theirs = line_counts(&export("-format=lcov"));
    theirs.retain(|_, lines| !lines.is_empty());
    let exported: Value = serde_json::from_str(&export("-format=text")).unwrap();
    let summaries = items(&exported["data"][0]["files"]);

    for ours in items(&report["files"]) {
        let path = ours["path"].as_str().unwrap();
        let their_lines = theirs.remove(path).unwrap_or_default();
        // llvm-cov knows nothing of a template that was never instantiated.
        let is_mapped = |line: &&Value| {
            line["compiled"] == true || their_lines.contains(&(number(&line["line"]), 0))
        };
        let lines = on_side(&ours["lines"], side).filter(is_mapped);
        let lines = lines.map(|it| (number(&it["line"]), number(&it["lanes"])));
        let lines: BTreeSet<_> = lines.collect();
        let differences: Vec<_> = lines.symmetric_difference(&their_lines).collect();
        assert!(differences.is_empty(), "{side} lines of {path}: {differences:?}");

        // Where a function has several instances, llvm-cov takes the best and we take their union.
        let has_one_instance = |function: &Value| items(&function["instances"]).len() == 1;
        let summary = summaries.iter().find(|it| plain(it["filename"].as_str().unwrap()) == path);
        for kind in ["regions", "branches"] {
            let ours_of = |key| number(&ours["totals"][side][kind][key]);
            let theirs_of = |key| summary.map_or(0, |it| number(&it["summary"][kind][key]));
            let unmapped = on_side(&ours["functions"], side).filter(|it| {
                kind == "regions" && !their_lines.iter().any(|line| line.0 == number(&it["line"]))
            });
            let found = (ours_of("covered"), ours_of("total") - unmapped.count() as u64);
            let expected = (theirs_of("covered"), theirs_of("count"));
            if on_side(&ours["functions"], side).all(has_one_instance) {
                assert_eq!(found, expected, "{side} {kind} of {path}");
            } else {
                assert!(found.0 >= expected.0 && found.1 >= expected.1, "{side} {kind} of {path}");
            }
        }
        assert_equal_sums(ours, side, items(&exported["data"][0]["functions"]));
    }
    assert_eq!(theirs.keys().next(), None, "a file that only llvm-cov has");
}

/// The counts of the regions and branches that start on each line, summed over all instances.
fn assert_equal_sums(ours: &Value, side: &str, functions: &[Value]) {
    const CODE_REGION: u64 = 0;
    let path = ours["path"].as_str().unwrap();
    let mut balance: BTreeMap<(&str, u64), i128> = BTreeMap::new();
    let mut add = |kind, line: &Value, count: &Value, sign: i128| {
        *balance.entry((kind, number(line))).or_default() += sign * i128::from(number(count));
    };
    // Those inside macros are on other lines for llvm-cov, so they are summed for the whole file.
    let in_macro = json!(0);
    for function in
        functions.iter().filter(|it| plain(it["filenames"][0].as_str().unwrap()) == path)
    {
        for region in items(&function["regions"]).iter().filter(|it| it[7] == CODE_REGION) {
            add("regions", if region[5] == 0 { &region[0] } else { &in_macro }, &region[4], 1);
        }
        for branch in items(&function["branches"]) {
            add("true arms", &in_macro, &branch[4], 1);
            add("false arms", &in_macro, &branch[5], 1);
        }
    }
    for region in on_side(&ours["regions"], side) {
        let line = if region["in_macro"] == true { &in_macro } else { &region["line"] };
        add("regions", line, &region["lanes"], -1);
    }
    for arm in on_side(&ours["branches"], side).flat_map(|branch| items(&branch["arms"])) {
        add(if arm["arm"] == 0 { "true arms" } else { "false arms" }, &in_macro, &arm["lanes"], -1);
    }
    balance.retain(|_, difference| *difference != 0);
    assert!(balance.is_empty(), "{side} counts of {path} differ: {balance:?}");
}

fn on_side<'a>(list: &'a Value, side: &'a str) -> impl Iterator<Item = &'a Value> {
    items(list).iter().filter(move |item| item["side"] == side)
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

fn plain(path: &str) -> String {
    remove_dots(Path::new(path)).to_str().unwrap().to_owned()
}

fn line_counts(lcov: &str) -> BTreeMap<String, BTreeSet<(u64, u64)>> {
    let parse = |line: &str| {
        let (number, count) = line.strip_prefix("DA:")?.split_once(',')?;
        Some((number.parse().unwrap(), count.parse().unwrap()))
    };
    let record = |record: &str| {
        (plain(record.lines().next().unwrap()), record.lines().filter_map(parse).collect())
    };
    lcov.split("SF:").skip(1).map(record).collect()
}

fn compare_on_host(flags: &[&str]) -> (Project, Value) {
    let project = Project::new();
    project.write("shapes.cpp", include_str!("data/shapes.cpp"));
    project.run_on_host("shapes", &[&["shapes.cpp"], flags].concat());
    let report = project.json("--object shapes --include * profiles");
    assert_equal(&project, &report, "host", Path::new("shapes"), &[Path::new("profiles")]);
    (project, report)
}

#[test]
fn host_figures_equal_llvm_covs_in_our_code_and_in_the_standard_library() {
    let (project, report) = compare_on_host(&["-mllvm", "-system-headers-coverage"]);
    assert!(report["totals"]["host"]["lines"]["total"].as_u64() > Some(500));
    assert_eq!(items(&project.json("--object shapes profiles")["files"]).len(), 1);
    if crate::project::is_installed("genhtml") {
        crate::formats::genhtml(&project, "--object shapes --include * profiles");
    }
}

#[test]
fn host_figures_equal_llvm_covs_with_mcdc_regions() {
    compare_on_host(&["-fcoverage-mcdc"]);
}

/// The two ways in which our totals differ from llvm-cov's summary on purpose.
#[test]
fn totals_unite_instances_and_count_each_line_once() {
    let project = Project::new();
    let source = "\
template <class T> int f(T x) {
  if (x > 1)
    return 1;
  return 0;
}
int main() {
  auto g = [] { return f(2); };
  return g() * f(0.5f);
}
";
    project.write("f.cpp", source);
    project.run_on_host("f", &["f.cpp"]);
    let report = project.json("--object f profiles");
    assert_equal(&project, &report, "host", Path::new("f"), &[Path::new("profiles")]);
    let ours = &report["totals"]["host"];
    assert_eq!(ours["branches"], json!({"covered": 2, "total": 2}));
    assert_eq!(ours["lines"], json!({"covered": 9, "total": 9}));
    assert_eq!(line(file(&report, "f.cpp"), "host", 2)["lanes"], 2);

    let mut export = project.command(llvm_tool("llvm-cov"));
    let summary = stdout_of(export.args(["export", "-instr-profile=stock.profdata", "f"]));
    let theirs = &serde_json::from_str::<Value>(&summary).unwrap()["data"][0]["totals"];
    let ratio = |kind: &str| json!([theirs[kind]["covered"], theirs[kind]["count"]]);
    assert_eq!((ratio("branches"), ratio("lines")), (json!([1, 2]), json!([9, 10])));
}
