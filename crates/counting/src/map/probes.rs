//! The cheapest places whose lane counts determine all the others.
//!
//! Each node is taken as an edge from its start to its end. The counts of a spanning tree follow
//! from those outside it, so the tree is given whatever would cost most to count
//! (Knuth and Stevenson, 1973; Ball and Larus, 1994).

use lanecount_cfg::{
    Arithmetic, ByNode, Edge, EdgeId, Flow, Graph, IndexVec, Loops, Node, index_vec,
};
use lanecount_profile::name_hash;
use petgraph::unionfind::UnionFind;

/// How many iterations a loop is guessed to make.
const ITERATIONS: f64 = 8.0;
/// Beside an ordinary edge's 1, the odds of leaving a loop or of returning early.
const RARE: f64 = 1.0 / (ITERATIONS - 1.0);
/// An edge is counted by a predicated add before its branch, which costs this part of a count also
/// where the edge is not taken.
const UNTAKEN: f64 = 0.25;

/// What only the reader of the code knows.
pub trait Costs {
    /// Whether the entry's count is known without counting.
    fn entry_is_free(&self) -> bool;
    /// Whether the edges from `node` can be counted at its branch.
    fn can_count_edges(&self, node: Node) -> bool;
    /// Whether `node` does nothing but return.
    fn only_returns(&self, node: Node) -> bool;
}

/// Where to count. [`Flow::solve`] gives every node's count from these.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Probes {
    pub nodes: Vec<Node>,
    pub edges: Vec<EdgeId>,
}

#[derive(Clone, Copy)]
enum Position {
    Node(Node),
    Edge(EdgeId),
}

impl Probes {
    pub fn choose(graph: &Graph, costs: &impl Costs) -> Self {
        let mut places = priced_places(graph, costs);
        places.sort_by(|(_, left), (_, right)| right.total_cmp(left));

        let mut probes = Self::default();
        let mut known = Flow::unknown(graph);
        let mut tree = UnionFind::new(2 * (graph.nodes().len() + 1));
        for (place, cost) in places {
            let (from, to) = match place {
                Position::Node(node) => (2 * node.index(), 2 * node.index() + 1),
                Position::Edge(edge) => {
                    (2 * graph.edges()[edge].from.index() + 1, 2 * graph.edges()[edge].to.index())
                }
            };
            if tree.union(from, to) || cost.is_infinite() {
                continue;
            }
            match place {
                Position::Node(node) => known.nodes[node] = Some(()),
                Position::Edge(edge) => {
                    known.edges[edge] = Some(());
                    probes.edges.push(edge);
                }
            }
        }

        // Edges that cannot be counted may close a cycle, and so leave some nodes undetermined.
        let chosen = known.nodes.clone();
        known.solve(graph, &mut Determined);
        let is_counted = |&node: &Node| chosen[node].is_some() || known.nodes[node].is_none();
        probes.nodes = graph.nodes().filter(is_counted).collect();
        probes.edges.sort_unstable();
        probes
    }

    /// Profiles store it, so the spelling must stay.
    pub fn hash(&self) -> u64 {
        let nodes: Vec<u32> = self.nodes.iter().map(|node| node.raw()).collect();
        let edges: Vec<u32> = self.edges.iter().map(|edge| edge.raw()).collect();
        name_hash(format!("Probes {{ nodes: {nodes:?}, edges: {edges:?} }}").as_bytes())
    }
}

/// The cost is infinite where no counter can go, or where a node's would count the same.
fn priced_places(graph: &Graph, costs: &impl Costs) -> Vec<(Position, f64)> {
    let (nodes, edges) = frequencies(graph, costs);
    let node_cost = |node: Node| match node {
        Node::ENTRY if costs.entry_is_free() => -1.0,
        _ if node == graph.outside() => f64::INFINITY,
        _ => nodes[node],
    };
    let edge_cost = |index: EdgeId| {
        let Edge { from, to } = graph.edges()[index];
        let is_critical = graph.outgoing(from).len() > 1 && graph.incoming(to).len() > 1;
        if is_critical && to != graph.outside() && costs.can_count_edges(from) {
            edges[index] + UNTAKEN * nodes[from]
        } else {
            f64::INFINITY
        }
    };
    let priced_nodes = nodes.indices().map(|node| (Position::Node(node), node_cost(node)));
    priced_nodes
        .chain(edges.indices().map(|edge| (Position::Edge(edge), edge_cost(edge))))
        .collect()
}

/// A guess of how often each node and each edge runs in one call.
fn frequencies(graph: &Graph, costs: &impl Costs) -> (ByNode<f64>, IndexVec<EdgeId, f64>) {
    let loops = Loops::of(graph);
    let mut edges = index_vec![0.0; graph.edges().len()];
    let mut nodes = graph.by_node(0.0);
    for node in graph.reverse_postorder() {
        let own_loop = loops.innermost[node].map(|index| &loops.all[index]);
        // Edges that loop back are still at 0.
        let arriving: f64 = graph.incoming(node).iter().map(|&edge| edges[edge]).sum();
        let iterations =
            if own_loop.is_some_and(|own| own.header == node) { ITERATIONS } else { 1.0 };
        nodes[node] =
            (if node == Node::ENTRY { 1.0 } else { arriving } * iterations).min(f32::MAX.into());

        let odds = |edge: EdgeId| {
            let to = graph.edges()[edge].to;
            let ends_loop = own_loop.is_some_and(|own| own.exits.binary_search(&to).is_ok());
            if to == graph.outside() || ends_loop || costs.only_returns(to) { RARE } else { 1.0 }
        };
        let all_odds: f64 = graph.outgoing(node).map(odds).sum();
        graph.outgoing(node).for_each(|edge| edges[edge] = nodes[node] * odds(edge) / all_odds);
    }
    (nodes, edges)
}

/// Tells only whether a count is known.
struct Determined;

impl Arithmetic for Determined {
    type Value = ();

    fn zero(&mut self) {}

    fn add(&mut self, (): (), (): ()) {}

    fn subtract(&mut self, (): (), (): ()) {}
}
