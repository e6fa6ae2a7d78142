//! What follows from parting branches, on the shapes that source code gives.

use lanecount_cfg::{Divergence, Graph};

fn graph(successors: &[&[usize]]) -> Graph {
    Graph::new(&successors.iter().map(|it| it.to_vec()).collect::<Vec<_>>(), |_| false)
}

/// `for (1) { 2: if { 3 } else { 4 } 5 }`, then 6.
fn branch_in_loop() -> Graph {
    graph(&[&[1], &[2, 6], &[3, 4], &[5], &[5], &[1], &[]])
}

#[test]
fn a_loop_inside_an_arm_is_no_join() {
    let graph = graph(&[&[1, 4], &[2], &[2, 3], &[4], &[]]);
    let mut divergence = Divergence::of(&graph).unwrap();
    assert_eq!(divergence.part(0), [4]);
    assert_eq!(divergence.controllers(2), [0]);
    assert!(divergence.controllers(4).is_empty() && !divergence.mixes_rounds(2, 3));
    assert_eq!(divergence.same_lanes_before_loop(2, |_| true), Some(1));
}

#[test]
fn an_uneven_loop_mixes_rounds_only_after_it() {
    let graph = branch_in_loop();
    let mut divergence = Divergence::of(&graph).unwrap();
    divergence.part(1);
    assert!(divergence.mixes_rounds(2, 6) && !divergence.mixes_rounds(2, 5));
    assert_eq!(divergence.same_lanes_before_loop(2, |_| true), None);
    assert_eq!(divergence.dwindling(|_| None)[1..6], [Some(1); 5]);
}

#[test]
fn arms_dwindle_only_under_a_condition_from_before_the_loop() {
    let graph = branch_in_loop();
    let mut divergence = Divergence::of(&graph).unwrap();
    assert_eq!(divergence.part(2), [5]);
    assert_eq!(divergence.dwindling(|_| Some(2))[2..6], [Some(1), None, None, Some(1)]);
    assert_eq!(divergence.dwindling(|_| Some(0))[2..6], [Some(1), Some(3), Some(4), Some(1)]);
}

#[test]
fn an_uneven_inner_loop_gets_its_lanes_back_in_each_outer_round() {
    let graph = graph(&[&[1], &[2], &[2, 3], &[1, 4], &[]]);
    let mut divergence = Divergence::of(&graph).unwrap();
    assert_eq!(divergence.dwindling(|_| None)[2], Some(1));
    divergence.part(2);
    assert_eq!(divergence.dwindling(|_| Some(0))[1..4], [Some(1), None, Some(1)]);
}

#[test]
fn nothing_is_claimed_of_an_irreducible_graph() {
    assert!(Divergence::of(&graph(&[&[1, 2], &[2, 3], &[1], &[]])).is_none());
}
