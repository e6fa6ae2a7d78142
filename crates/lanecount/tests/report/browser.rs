//! The pages, in headless Chromium.

use lanecount_profile::device::LineUse;
use lanecount_testkit::succeed;
use serde_json::{Value, json};

use crate::project::{Project, is_installed};
use crate::sample::{SOURCE, Sample};

const CHROMIUM: &str = "chromium-headless-shell";

/// The page of the only file of the report in `pages/`.
pub fn source_page(project: &Project) -> String {
    let page = std::fs::read_dir(project.path("pages/files")).unwrap().next().unwrap().unwrap();
    page.path().to_str().unwrap().to_owned()
}

/// What `data/harness.html` saw. Nothing may reach the console.
fn browse(project: &Project) -> Value {
    project.write("harness.html", include_str!("data/harness.html"));
    let mut chromium = project.command("timeout");
    chromium.args(["120", CHROMIUM, "--no-sandbox", "--allow-file-access-from-files"]);
    chromium.args(["--enable-logging=stderr", "--virtual-time-budget=20000", "--dump-dom"]);
    let output =
        succeed(chromium.arg(format!("file://{}", project.path("harness.html").display())));
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(!log.contains("CONSOLE"), "{log}");
    let page = String::from_utf8(output.stdout).unwrap();
    let (_, seen) = page.split_once("<pre>").unwrap();
    serde_json::from_str(seen.split_once("</pre>").unwrap().0).unwrap()
}

#[test]
fn pages_sort_link_and_jump_and_keep_markup_as_text() {
    if !is_installed(CHROMIUM) {
        return;
    }
    let project = Project::new();
    let markup = "</code><script>console.error(1)</script><img src=x> &amp;";
    let hostile_name = "<img src=x> & \"#q?.cu";
    let source = SOURCE.replace("== 0)", &format!("== 0) // {markup}")) + "int a;\n\nint b;\n";
    let mut worst = Sample::of(&project, hostile_name, source.as_bytes());
    worst.map.functions[0].name = "_Z4pickI6scriptEvPT_".into();
    worst.counts[1] = [2, 2, 0];
    worst.graph().1.extend([7, 9].map(|line| LineUse { file: 0, line, blocks: vec![3] }));
    worst.save(&project, "out/worst.profraw");
    Sample::of(&project, "k10.cu", SOURCE.as_bytes()).save(&project, "out/k10.profraw");
    let mut covered = Sample::of(&project, "k9.cu", SOURCE.as_bytes());
    covered.counts[3] = covered.counts[0];
    covered.save(&project, "out/k9.profraw");
    project.text("--format html -o pages out");

    let expected = json!({
        "sorted": [
            [hostile_name, "k10.cu", "k9.cu"],
            ["k9.cu", "k10.cu", hostile_name],
            [hostile_name, "k9.cu", "k10.cu"],
        ],
        "kernels": ["pick<script>", "pick", "pick"],
        "themeChanged": true,
        "linked": "L2",
        "source": [format!("  if (threadIdx.x % 4 == 0) // {markup}")],
        "jumps": ["L5", "L7", "L5", "L7", "L2", "L4"],
        "elements": [1, 1],
    });
    assert_eq!(browse(&project), expected);
}
