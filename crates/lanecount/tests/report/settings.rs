//! `lanecount.toml`

use lanecount_testkit::succeed;

use crate::project::assert_holds;
use crate::sample;

#[test]
fn the_file_gives_the_options_that_flags_do_not() {
    let project = sample::project();
    project
        .write("lanecount.toml", "\u{feff}[report]\r\nfail-under = 83.4\r\noutput = 'out.txt'\r\n");
    assert_holds(&project.refusal("k.profraw"), "under the 83.4%");
    project.text("--fail-under 80 k.profraw");
    succeed(project.report("k.profraw").env("LANECOUNT_SETTINGS", ""));

    std::fs::remove_file(project.path("out.txt")).unwrap();
    project.write("build/keep", "");
    succeed(project.report("--fail-under 1 ../k.profraw").current_dir(project.path("build")));
    assert_holds(&project.read("out.txt"), "k.cu:5");
}

#[test]
fn a_variable_wins_over_the_file() {
    let project = sample::project();
    project.write("lanecount.toml", "[run]\nemulate = true\n");
    for (variable, is_emulated) in [(None, true), (Some("0"), false)] {
        let mut run = project.lanecount();
        run.args(["run", "env"]).envs(variable.map(|it| ("LANECOUNT_EMULATE", it)));
        let printed = String::from_utf8(succeed(&mut run).stdout).unwrap();
        assert_eq!(printed.contains("libcuda"), is_emulated);
    }
}

#[test]
fn a_mistake_is_refused_by_name() {
    let project = sample::project();
    for (text, name) in [
        ("[cc]\ndetial = 'hits'", "`detial`"),
        ("fail-under = 80", "`fail-under`"),
        ("[reports]", "`reports`"),
        ("[report]\nside = 'gpu'", "'gpu'"),
        ("[report]\nannotate = 'yes'", "annotate: give true or false"),
        ("[report]\nside = gpu", "line 2"),
    ] {
        project.write("lanecount.toml", text);
        let message = project.refusal("k.profraw");
        assert_holds(&message, "lanecount.toml: ");
        assert_holds(&message, name);
    }
}
