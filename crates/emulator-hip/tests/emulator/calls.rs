//! HIP's functions. Each scenario holds its own expectations.

use crate::program::{answer, passes, scenario};

#[test]
fn copies_between_all_kinds_of_memory() {
    passes(&mut scenario("memory"));
    passes(&mut scenario("volumes"));
}

#[test]
fn the_last_error_belongs_to_its_thread() {
    passes(&mut scenario("errors"));
}

#[test]
fn properties_have_the_layout_of_the_headers() {
    passes(&mut scenario("properties"));
}

#[test]
fn a_captured_graph_runs_at_each_replay() {
    passes(&mut scenario("graphs"));
}

#[test]
fn a_built_graph_runs_in_the_order_of_its_dependencies() {
    passes(&mut scenario("built-graphs"));
}

#[test]
fn a_launch_records_its_events() {
    passes(&mut scenario("timed-launch"));
}

#[test]
fn printf_converts_as_the_c_library_does() {
    let text = "a text of more than seven words, to need several packets";
    assert_eq!(
        answer(&mut scenario("printf")),
        format!("{text}   0|7   |10000000000 0.50 z %\n{text}  -1|7   |10000000000 1.50 z %")
    );
}
