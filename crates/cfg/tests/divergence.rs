//! What follows from divergent branches, on the shapes that source code gives.

use lanecount_cfg::{Divergence, Dominance, Graph, Node};

fn graph(successors: &[&[usize]]) -> Graph {
    Graph::new(&successors.iter().map(|it| it.to_vec()).collect::<Vec<_>>(), |_| false)
}

fn with_divergent<'a>(graph: &'a Graph, branches: &[usize]) -> Divergence<'a> {
    let mut divergence = Divergence::of(graph).unwrap();
    branches.iter().for_each(|&branch| _ = divergence.diverge(Node::new(branch)));
    divergence
}

fn same_lanes(graph: &Graph, divergent: &[usize]) -> Vec<Node> {
    with_divergent(graph, divergent).same_lanes(&Dominance::of(graph)).raw
}

/// Every condition is computed in `source`.
fn nested(graph: &Graph, divergent: &[usize], source: usize) -> Vec<Option<usize>> {
    let divergence = with_divergent(graph, divergent);
    let families = divergence.nested_visits(&Dominance::of(graph), |_| Some(Node::new(source)));
    families.iter().map(|family| family.map(Node::index)).collect()
}

/// `for (1) { 2: if { 3 } else { 4 } 5 }`, then 6.
fn branch_in_loop() -> Graph {
    graph(&[&[1], &[2, 6], &[3, 4], &[5], &[5], &[1], &[]])
}

#[test]
fn a_loop_inside_an_arm_is_no_join() {
    let graph = graph(&[&[1, 4], &[2], &[2, 3], &[4], &[]]);
    let mut divergence = Divergence::of(&graph).unwrap();
    assert_eq!(divergence.diverge(Node::ENTRY), [4]);
    assert_eq!(divergence.controllers(Node::new(2)), [0]);
    assert!(divergence.controllers(Node::new(4)).is_empty());
    assert!(!divergence.mixes_iterations(Node::new(2), Node::new(3)));
    assert_eq!(same_lanes(&graph, &[0]), [0, 1, 1, 1, 0]);
}

#[test]
fn an_uneven_loop_mixes_iterations_only_after_it() {
    let graph = branch_in_loop();
    let divergence = with_divergent(&graph, &[1]);
    assert!(divergence.mixes_iterations(Node::new(2), Node::new(6)));
    assert!(!divergence.mixes_iterations(Node::new(2), Node::new(5)));
    assert_eq!(same_lanes(&graph, &[1]), [0, 1, 2, 2, 2, 2, 0]);
    assert_eq!(nested(&graph, &[1], 1)[1..6], [Some(1); 5]);
}

#[test]
fn a_join_in_an_even_loop_has_the_lanes_from_before_it() {
    assert_eq!(same_lanes(&branch_in_loop(), &[2]), [0, 0, 0, 3, 4, 0, 0]);
}

#[test]
fn visits_of_arms_are_nested_only_under_a_condition_from_before_the_loop() {
    let graph = branch_in_loop();
    assert_eq!(Divergence::of(&graph).unwrap().diverge(Node::new(2)), [5]);
    assert_eq!(nested(&graph, &[2], 2)[2..6], [Some(1), None, None, Some(1)]);
    assert_eq!(nested(&graph, &[2], 0)[2..6], [Some(1), Some(3), Some(4), Some(1)]);
}

#[test]
fn an_uneven_inner_loop_gets_its_lanes_back_in_each_outer_iteration() {
    let graph = graph(&[&[1], &[2], &[2, 3], &[1, 4], &[]]);
    assert_eq!(nested(&graph, &[], 0)[2], Some(1));
    assert_eq!(nested(&graph, &[2], 0)[1..4], [Some(1), None, Some(1)]);
    assert_eq!(same_lanes(&graph, &[2]), [0, 0, 2, 0, 0]);
}

#[test]
fn nothing_is_claimed_of_an_irreducible_graph() {
    assert!(Divergence::of(&graph(&[&[1, 2], &[2, 3], &[1], &[]])).is_none());
}
