//! Each format, as the tools that read it see it.

use lanecount_testkit::{stdout_of, succeed};

use crate::project::{Project, assert_holds, is_installed};
use crate::sample::{self, SOURCE, Sample};

#[test]
fn text_says_what_never_ran_and_where_waves_diverge() {
    let expected = "\
File  Side    Lines       Branches       Functions       Busy threads
k.cu  device  83.3%  5/6     75.0%  3/4     100.0%  1/1         85.0%

Never run
  k.cu:5  device  not reached  in pick

Worst divergence
  Where   Lost slots          Threads a warp  Full warps  Cause
  k.cu:2          48  100.0%       8.0 of 32        0.0%  branch  if (threadIdx.x % 4 == 0)
  For k.cu:2: Put threads that go the same way into one warp, or do less under the branch.
  A warp is a group of threads that the GPU runs in step. Each thread that idles while its warp runs a line is one lost slot.
";
    assert_eq!(sample::project().text("k.profraw"), expected);
}

#[test]
fn annotated_text_has_counts_beside_every_line() {
    let text = sample::project().text("--annotate k.profraw");
    assert_holds(&text, "   3       16      2       8.0 of 32    0.0%         x[0] = 1;\n");
    assert_holds(&text, "   5        0                                 !      x[2] = 2;\n");
    assert_holds(&text, "^ device branch: arm 1: 16 at 8.0 a warp; arm 2: 48 at 24.0 a warp\n");
}

