//! Threads walk random graphs, irreducible ones and ones with early exits among them. A naive
//! count of each step is the reference.

use std::collections::BTreeMap;

use lanecount_cfg::{
    Arithmetic, ByNode, Dominance, EdgeId, Fingerprints, Flow, Graph, IndexVec, Node, index_vec,
};
use lanecount_counting::{Costs, Probes};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

#[derive(Debug)]
struct Case {
    graph: Graph,
    /// The edges that each thread takes, from the entry edge to an exit.
    walks: Vec<Vec<EdgeId>>,
}

/// Walks end only by luck.
fn walk(graph: &Graph, mut state: u64) -> Option<Vec<EdgeId>> {
    let mut edges = vec![graph.first_outgoing(graph.outside())];
    while edges.len() < 20_000 {
        let node = graph.edges()[*edges.last().unwrap()].to;
        if node == graph.outside() {
            return Some(edges);
        }
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let choices = graph.outgoing(node);
        let rare = (state >> 56) < 3;
        edges.push(
            graph.first_outgoing(node)
                + if rare { (state >> 33) as usize % choices.len() } else { 0 },
        );
    }
    None
}

fn cases() -> impl Strategy<Value = Case> {
    let node = (prop::collection::vec(-3_isize..4, 1..4), prop::bool::weighted(0.1));
    (prop::collection::vec(node, 1..60), any::<[u64; 6]>()).prop_map(|(nodes, seeds)| {
        let last = nodes.len() as isize;
        let mut successors: Vec<Vec<usize>> = (0..)
            .zip(&nodes)
            .map(|(at, (jumps, _))| {
                jumps.iter().map(|j| (at + j).clamp(1, last) as usize).collect()
            })
            .collect();
        successors.push(Vec::new());
        let graph = Graph::new(&successors, |node| nodes[node.index()].1);
        let walks = seeds.iter().filter_map(|&seed| walk(&graph, seed)).collect();
        Case { graph, walks }
    })
}

fn naive_counts(case: &Case) -> (ByNode<i64>, IndexVec<EdgeId, i64>) {
    let mut nodes = case.graph.by_node(0);
    let mut edges = index_vec![0; case.graph.edges().len()];
    for &edge in case.walks.iter().flatten() {
        edges[edge] += 1;
        nodes[case.graph.edges()[edge].to] += 1;
    }
    (nodes, edges)
}

/// One bit for each node's answer.
#[derive(Debug)]
struct AnyCosts([u64; 2]);

impl Costs for AnyCosts {
    fn entry_is_free(&self) -> bool {
        self.0[0] >> 63 == 1
    }
    fn can_count_edges(&self, node: Node) -> bool {
        self.0[0] >> node.raw() & 1 == 1
    }
    fn only_returns(&self, node: Node) -> bool {
        self.0[1] >> node.raw() & 1 == 1
    }
}

struct Integers;

impl Arithmetic for Integers {
    type Value = i64;
    fn zero(&mut self) -> i64 {
        0
    }
    fn add(&mut self, left: i64, right: i64) -> i64 {
        left + right
    }
    fn subtract(&mut self, left: i64, right: i64) -> i64 {
        left - right
    }
}

proptest! {
    #![proptest_config(Config { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn equal_fingerprints_mean_equal_counts(case in cases()) {
        let (nodes, edges) = naive_counts(&case);
        let prints = Fingerprints::of(&case.graph);
        let mut seen = BTreeMap::new();
        for (print, count) in prints.nodes.iter().zip(nodes).chain(prints.edges.iter().zip(edges)) {
            prop_assert_eq!(*seen.entry(*print).or_insert(count), count);
        }
    }

    #[test]
    fn what_is_solved_is_right(case in cases(), measured in any::<u64>()) {
        let (nodes, edges) = naive_counts(&case);
        let mut flow = Flow::unknown(&case.graph);
        for node in case.graph.nodes().filter(|node| measured >> node.raw() & 1 == 1) {
            flow.nodes[node] = Some(nodes[node]);
        }
        flow.solve(&case.graph, &mut Integers);
        for (solved, count) in flow.nodes.iter().zip(nodes).chain(flow.edges.iter().zip(edges)) {
            prop_assert_eq!(solved.unwrap_or(count), count);
        }
    }

    #[test]
    fn the_probes_determine_every_node(case in cases(), choices in any::<[u64; 2]>().prop_map(AnyCosts)) {
        let (nodes, edges) = naive_counts(&case);
        let probes = Probes::choose(&case.graph, &choices);
        let mut flow = Flow::unknown(&case.graph);
        probes.nodes.iter().for_each(|&node| flow.nodes[node] = Some(nodes[node]));
        for &edge in &probes.edges {
            prop_assert!(choices.can_count_edges(case.graph.edges()[edge].from));
            flow.edges[edge] = Some(edges[edge]);
        }
        flow.solve(&case.graph, &mut Integers);
        for (solved, count) in flow.nodes.into_iter().zip(nodes).take(case.graph.nodes().len()) {
            prop_assert_eq!(solved, Some(count));
        }
    }

    #[test]
    fn a_walk_passes_the_dominators_of_a_node_first(case in cases()) {
        let dominance = Dominance::of(&case.graph);
        for walk in &case.walks {
            let mut seen = case.graph.by_node(false);
            for node in walk[..walk.len() - 1].iter().map(|&edge| case.graph.edges()[edge].to) {
                if !std::mem::replace(&mut seen[node], true) {
                    prop_assert!(dominance.dominates(Node::ENTRY, node) && dominance.dominates(node, node));
                    prop_assert!(case.graph.nodes().all(|it| seen[it] || !dominance.dominates(it, node)));
                }
            }
        }
    }
}

#[test]
fn a_join_equals_its_branch_but_not_its_arms() {
    let graph = Graph::new(&[vec![1, 2], vec![3], vec![3], vec![]], |_| false);
    let nodes = Fingerprints::of(&graph).nodes;
    assert_eq!(nodes[0], nodes[3]);
    assert_eq!(nodes[0], nodes[1] + nodes[2]);
    assert_ne!(nodes[1], nodes[2]);
}

#[test]
fn an_exit_in_an_arm_parts_the_join_from_its_branch() {
    let graph = Graph::new(&[vec![1, 2], vec![3], vec![3], vec![]], |node| node == 1);
    let nodes = Fingerprints::of(&graph).nodes;
    assert_ne!(nodes[0], nodes[3]);
}

#[test]
fn a_bounds_check_counts_only_the_threads_that_it_sends_away() {
    let graph = Graph::new(&[vec![1, 2], vec![2], vec![]], |_| false);
    let probes = Probes::choose(&graph, &AnyCosts([1 << 63 | 1, 1 << 2]));
    assert_eq!(probes, Probes { nodes: vec![Node::ENTRY], edges: vec![EdgeId::new(1)] });
    // What the first release stored for these probes.
    assert_eq!(probes.hash(), lanecount_profile::name_hash(b"Probes { nodes: [0], edges: [1] }"));
}
