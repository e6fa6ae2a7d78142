//! Which of a kernel's registers can differ between the lanes of a wave.

use std::collections::HashMap;

use lanecount_cfg::{Dominance, Role, Uniformity, Value};

use crate::blocks::Blocks;
use crate::syntax::{Function, Kind, Statement, Tokens, is_name};

/// Their results depend on their operands alone.
const PURE: &str = "abs add and bfe bfi clz cvt cvta div mad max min mov mul neg not or popc rem \
    selp setp shf shl shr sub xor";
/// The special registers that tell about the whole workgroup.
const SHARED: [&str; 3] = ["%ctaid.", "%nctaid.", "%ntid."];
const COMMON_SPACES: [&str; 3] = ["global", "const", "shared"];
const ORDERED: [&str; 4] = ["volatile", "relaxed", "acquire", "mmio"];

pub fn uniformity<'a>(kernel: &Function, blocks: &'a Blocks) -> Option<Uniformity<'a>> {
    Uniformity::of(&blocks.graph, || values(kernel, blocks))
}

/// One for each instruction, and then one for each register that several of them write.
fn values(kernel: &Function, blocks: &Blocks) -> Vec<Value> {
    let in_blocks = blocks.list.iter().enumerate().flat_map(|(node, block)| {
        kernel.body[block.statements.clone()].iter().map(move |statement| (node, statement))
    });
    let instructions: Vec<(usize, &Statement)> =
        in_blocks.filter(|(_, it)| it.kind == Kind::Instruction).collect();
    let mut writers = HashMap::<&str, Vec<usize>>::new();
    for (index, (_, instruction)) in
        instructions.iter().enumerate().filter(|(_, it)| !is_branch(it.1))
    {
        // A name can go on to pick a part of its register.
        for register in instruction.written().filter_map(|name| name.split('.').next()) {
            writers.entry(register).or_default().push(index);
        }
    }
    let mut values: Vec<Value> = instructions
        .iter()
        .map(|&(node, instruction)| {
            let role = if is_branch(instruction) { Role::Branch } else { Role::Plain };
            Value {
                node,
                operands: Vec::new(),
                role,
                varies: !follows_operands(instruction, kernel),
            }
        })
        .collect();
    let mut value_of = HashMap::new();
    for (name, writers) in writers {
        value_of.insert(name, if let [only] = writers[..] { only } else { values.len() });
        if writers.len() > 1 {
            writers.iter().for_each(|&writer| values[writer].role = Role::Assignment);
            values.push(Value {
                node: 0,
                operands: writers,
                role: Role::Assignment,
                varies: false,
            });
        }
    }

    let dominance = Dominance::of(&blocks.graph);
    for (index, &(node, instruction)) in instructions.iter().enumerate() {
        let written = instruction.written().count();
        let names = instruction.operands().filter(|token| is_name(token)).skip(written);
        for name in instruction.guard().map(|guard| guard.predicate).into_iter().chain(names) {
            let Some(&operand) = value_of.get(name) else {
                let is_shared = SHARED.iter().any(|start| name.starts_with(start));
                // Any other name with neither mark is a symbol, and stands for its address.
                values[index].varies |= name.contains(['%', '.']) && !is_shared;
                continue;
            };
            values[index].operands.push(operand);
            if let Some(&(source, writer)) = instructions.get(operand) {
                let comes_first = if source == node {
                    operand < index
                } else {
                    dominance.dominates(source, node)
                };
                if !comes_first || writer.guard().is_some() {
                    values[operand].role = Role::Assignment;
                }
            }
        }
    }
    values
}

fn is_branch(instruction: &Statement) -> bool {
    matches!(instruction.operation(), "bra" | "brx")
}

fn follows_operands(instruction: &Statement, kernel: &Function) -> bool {
    let has = |words: &[&str]| instruction.opcode().split('.').any(|part| words.contains(&part));
    match instruction.operation() {
        "bra" => true,
        "ld" if has(&["param"]) => {
            let address = instruction.operands().skip_while(|&token| token != "[").nth(1);
            Tokens::new(kernel.header).any(|token| Some(token) == address)
        }
        "ld" => has(&COMMON_SPACES) && !has(&ORDERED),
        operation => PURE.split(' ').any(|pure| pure == operation),
    }
}
