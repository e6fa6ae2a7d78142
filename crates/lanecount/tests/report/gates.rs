//! `--fail-under` and `--diff`.

use serde_json::{Value, json};

use crate::project::{Project, assert_holds, items};
use crate::sample::{self, Counts, SOURCE, Sample};

/// Line 3 never runs, and line 5 always does.
const OTHER_WAY: Counts = [[64, 2, 2], [0; 3], [64, 2, 2], [64, 2, 2], [64, 2, 2], [64, 2, 2]];

fn lines(changes: &Value) -> Value {
    items(changes).iter().map(|change| change["line"].clone()).collect()
}

#[test]
fn fail_under_judges_the_lines_after_writing_the_report() {
    let project = sample::project();
    project.text("--fail-under 83.3 k.profraw");
    assert_holds(&project.refusal("--fail-under 83.4 -o out.txt k.profraw"), "83.3%");
    assert_holds(&project.read("out.txt"), "k.cu:5");
    assert_holds(&project.refusal("--fail-under 0 --exclude *.cu k.profraw"), "no lines");
}

#[test]
fn diff_finds_lines_gained_and_lost() {
    let project = sample::project();
    Sample { counts: OTHER_WAY, ..Sample::new(&project) }.save(&project, "new.profraw");
    let diff = &project.json("--diff k.profraw new.profraw")["diff"];
    assert_eq!((lines(&diff["newly_covered"]), lines(&diff["lost"])), (json!([5]), json!([3])));
    assert_holds(
        &project.text("--diff k.profraw new.profraw"),
        "k.cu:3  no longer run on the device",
    );
}

#[test]
fn diff_finds_divergence_that_got_worse_but_not_better() {
    let project = sample::project();
    let mut thinner = Sample::new(&project);
    thinner.counts[1] = [2, 2, 0];
    thinner.save(&project, "thinner.profraw");
    let finding = "more divergent: 8.0 threads a warp became 1.0";
    assert_holds(&project.text("--diff k.profraw thinner.profraw"), &format!("k.cu:3  {finding}"));
    project.text("--format html -o pages --diff k.profraw thinner.profraw");
    assert_holds(&project.read("pages/index.html"), finding);
    assert_eq!(
        project.json("--diff thinner.profraw k.profraw")["diff"]["more_divergent"],
        json!([])
    );
}

/// The diff from the usual sample to one whose lines have moved by `shift`.
fn diff_after_edit(shift: fn(u32) -> u32, counts: Counts) -> Value {
    let project: Project = sample::project();
    let mut edited = Sample::of(&project, "k.cu", format!("\n\n{SOURCE}").as_bytes());
    edited.graph().1.iter_mut().for_each(|line_use| line_use.line = shift(line_use.line));
    Sample { counts, ..edited }.save(&project, "new.profraw");
    project.json("--diff k.profraw new.profraw")["diff"].take()
}

#[test]
fn diff_follows_a_function_that_moved() {
    let diff = diff_after_edit(|line| line + 2, OTHER_WAY);
    assert_eq!((lines(&diff["newly_covered"]), lines(&diff["lost"])), (json!([7]), json!([5])));
}

#[test]
fn diff_compares_an_edited_function_only_as_a_whole() {
    let mut counts = sample::TWO_WAVES;
    counts[3] = [2, 2, 0];
    let diff = diff_after_edit(|line| line + u32::from(line > 2), counts);
    assert_eq!((&diff["lines_not_compared"], &diff["newly_covered"]), (&json!(6), &json!([])));
    assert_eq!(lines(&diff["more_divergent"]), json!([1]));
}
