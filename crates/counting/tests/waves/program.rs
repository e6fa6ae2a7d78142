//! Random programs of branches, loops, breaks and early exits, with nodes in the order of their text.

use std::convert::Infallible;

use fastrand::Rng;
use lanecount_cfg::{Graph, IndexVec, Node, Role, Value, ValueId};
use lanecount_counting::{
    Amount, Code, Departure, Leaving, Marker, MarkerId, Need, Operand, Summary,
};

pub const SITES: usize = 60;
/// Of the sites, in turn.
pub const NEEDS: [Need; 5] = [Need::Waves, Need::Lanes, Need::Waves, Need::Waves, Need::FullLanes];

/// How lanes choose a node's first successor, or a marker's operand.
#[derive(Clone, Copy, Default)]
pub struct Choice {
    pub varies: bool,
    /// Of 1,000.
    pub odds: u32,
}

pub struct Program {
    pub summary: Summary,
    pub branches: Vec<Choice>,
    pub operands: IndexVec<MarkerId, Choice>,
}

struct Builder {
    rng: Rng,
    /// Few make copies of a site likely, and many fill registers.
    sites: usize,
    successors: Vec<Vec<usize>>,
    branches: Vec<Choice>,
    markers: IndexVec<MarkerId, Marker>,
    operands: IndexVec<MarkerId, Choice>,
    departures: Vec<Departure>,
}

impl Program {
    pub fn random(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let sites = [3, 10, SITES][rng.usize(..3)];
        let (successors, branches, markers, operands, departures) = Default::default();
        let mut builder =
            Builder { rng, sites, successors, branches, markers, operands, departures };
        let entry = builder.node(&[]);
        let last = builder.block(entry, 3, &mut None, 1);
        let Builder { successors, branches, markers, operands, mut departures, mut rng, .. } =
            builder;
        departures.push(Departure { node: Node::new(last), leaving: Leaving::Return });
        let graph = Graph::new(&successors, |node| departures.iter().any(|it| it.node == node));
        let summary =
            Summary { graph, is_kernel: rng.u32(..4) > 0, markers, waits: Vec::new(), departures };
        Self { summary, branches, operands }
    }
}

impl Builder {
    fn choice(&mut self) -> Choice {
        Choice { varies: self.rng.bool(), odds: [20, 500, 980][self.rng.usize(..3)] }
    }

    fn node(&mut self, predecessors: &[usize]) -> usize {
        let node = self.successors.len();
        predecessors.iter().for_each(|&from| self.successors[from].push(node));
        self.successors.push(Vec::new());
        let choice = self.choice();
        self.branches.push(choice);
        for _ in 0..[0, 1, 1, 2, 12][self.rng.usize(..5)] {
            let site = self.rng.usize(..self.sites);
            let (need, operand) = (NEEDS[site % NEEDS.len()], Operand(self.markers.len()));
            let amount = match self.rng.u32(..8) {
                _ if need == Need::FullLanes => Amount::When(operand, true),
                0..3 => Amount::When(operand, self.rng.bool()),
                3 => Amount::Trips(operand),
                _ => Amount::Constant([1, 1, 4, 100][self.rng.usize(..4)]),
            };
            self.markers.push(Marker {
                node: Node::new(node),
                site: site as u32,
                need,
                amount,
                leads_to: None,
            });
            let choice = self.choice();
            self.operands.push(choice);
        }
        node
    }

    /// Returns its last node. `runs` guesses how often it does.
    fn block(
        &mut self,
        mut last: usize,
        depth: u32,
        breaks: &mut Option<Vec<usize>>,
        runs: u32,
    ) -> usize {
        for _ in 0..self.rng.u32(..=depth.min(2)) + depth / 3 {
            last = match self.rng.u32(..10) {
                0..4 => {
                    let mut arm = |builder: &mut Self| {
                        let first = builder.node(&[last]);
                        builder.block(first, depth - 1, breaks, runs)
                    };
                    let ends = [arm(self), if self.rng.bool() { arm(self) } else { last }];
                    self.node(&ends)
                }
                4..8 => {
                    let trips = if runs == 1 && self.rng.u32(..4) == 0 { 500 } else { 2 };
                    let (header, mut own) = (self.node(&[last]), Some(Vec::new()));
                    let latch = self.block(header, depth - 1, &mut own, runs * trips);
                    self.successors[latch].push(header);
                    self.branches[latch].odds = 1000 - 1000 / trips;
                    self.node(&[vec![latch], own.unwrap_or_default()].concat())
                }
                8 if let Some(breaks) = breaks => {
                    breaks.push(last);
                    self.branches[last].odds = 980;
                    self.node(&[last])
                }
                _ => {
                    let leaving = if self.rng.bool() { Leaving::Early } else { Leaving::InCall };
                    self.departures.push(Departure { node: Node::new(last), leaving });
                    self.branches[last].odds = 980;
                    self.node(&[last])
                }
            };
        }
        last
    }
}

impl Code for Program {
    type Error = Infallible;

    fn summary(&self) -> &Summary {
        &self.summary
    }

    fn values(&self) -> IndexVec<ValueId, Value> {
        let value = |node, role, choice: &Choice| Value {
            node,
            operands: Vec::new(),
            role,
            varies: choice.varies,
        };
        let Summary { graph, markers, .. } = &self.summary;
        let amounts = markers
            .iter()
            .zip(&self.operands)
            .map(|(it, choice)| value(it.node, Role::Plain, choice));
        let branches = graph.nodes().filter(|&node| graph.successors(node).count() > 1);
        amounts
            .chain(branches.map(|node| value(node, Role::Branch, &self.branches[node.index()])))
            .collect()
    }

    fn separate_exits(&mut self, _: &dyn Fn(Node) -> bool) -> Result<(), Infallible> {
        unreachable!("nothing waits")
    }
}
