//! Which of a function's registers can differ between the lanes of a wave.

use foldhash::HashMap;
use lanecount_cfg::{IndexVec, Node, Role, Ssa, Value, ValueId};
use lanecount_counting::Code;

use super::summary::Summed;
use crate::syntax::{Function, Kind, Operation, Statement, Tokens, is_name};

/// The special registers that tell about the whole workgroup.
const SHARED: [&str; 3] = ["%ctaid.", "%nctaid.", "%ntid."];
const COMMON_SPACES: [&str; 3] = ["global", "const", "shared"];
const ORDERED: [&str; 4] = ["volatile", "relaxed", "acquire", "mmio"];

/// One for each marker and each instruction, and then the phis.
pub fn of(summed: &Summed) -> IndexVec<ValueId, Value> {
    let (function, summary) = (&*summed.function, summed.summary());
    let markers = summary.markers.iter().zip(&summed.indices).map(|(it, &index)| (it.node, index));
    let in_blocks = summed
        .blocks
        .iter_enumerated()
        .flat_map(|(node, block)| block.statements.clone().map(move |index| (node, index)));
    let in_blocks = in_blocks.filter(|&(_, index)| function.body[index].kind == Kind::Instruction);
    let instructions: IndexVec<ValueId, (Node, &Statement, usize)> = markers
        .chain(in_blocks)
        .map(|(node, index)| (node, &function.body[index], index))
        .collect();
    let mut writers = HashMap::<&str, Vec<ValueId>>::default();
    for (id, (_, instruction, _)) in
        instructions.iter_enumerated().filter(|(_, it)| !it.1.operation().is_branch())
    {
        // A name can go on to pick a part of its register.
        for register in instruction.written().filter_map(|name| name.split('.').next()) {
            writers.entry(register).or_default().push(id);
        }
    }
    let mut values: IndexVec<ValueId, Value> = instructions
        .iter()
        .map(|&(node, instruction, _)| {
            let role = if instruction.operation().is_branch() { Role::Branch } else { Role::Plain };
            Value {
                node,
                operands: Vec::new(),
                role,
                varies: !follows_operands(instruction, function),
            }
        })
        .collect();
    let ssa = Ssa::of(&summary.graph);
    let mut variables = HashMap::default();
    for (id, &(node, instruction, index)) in instructions.iter_enumerated() {
        // Under a guard, the old value may stay. So it may where a part is written.
        let keeps_old =
            instruction.guard().is_some() || instruction.written().any(|it| it.contains('.'));
        let written = if keeps_old || instruction.operation().is_branch() {
            0
        } else {
            instruction.written().count()
        };
        let names = instruction.operands().filter(|token| is_name(token)).skip(written);
        for name in instruction.guard().map(|guard| guard.predicate).into_iter().chain(names) {
            let Some(writers) = writers.get(name) else {
                let is_shared = SHARED.iter().any(|start| name.starts_with(start));
                // Any other name with neither mark is a symbol, and stands for its address.
                values[id].varies |= name.contains(['%', '.']) && !is_shared;
                continue;
            };
            let before = writers.partition_point(|&it| instructions[it].2 < index);
            let operand = match (writers[..before].last(), &writers[..]) {
                (Some(&last), _) if instructions[last].0 == node => Some(last),
                (_, &[only])
                    if instructions[only].0 != node
                        && ssa.dominance.dominates(instructions[only].0, node) =>
                {
                    Some(only)
                }
                _ => {
                    let new = || ssa.variable(writers.iter().map(|&it| (instructions[it].0, it)));
                    variables.entry(name).or_insert_with(new).at_start(node, &mut values)
                }
            };
            values[id].operands.extend(operand);
        }
    }
    values
}

fn follows_operands(instruction: &Statement, function: &Function) -> bool {
    match instruction.operation() {
        Operation::None | Operation::Branch => true,
        Operation::Load if instruction.has_modifier(&["param"]) => {
            let address = instruction.operands().skip_while(|&token| token != "[").nth(1);
            function.is_kernel && Tokens::new(function.header).any(|token| Some(token) == address)
        }
        Operation::Load => {
            instruction.has_modifier(&COMMON_SPACES) && !instruction.has_modifier(&ORDERED)
        }
        operation => operation.is_pure(),
    }
}
