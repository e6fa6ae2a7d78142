//! `--changed-since`, the other gates, and the report for a pull request.

use lanecount_testkit::succeed;
use serde_json::{Value, json};

use crate::project::{Project, assert_holds, items};

const NAME: &str = "a \"b\".cpp";
const BEFORE: &str = "\
int unused() { return 1; }
int main(int count, char **) {
  if (count > 5)
    return 2;
  return 0;
}
";

fn git(project: &Project, words: &str) {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
    succeed(project.command("git").args(identity).args(words.split(' ')));
}

fn committed() -> Project {
    let project = Project::new();
    project.write(NAME, BEFORE);
    for words in ["init -b main", "add .", "commit -m one", "switch -c topic"] {
        git(&project, words);
    }
    project
}

fn build(project: &Project, text: &str) {
    project.write(NAME, text);
    project.run_on_host("app", &[NAME]);
}

fn shown_lines(project: &Project) -> Value {
    let report = project.json("--changed-since main --object app profiles");
    let lines = items(&report["files"]).iter().flat_map(|file| items(&file["lines"]));
    lines.map(|line| line["line"].clone()).collect()
}

#[test]
fn an_untested_new_line_fails_the_gate_by_name() {
    let project = committed();
    let gate = "--changed-since main --fail-under 100 --format lcov --object app profiles";
    build(&project, BEFORE);
    project.text(gate);

    let edited = BEFORE.replace("  return 0;", "  if (count > 4)\n    return 3;\n  return 0;");
    build(&project, &edited);
    assert_eq!(shown_lines(&project), json!([5, 6]));
    assert_holds(
        &project.refusal(gate),
        &format!("50.0%, under the 100% that --fail-under asks for; never run: {NAME}:6"),
    );

    project.write(NAME, "int main() {}\n");
    assert_holds(&project.refusal(gate), "edited after the build");
    assert_holds(&project.refusal("--changed-since absent --object app profiles"), "absent");
}

#[test]
fn what_the_other_branch_did_since_is_no_change_of_ours() {
    let project = committed();
    git(&project, "switch main");
    project.write(NAME, BEFORE.replace("return 1", "return 9"));
    for words in ["commit -am two", "switch topic", "config diff.interHunkContext 9"] {
        git(&project, words);
    }
    let edited = BEFORE.replace("> 5", "> 6").replace("  return 0;", "  return\n++ count - 2;");
    build(&project, &edited);
    git(&project, "commit -am three");
    assert_eq!(shown_lines(&project), json!([3, 5, 6]));

    git(&project, "rm --cached *.cpp");
    assert_eq!(
        shown_lines(&project),
        json!([1, 2, 3, 4, 5, 6, 7]),
        "a file that git does not track"
    );
}

/// Of 6 lines 4 run, of 2 arms 1, and of 2 functions 1.
#[test]
fn each_measure_has_a_gate_and_every_miss_is_named() {
    let project = committed();
    build(&project, BEFORE);
    let gates = |percent: u32, file: u32| {
        format!(
            "--fail-under-branches {percent} --fail-under-functions {percent} --fail-under-file {file} --object app profiles"
        )
    };
    project.text(&gates(50, 66));
    let message = project.refusal(&gates(51, 67));
    for miss in ["branch coverage is 50.0%", "function coverage is 50.0%", ".cpp (66.6%)"] {
        assert_holds(&message, miss);
    }
}

#[test]
fn markdown_lists_what_never_ran_and_each_exclusion_as_text() {
    let project = committed();
    build(&project, &BEFORE.replace("return 2;", "return 2; /* LCOV_EXCL_LINE: <b>|rare* */"));
    let page = project.text("--format markdown --object app profiles");
    assert_holds(&page, "| **Total** | host | 80.0% (4/5) | 50.0% (1/2) | 50.0% (1/2) |");
    assert_holds(&page, &format!("- {NAME}:1 on the host, in unused"));
    assert_holds(&page, &format!("- {NAME}:4: \\<b\\>\\|rare\\*\n"));
    assert_holds(&project.text("--object app profiles"), &format!("{NAME}:4: <b>|rare*"));
    let report = project.json("--object app profiles");
    assert_eq!(report["files"][0]["excluded"], json!([{"line": 4, "reason": "<b>|rare*"}]));
}
