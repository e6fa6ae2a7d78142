//! Which of a function's values can differ between the lanes of a wave.

use std::collections::HashMap;

use lanecount_cfg::{IndexVec, Node, Role, Value, ValueId};

use super::summary::Places;
use crate::syntax::{Callee, Function, Kind, Statement, value_of};

/// Their results depend on their operands alone.
const PURE: &str = "add addrspacecast and ashr bitcast extractelement extractvalue fadd fcmp fdiv \
    fmul fneg fpext fptosi fptoui fptrunc freeze fsub getelementptr icmp inttoptr lshr mul or phi \
    ptrtoint sdiv select sext shl sitofp srem sub trunc udiv uitofp urem xor zext";
/// The starts of the names of intrinsics that are pure, or tell about the whole workgroup.
const SHARED_INTRINSICS: &str = "abs. ctlz. ctpop. cttz. smax. smin. umax. umin. usub.sat. \
    nvvm.read.ptx.sreg.ctaid. nvvm.read.ptx.sreg.nctaid. nvvm.read.ptx.sreg.ntid. \
    nvvm.read.ptx.sreg.warpsize amdgcn.dispatch.ptr amdgcn.implicitarg.ptr amdgcn.workgroup.id.";

/// One for each marker, then for each parameter, and then for the instructions.
pub fn of(function: &Function, places: &Places) -> IndexVec<ValueId, Value> {
    let header = &function.header;
    let after_name = header.tokens().skip_while(|token| token.kind != Kind::Global).nth(1);
    let parameters = after_name.map_or_else(Vec::new, |open| header.list_at(open.start));
    let plain = |node, varies| Value { node, operands: Vec::new(), role: Role::Plain, varies };
    let markers = places.markers.iter().map(|&(place, _)| plain(places.node_of(place), false));
    let mut values: IndexVec<ValueId, Value> = markers.collect();
    let mut index_of = HashMap::new();
    // One address can mean other memory in each lane.
    let mut has_own_memory = function.instructions().any(|it| it.opcode() == "alloca");
    for parameter in parameters {
        has_own_memory |= parameter.contains("byval") && !parameter.contains("readonly");
        index_of
            .insert(value_of(parameter), values.push(plain(Node::ENTRY, !function.is_kernel())));
    }

    let is_relevant = |it: &Statement| it.defined().is_some() || it.targets().nth(1).is_some();
    let relevant: Vec<_> = function.places().filter(|(_, it)| is_relevant(it)).collect();
    for (&(_, instruction), index) in relevant.iter().zip(values.len()..) {
        index_of.extend(instruction.defined().map(|name| (name, ValueId::new(index))));
    }
    for (place, instruction) in relevant {
        let names = instruction.tokens().skip(1).filter(|token| token.kind == Kind::Local);
        values.push(Value {
            node: places.node_of(place),
            operands: names.filter_map(|name| index_of.get(name.text).copied()).collect(),
            role: match instruction.opcode() {
                "phi" => Role::Phi,
                _ if instruction.is_terminator() => Role::Branch,
                _ => Role::Plain,
            },
            varies: !follows_operands(instruction, has_own_memory),
        });
    }
    for (value, (_, marker)) in values.iter_mut().zip(&places.markers) {
        value.operands.extend(index_of.get(&*marker.operand));
    }
    values
}

fn follows_operands(instruction: &Statement, has_own_memory: bool) -> bool {
    match instruction.opcode() {
        "br" | "switch" => true,
        "load" => {
            let is_common = !has_own_memory || instruction.text.contains("ptr addrspace(4) %");
            is_common && !instruction.has("volatile") && !instruction.has("atomic")
        }
        "call" => instruction.call().is_some_and(|call| match call.callee {
            Callee::Named(name) => name.strip_prefix("@llvm.").is_some_and(|name| {
                SHARED_INTRINSICS.split(' ').any(|start| name.starts_with(start))
            }),
            _ => false,
        }),
        opcode => PURE.split(' ').any(|pure| pure == opcode),
    }
}
