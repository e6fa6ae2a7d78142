//! MC/DC as a user meets it: every format, the gate, and sums of runs.

use lanecount_testkit::{Compiler, hip_clang, nvcc, succeed};
use serde_json::{Value, json};

use crate::project::{Project, assert_holds, file, items};

fn built(compiler: &Compiler, options: &str) -> Project {
    let project = Project::new();
    project.write("k.cu", include_str!("data/mcdc.cu"));
    project.build_and_run(compiler, options, "-std=c++17 -O2 k.cu");
    project
}

fn decision<'a>(report: &'a Value, side: &str, line: u32) -> &'a Value {
    let is_wanted = |it: &&Value| it["side"] == side && it["line"] == line;
    items(&file(report, "k.cu")["decisions"]).iter().find(is_wanted).unwrap_or(&Value::Null)
}

/// Such as `T-F:F`.
fn spell(vectors: &Value) -> Vec<String> {
    let letter = |it: &Value| it.as_bool().map_or('-', |it| if it { 'T' } else { 'F' });
    let spell = |it: &Value| {
        format!(
            "{}:{}",
            String::from_iter(items(&it["values"]).iter().map(letter)),
            letter(&it["outcome"])
        )
    };
    items(vectors).iter().map(spell).collect()
}

fn field(decision: &Value, name: &str) -> Value {
    items(&decision["conditions"]).iter().map(|it| it[name].clone()).collect()
}

fn check_decisions(project: &Project) {
    let report = project.json("out");
    let wanted = decision(&report, "device", 11);
    assert_eq!(field(wanted, "text"), json!(["i < LIMIT", "i == 9", "i % 2 == 1"]));
    assert_eq!(spell(&wanted["vectors"]), ["FF-:F", "T-F:F", "T-T:T"]);
    assert_eq!(field(wanted, "pair"), json!([[0, 2], null, [1, 2]]));
    assert_eq!(spell(&wanted["conditions"][1]["needs"]), ["FTT:T"]);

    let vectors = |side, line| spell(&decision(&report, side, line)["vectors"]);
    assert_eq!(vectors("device", 13), ["FF-:F", "FTF:F", "T-T:T"]);
    assert_eq!(field(decision(&report, "device", 14), "constant"), json!([true, false]));
    assert_eq!(vectors("device", 14), ["F-:F", "TF:F", "TT:T"]);
    assert_eq!(vectors("device", 17), ["FF-:F", "FTT:T", "T-F:F"]);
    assert_eq!(vectors("host", 29), ["FF-:F", "FTF:F", "FTT:T", "T-T:T"], "recursion");
    assert_eq!(vectors("host", 30), ["FTT:T"], "an exception ends no vector");

    assert_eq!(vectors("host", 34), ["TFF:T", "TT-:F"], "`!` in a macro's argument");
    assert_eq!(field(decision(&report, "host", 34), "text"), json!(["i > 0", "i == 1", "i == 3"]));
    assert_eq!(field(decision(&report, "host", 35), "text"), json!(["IS(i, 7)", "!IS(i, 8)"]));

    for line in [19, 20] {
        assert_eq!(decision(&report, "device", line), &Value::Null);
    }
    let [gap] = items(&report["not_measured"]) else { panic!("{}", report["not_measured"]) };
    assert!(gap["what"].as_str().unwrap().ends_with("k.cu:19"), "{gap}");
    assert_holds(gap["reason"].as_str().unwrap(), "more than 32 conditions");
}

#[test]
fn clang_finds_vectors_pairs_and_needs() {
    check_decisions(&built(&hip_clang("gfx90a").unwrap(), "--mcdc"));
}

#[test]
fn nvcc_finds_them_and_every_format_gate_and_sum_has_them() {
    let project = built(&nvcc(), "--mcdc");
    check_decisions(&project);

    let need = "needs `i < LIMIT` false, `i == 9` true, `i % 2 == 1` true";
    assert_holds(&project.text("--side device out"), need);
    assert_holds(&project.text("--annotate out"), "i < LIMIT   F  T  T  shown by 1 and 3");
    let markdown = project.text("--format markdown out");
    assert_holds(&markdown, "| MC/DC |");
    assert_holds(&markdown, need);
    let lcov = project.text("--side device --format lcov out");
    assert_holds(
        &lcov,
        "MCDC:11,3,t,1,0,i < LIMIT\nMCDC:11,3,f,1,0,i < LIMIT\nMCDC:11,3,t,0,1,i == 9\n",
    );
    project.text("--format html -o pages out");
    let pages =
        [project.read("pages/index.html"), project.read(&crate::browser::source_page(&project))];
    for page in pages {
        assert_holds(&page, &need.replace('<', "&#60;"));
        assert_holds(&page, "&#60;b&#62;no such input");
    }

    // Two in `wanted`, and one in each of the other three.
    let totals = |profiles: &str| project.json(profiles)["totals"]["device"]["mcdc"].take();
    assert_eq!(totals("out"), json!({ "covered": 5, "total": 10 }));
    let gate = "--side device --fail-under-mcdc";
    assert_holds(&project.refusal(&format!("{gate} 51 out")), "MC/DC coverage is 50.0%");
    assert_holds(&project.refusal(&format!("{gate} 50 out")), "more than 32 conditions");
    project.text(&format!("{gate} 50 --allow-missing out"));
    project.text("--fail-under 1 out");

    // A pair can come of two runs.
    succeed(project.lanecount().args("run --emulate -o second ./program nine".split(' ')));
    succeed(project.lanecount().args("merge -o sum.profdata out second".split(' ')));
    assert_eq!(totals("sum.profdata"), json!({ "covered": 6, "total": 10 }));
}

#[test]
fn the_gate_refuses_a_build_without_mcdc() {
    let project = crate::sample::project();
    assert_holds(&project.refusal("--fail-under-mcdc 0 k.profraw"), "cc --mcdc");
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    for compiler in [nvcc(), hip_clang("gfx90a").unwrap()] {
        let project = Project::new();
        let source = "\u{feff}bool f(int a, int b) { return a > 1 &&\r\n\tb <\r\n 2; }\r\nint main() { return f(0, 0); }\r\n";
        project.write("k.cu", source);
        project.build_and_run(&compiler, "--mcdc", "k.cu");
        let report = project.json("out");
        assert_eq!(field(decision(&report, "host", 1), "text"), json!(["a > 1", "b < 2"]));
        assert_eq!(report["totals"]["host"]["functions"], json!({ "covered": 2, "total": 2 }));
    }
}