#[test]
fn colour_goes_only_where_it_is_wanted() {
    let project = sample::project();
    let forced = |arguments| {
        stdout_of(project.report(arguments).env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR"))
    };
    assert_holds(&forced("k.profraw"), "\x1b[31mk.cu:5");
    forced("-o report.txt k.profraw");
    assert_eq!(project.read("report.txt"), project.text("k.profraw"));
}

#[test]
fn lcov_has_functions_branches_and_lines() {
    let project = sample::project();
    let expected = format!(
        "TN: SF:{} FN:1,_Z4pickPi FNDA:64,_Z4pickPi FNF:1 FNH:1 BRDA:2,0,0,16 BRDA:2,0,1,48 \
         BRDA:4,0,0,0 BRDA:4,0,1,64 BRF:4 BRH:3 DA:1,64 DA:2,64 DA:3,16 DA:4,64 DA:5,0 DA:6,64 \
         LF:6 LH:5 end_of_record ",
        project.path("k.cu").display()
    );
    assert_eq!(project.text("--format lcov k.profraw").replace('\n', " "), expected);
}

/// What genhtml prints for a report's lcov. It must give no warning.
pub fn genhtml(project: &Project, arguments: &str) -> String {
    project.text(&format!("--format lcov -o lcov.info {arguments}"));
    let mut genhtml = project.command("genhtml");
    let output = succeed(genhtml.args(["--branch-coverage", "-o", "genhtml", "lcov.info"]));
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn genhtml_reads_the_lcov_of_a_sampled_profile() {
    if !is_installed("genhtml") {
        return;
    }
    let project = Project::new();
    let mut sample = Sample::of(&project, "source files/kernél.cu", SOURCE.as_bytes());
    sample.map.sample_bits = 3;
    sample.save(&project, "k.profraw");
    let summary = genhtml(&project, "k.profraw");
    assert_holds(&summary, "(5 of 6 lines)");
    assert_holds(&summary, "(3 of 4 branches)");
}

#[test]
fn diff_cover_finds_the_changed_line_that_never_ran() {
    let diff_cover = lanecount_testkit::python_tool("diff-cover");
    if !is_installed(&diff_cover.to_string_lossy()) {
        return;
    }
    let project = Project::new();
    let git = |arguments: &str| {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
        succeed(project.command("git").args(identity).args(arguments.split(' ')));
    };
    let name = "src/a&b<c>.cu";
    project.write(name, SOURCE.replace(" = ", " = -"));
    ["init", "add .", "commit --no-gpg-sign -m base", "branch base"].into_iter().for_each(git);
    let mut sample = Sample::of(&project, name, SOURCE.as_bytes());
    sample.map.sample_bits = 3;
    sample.save(&project, "k.profraw");
    project.text("--format cobertura -o coverage.xml k.profraw");
    let found =
        stdout_of(project.command(diff_cover).args(["coverage.xml", "--compare-branch=base"]));
    assert_holds(&found, "src/a&b<c>.cu (50.0%): Missing lines 5");
    let branch = r#"<line number="4" hits="64" branch="true" condition-coverage="50% (1/2)"/>"#;
    assert_holds(&project.read("coverage.xml"), branch);
}

#[test]
fn a_sampled_profile_is_labelled_everywhere_and_passes_no_gate() {
    let project = Project::new();
    let mut sample = Sample::new(&project);
    sample.map.sample_bits = 3;
    sample.save(&project, "k.profraw");
    let label = "1 workgroup in 8";
    assert_holds(&project.text("k.profraw"), label);
    assert_holds(&project.text("--format cobertura k.profraw"), label);
    assert_holds(&project.text("--format lcov k.profraw"), "TN:sampled_1_workgroup_in_8\n");
    assert_eq!(project.json("k.profraw")["sampled_one_in"], 8);
    project.text("--format html -o pages k.profraw");
    for page in ["pages/index.html", &crate::browser::source_page(&project)] {
        assert_holds(&project.read(page), label);
    }
    assert_holds(&project.refusal("--fail-under 0 k.profraw"), label);
}

#[test]
fn options_that_do_not_fit_the_format_are_refused() {
    let project = sample::project();
    assert_holds(&project.refusal("--format html k.profraw"), "-o");
    assert_holds(&project.refusal("--format lcov --diff k.profraw k.profraw"), "--diff");
    assert_holds(&project.refusal("--format json --annotate k.profraw"), "--annotate");
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "fish", "zsh"] {
        let script = stdout_of(Project::new().lanecount().args(["completions", shell]));
        assert_holds(&script, "fail-under");
    }
}

#[test]
fn cobertura_keeps_a_count_within_32_bits() {
    let project = Project::new();
    let mut sample = Sample::new(&project);
    sample.counts.iter_mut().flatten().for_each(|count| *count <<= 30);
    sample.save(&project, "k.profraw");
    assert_holds(&project.text("--format cobertura k.profraw"), r#"number="1" hits="2147483647""#);
}

/// The rules are those that lcov 2.3 checks before it reads a file.
#[test]
fn lcov_agrees_with_itself_and_with_the_file_on_disk() {
    let project = Project::new();
    let source = "int main(int n, char **) {\n  auto never = [](int x) { return x ? 1 : 2; };\n  \
        switch (n) {\n  case 1:\n    return 0;\n  case 2:\n    return never(n);\n  }\n}\n";
    project.write("s.cpp", source);
    project.run_on_host("s", &["s.cpp"]);
    let lcov = project.text("--format lcov --object s profiles");
    let fields = |kind: &str| -> Vec<Vec<&str>> {
        lcov.lines()
            .filter_map(|line| Some(line.strip_prefix(kind)?.split(',').collect()))
            .collect()
    };
    let (lines, arms) = (fields("DA:"), fields("BRDA:"));
    assert_eq!(arms.len(), 8);
    for arm in &arms {
        let has_run = lines.iter().find(|line| line[0] == arm[0]).unwrap()[1] != "0";
        let is_taken = |other: &Vec<&str>| other[0] == arm[0] && !["0", "-"].contains(&other[3]);
        assert_eq!(arms.iter().any(is_taken), has_run, "{lcov}");
    }
    assert!(fields("FN:").iter().all(|function| function[0] == "1"), "{lcov}");
    assert_holds(&lcov, "FNF:2\nFNH:1");

    project.write("s.cpp", "int main() {\n}\n");
    assert_holds(&project.text("--format lcov --object s profiles"), "\nLF:2\n");
}

#[test]
fn a_second_report_leaves_no_page_of_the_first() {
    let project = sample::project();
    project.text("--format html -o pages k.profraw");
    project.write("pages/files/notes.html", "the user's own");
    Sample::of(&project, "new.cu", SOURCE.as_bytes()).save(&project, "new.profraw");
    project.text("--format html -o pages new.profraw");
    let names = std::fs::read_dir(project.path("pages/files")).unwrap();
    let mut names: Vec<_> =
        names.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    assert!(
        matches!(&names[..], [page, own] if page.starts_with("new_cu.") && own == "notes.html"),
        "{names:?}"
    );
}
