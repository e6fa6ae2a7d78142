//! Groups a function's blocks into parts that waves run equally often.

use lanecount_cfg::{Dominance, Loops, Node, PostDominance};

use super::{Code, guess};

pub struct Part {
    pub blocks: Vec<Node>,
    pub parent: Option<usize>,
    pub is_loop: bool,
    /// Guesses, for one run of its parent and for one call.
    pub runs: f64,
    pub runs_a_call: f64,
}

/// Each follows its parent.
pub struct Parts {
    pub list: Vec<Part>,
}

impl Parts {
    pub fn of(code: &Code) -> Self {
        let graph = &code.graph;
        let (loops, dominance) = (Loops::of(graph), Dominance::of(graph));
        let (post_dominance, guesses) =
            (PostDominance::of(graph), guess::frequencies(code, &loops));
        // For each block, one before it that runs as often.
        let mut twins = graph.by_node(None);
        let (mut list, mut part_of) = (Vec::<Part>::new(), graph.by_node(0));
        for node in graph.reverse_postorder() {
            let own_loop = loops.innermost[node];
            let header = own_loop.map(|id| loops.all[id].header);
            // A loop's test often has no anchor of its own, while its body has.
            let tells_header = |&header: &Node| {
                let has_anchors = |it: &Node| !code.blocks[*it].anchors.is_empty();
                header != node
                    && dominance.dominates(header, node)
                    && has_anchors(&node)
                    && !list[part_of[header]].blocks.iter().any(has_anchors)
                    && loops.is_in_every_iteration(node, &dominance)
            };
            match twins[node].or(header.filter(tells_header)) {
                Some(twin) => {
                    part_of[node] = part_of[twin];
                    list[part_of[twin]].blocks.push(node);
                }
                None => {
                    let is_around =
                        |it: &Node| loops.innermost[*it].is_none_or(|id| loops.holds(id, node));
                    let above = dominance.above(node).find(is_around);
                    let ratio = |it: Node| guesses[node] / guesses[it].max(f64::MIN_POSITIVE);
                    let is_loop = header == Some(node);
                    let most = if is_loop { f64::from(u16::MAX) } else { 1.0 };
                    let (runs, parent) =
                        (above.map_or(1.0, ratio).min(most), above.map(|it| part_of[it]));
                    let runs_a_call = runs * parent.map_or(1.0, |it| list[it].runs_a_call);
                    part_of[node] = list.len();
                    list.push(Part { blocks: vec![node], parent, is_loop, runs, runs_a_call });
                }
            }
            let next = post_dominance.after(node).find(|&it| loops.innermost[it] == own_loop);
            let is_twin = |&next: &Node| {
                let is_in_each = |it: Node| loops.is_in_every_iteration(it, &dominance);
                dominance.dominates(node, next) && is_in_each(node) == is_in_each(next)
            };
            if let Some(next) = next.filter(is_twin) {
                twins[next].get_or_insert(node);
            }
        }
        Self { list }
    }
}
