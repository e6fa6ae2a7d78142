//! Turns a function's text into operations that a warp can run.

mod body;
mod fuse;
mod operands;
mod order;
mod registers;

use body::{Body, Position};
use foldhash::HashMap;
pub use operands::{Decoded, Decoder, Lacking};
use registers::Rows;

use crate::kernel::Kernel;
use crate::machine::{Fault, Guard, Kind, Operation, Row, Slot};
use crate::program::FunctionId;
use crate::read::{Error, Module, Result};
use crate::units;

pub struct Code {
    pub operations: Vec<Operation>,
    pub constants: Vec<Row>,
    pub rows: usize,
    pub parameters: Vec<Slot>,
    pub results: Vec<Slot>,
    pub stack_size: u64,
    pub local_size: u64,
    /// For each operation: where its text starts in the module's, and where its source is.
    places: Vec<(usize, Option<Position>)>,
    callers: HashMap<Position, Position>,
}

pub fn function(kernel: &Kernel, id: FunctionId) -> Result<Code> {
    let (number, function) = kernel.program.function(id);
    let module = &kernel.program.modules[number];
    let mut body = Body::read(&module.text, function, &kernel.parameters)?;
    let (nodes, order) = order::blocks(&body);
    if !module.is_debug {
        fuse::fuse(&mut body, &nodes);
    }

    let mut decoder =
        Decoder::new(kernel, number, &body.predicates, Rows::new(registers::lives(&body, &nodes)));
    let [parameters, results] = [&body.parameters, &body.results].map(|all| decoder.slots(all));
    let (parameters, results) =
        parameters.and_then(|it| Ok((it, results?))).map_err(|Lacking(it)| Error(it))?;
    let (mut operations, mut places, mut starts) = (Vec::new(), Vec::new(), vec![0; nodes.len()]);
    let mut place = (function.body.start, None);
    for (rank, &index) in order.iter().enumerate() {
        let node = &nodes[index];
        starts[index] = operations.len();
        for at in node.statements.clone() {
            let statement = &body.statements[at];
            decoder.start(&statement.instruction, &node.targets);
            let guard = decoder.guard();
            let decoded = units::decode(&mut decoder).and_then(|()| decoder.finish());
            let kinds = decoded.unwrap_or_else(|Lacking(what)| {
                vec![Kind::Act(Box::new(move |_| Err(Fault::Lacking(what.clone()).into())))]
            });
            let weights = [1].into_iter().chain(std::iter::repeat(0));
            operations.extend(kinds.into_iter().zip(weights).map(|(kind, weight)| Operation {
                guard,
                kind,
                weight,
            }));
            place = (statement.offset, statement.position);
            places.resize(operations.len(), place);
            decoder.rows.end_statement(at, &statement.instruction);
        }
        let last = match node.next {
            Some(next) if order.get(rank + 1) == Some(&next) => continue,
            Some(next) => Kind::Branch(next),
            None => Kind::Return,
        };
        operations.push(Operation { guard: Guard::Always, kind: last, weight: 0 });
        places.push(place);
    }
    for operation in &mut operations {
        match &mut operation.kind {
            Kind::Branch(target) => *target = starts[*target],
            Kind::Table(_, targets) => targets.iter_mut().for_each(|it| *it = starts[*it]),
            _ => {}
        }
    }
    let (rows, constants) = (decoder.rows.count, decoder.constants);
    let Body { stack_size, local_size, callers, .. } = body;
    Ok(Code {
        operations,
        constants,
        rows,
        parameters,
        results,
        stack_size,
        local_size,
        places,
        callers,
    })
}

impl Code {
    /// The source lines of an operation, from the innermost that was inlined, and its PTX.
    pub fn describe(&self, module: &Module, at: usize) -> (Vec<String>, String) {
        const DEEPEST: usize = 16;
        let (offset, position) = self.places[at];
        let positions = std::iter::successors(position, |it| self.callers.get(it).copied());
        let line = |[file, line, _]: Position| Some(format!("{}:{line}", module.files.get(&file)?));
        let mut lines: Vec<String> = positions.take(DEEPEST).filter_map(line).collect();
        lines.dedup();
        let text = module.text[offset..].split(';').next().unwrap_or_default();
        let code = text.lines().map(|line| line.split("//").next().unwrap_or_default());
        (lines, Vec::from_iter(code.flat_map(str::split_whitespace)).join(" "))
    }
}
