//! The pages, in headless Chromium.

use lanecount_profile::device::LineUse;
use lanecount_testkit::{nvcc, succeed, workspace};
use serde_json::{Value, json};

use crate::project::{Project, assert_holds, is_installed};
use crate::sample::{SOURCE, Sample};

const CHROMIUM: &str = "chromium-headless-shell";

/// The page of the only file of the report in `pages/`.
pub fn source_page(project: &Project) -> String {
    let page = std::fs::read_dir(project.path("pages/files")).unwrap().next().unwrap().unwrap();
    page.path().to_str().unwrap().to_owned()
}

/// What a harness saw. Nothing may reach the console.
fn browse(project: &Project, harness: &str) -> Value {
    project.write("harness.html", harness);
    let mut chromium = project.command("timeout");
    chromium.args(["120", CHROMIUM, "--no-sandbox", "--allow-file-access-from-files"]);
    chromium.args([
        "--enable-logging=stderr",
        "--virtual-time-budget=20000",
        "--dump-dom",
        "--window-size=1400,900",
    ]);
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
    assert_eq!(browse(&project, include_str!("data/harness.html")), expected);
}

#[track_caller]
fn assert_no_faults(project: &Project) {
    let faults = browse(project, include_str!("data/layout.html"));
    assert_eq!(faults, json!({ "390": [], "760": [], "1280": [] }));
}

#[test]
fn pages_of_nvccs_profile_work_at_every_width() {
    if !is_installed(CHROMIUM) {
        return;
    }
    let project = Project::new();
    project.write("k.cu", include_str!("data/pages.cu").replace("\n\n", &"\n".repeat(12)));
    project.build_and_run(&nvcc(), "--mcdc", "-std=c++17 k.cu");
    project.text("--format html -o pages out");
    assert_no_faults(&project);
    assert_holds(&project.read("pages/index.html"), "Hot lines");

    let page = project.read(&source_page(&project));
    for text in
        ["<details><summary>12 instances", "never run on the device", ">case 7<", "never compiled"]
    {
        assert_holds(&page, text);
    }
    assert_holds(&project.text("out"), "never compiled  in Holder::operator const T*");
}

#[test]
fn pages_of_a_python_profile_work_at_every_width() {
    if !is_installed(CHROMIUM) {
        return;
    }
    let (project, recorded) = (Project::new(), workspace().join("python/tests/projects/recorded"));
    // The profile names its source as one in the working directory.
    project.write("kernels.py", std::fs::read(recorded.join("kernels.py")).unwrap());
    succeed(project.report("--format html -o pages").arg(recorded.join("profiles")));
    assert_holds(&project.read(&source_page(&project)), ">def<");
    assert_no_faults(&project);
}

#[test]
fn a_page_keeps_its_address_shows_a_diff_and_says_when_it_is_empty() {
    let project = crate::sample::project();
    let mut thinner = Sample::new(&project);
    thinner.counts[1] = [2, 2, 0];
    thinner.save(&project, "thinner.profraw");
    project.text("--format html -o pages --diff k.profraw thinner.profraw");
    let page = source_page(&project);
    assert_holds(&project.read(&page), "more divergent: 8.0 threads a warp became 1.0");

    succeed(project.report("--format html -o . ../k.profraw").current_dir(project.path("pages")));
    assert_eq!(source_page(&project), page);
    project.text("--format html -o pages --include nothing k.profraw");
    assert_holds(&project.read("pages/index.html"), "No measured source file to show");
}
