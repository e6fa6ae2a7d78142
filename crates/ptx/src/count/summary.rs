//! A function as the counting pass sees it.

use std::cell::LazyCell;

use foldhash::HashMap;
use lanecount_cfg::{IndexVec, Node, Value, ValueId};
use lanecount_counting::{
    Amount, Code, Departure, Leaving, Marker, MarkerId, Need, Operand, Summary,
};

use super::conditions::Conditions;
use super::{exits, values};
use crate::blocks::{Block, Blocks};
use crate::calls::Calls;
use crate::syntax::{self, Function, Kind, Operation, Statement, Wanted};
use crate::{Error, Result};

pub struct Summed<'f, 'a> {
    pub function: &'f mut Function<'a>,
    calls: &'f Calls<'f>,
    pub blocks: IndexVec<Node, Block>,
    /// Where each marker is in the body.
    pub indices: IndexVec<MarkerId, usize>,
    summary: Summary,
}

impl<'f, 'a> Summed<'f, 'a> {
    pub fn of(function: &'f mut Function<'a>, blocks: Blocks, calls: &'f Calls) -> Self {
        let (summary, blocks, indices) = summarise(function, blocks, calls);
        Self { function, calls, blocks, indices, summary }
    }
}

type Parts = (Summary, IndexVec<Node, Block>, IndexVec<MarkerId, usize>);

fn summarise(function: &Function, Blocks { list, graph }: Blocks, calls: &Calls) -> Parts {
    let body = &function.body;
    let (mut markers, mut indices) = (IndexVec::<MarkerId, Marker>::new(), IndexVec::new());
    let (mut waits, mut departures) = (Vec::new(), Vec::new());
    let conditions = LazyCell::new(|| Conditions::of(body));
    let mut operands = HashMap::default();
    for (node, block) in list.iter_enumerated() {
        for index in block.statements.clone() {
            let Kind::Marker(syntax::Marker { site, wanted }) = body[index].kind else { continue };
            let need = match wanted {
                Wanted::Lanes => Need::Lanes,
                Wanted::Waves => Need::Waves,
                Wanted::Launch | Wanted::Reach => continue,
            };
            // A site's waves bring its lanes with them.
            let lanes = Kind::Marker(syntax::Marker { site, wanted: Wanted::Lanes });
            if need == Need::Waves
                && index > block.statements.start
                && body[index - 1].kind == lanes
            {
                markers.pop();
                indices.pop();
            }
            let guard = body[index].guard();
            let amount = guard.map_or(Amount::Constant(1), |guard| {
                let next = Operand(operands.len());
                Amount::When(
                    *operands.entry((node, guard.predicate)).or_insert(next),
                    !guard.negated,
                )
            });
            let branch = block.end.filter(|&end| {
                body[end].operation() == Operation::Branch && block.successors.len() == 2
            });
            let is_taken = branch
                .filter(|_| guard.is_some())
                .and_then(|end| conditions.agree(block.statements.start, [index, end]));
            let leads_to =
                is_taken.map(|is_taken| Node::new(block.successors[usize::from(is_taken)]));
            markers.push(Marker { node, site, need, amount, leads_to });
            indices.push(index);
        }
        if body[block.statements.clone()].iter().any(|it| calls.may_synchronise(it)) {
            waits.push(node);
        }
        departures.extend(leaving(body, block).map(|leaving| Departure { node, leaving }));
    }
    let ranks = graph.ranks();
    departures.retain(|it| ranks[it.node] != usize::MAX);
    (Summary { graph, is_kernel: function.is_kernel, markers, waits, departures }, list, indices)
}

fn leaving(body: &[Statement], block: &Block) -> Option<Leaving> {
    let is_past_the_end = block.departure? == body.len();
    let Some(end) = block.end.filter(|_| !is_past_the_end).map(|end| &body[end]) else {
        return Some(Leaving::Early);
    };
    match end.operation() {
        // The device's counts are lost with it.
        Operation::Trap => None,
        Operation::Call if end.callee() == Some("__assertfail") => None,
        Operation::Call => Some(Leaving::InCall),
        Operation::Return if end.guard().is_none() => Some(Leaving::Return),
        _ => Some(Leaving::Early),
    }
}

impl Code for Summed<'_, '_> {
    type Error = Error;

    fn summary(&self) -> &Summary {
        &self.summary
    }

    fn values(&self) -> IndexVec<ValueId, Value> {
        values::of(self)
    }

    fn separate_exits(&mut self, is_chosen: &dyn Fn(Node) -> bool) -> Result<()> {
        exits::separate(&self.function.body, &self.blocks.raw, is_chosen).apply(self.function);
        let blocks = Blocks::of(&self.function.body, self.calls)?;
        (self.summary, self.blocks, self.indices) = summarise(self.function, blocks, self.calls);
        Ok(())
    }
}
