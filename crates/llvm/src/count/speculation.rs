//! Counts conditions by their values, ahead of the branches that test them.
//!
//! A marker in an operand of `&&` or `||` keeps the optimiser from joining the tests. Where the
//! operands can neither fault nor change anything, a copy of them before the first branch tells
//! which lanes will get to each block. The program's own code stays as it is.

use std::collections::{HashMap, HashSet};

use lanecount_cfg::{Graph, Loops, Node};

use crate::Result;
use crate::syntax::{Block, Edits, Function, Kind, Place, Statement};

const HARMLESS: &str = "add and ashr fadd fcmp fmul fneg fpext fptrunc fsub icmp lshr mul or select \
    sext shl sitofp sub trunc uitofp xor zext";
const HARMLESS_INTRINSICS: [&str; 4] =
    ["@llvm.instrprof.increment", "@llvm.nvvm.read.ptx.sreg.", "@llvm.fabs.", "@llvm.abs."];
/// CUDA's built-in variables, and their special registers.
const BUILT_INS: [(&str, &str); 4] =
    [("threadIdx", "tid"), ("blockIdx", "ctaid"), ("blockDim", "ntid"), ("gridDim", "nctaid")];
/// In unoptimised instructions.
const LONGEST_OPERAND: usize = 24;
/// The optimiser cannot tell that it is safe for all lanes.
const INDEXED_ACCESS: usize = 1000;
const MOST_OPERANDS: usize = 12;

pub struct Speculation<'a> {
    function: &'a Function,
    graph: Graph,
    is_harmless: Vec<bool>,
    /// The block at whose end it can be told which lanes will get to a block, and how many harmless
    /// blocks lie between.
    heads: HashMap<Node, (Node, usize)>,
    /// The `i1` that tells it.
    reached: HashMap<Node, String>,
    /// The copies of the harmless blocks' values.
    copies: HashMap<&'a str, String>,
    copied: HashSet<Node>,
    values: usize,
}

impl<'a> Speculation<'a> {
    pub fn of(function: &'a Function) -> Result<Self> {
        let graph = Graph::new(&function.targets()?, |_| false);
        let variables = variables(function);
        let is_harmless: Vec<bool> = (function.blocks.iter())
            .map(|block| {
                let (last, body) = block.instructions.split_last().expect("it has a terminator");
                last.opcode() == "br"
                    && body.len() <= LONGEST_OPERAND
                    && body.iter().all(|it| is_harmless(it, &variables))
            })
            .collect();
        let (mut heads, ranks, loops) = (HashMap::new(), graph.ranks(), Loops::of(&graph));
        // A marker before a loop's test would keep the loop from being rotated.
        let stays_in_loop = |from: Node| {
            graph.successors(from).all(|to| loops.innermost[to] == loops.innermost[from])
        };
        for node in graph.reverse_postorder().into_iter().skip(1) {
            let head = |from: Node| match heads.get(&from) {
                _ if ranks[from] >= ranks[node] || !stays_in_loop(from) => None,
                Some(&(head, depth)) if is_harmless[from.index()] && depth < MOST_OPERANDS => {
                    Some((head, depth + 1))
                }
                _ => function.blocks[from.index()].terminator().condition().map(|_| (from, 0)),
            };
            let all: Option<Vec<(Node, usize)>> = graph.predecessors(node).map(head).collect();
            let common = all.filter(|all| all.iter().all(|it| it.0 == all[0].0));
            heads.extend(common.and_then(|all| all.into_iter().max()).map(|head| (node, head)));
        }
        let (reached, copies, copied) = Default::default();
        Ok(Self { function, graph, is_harmless, heads, reached, copies, copied, values: 0 })
    }

    /// Whether the block only works out a condition, or leads straight to one that does.
    pub fn is_operand(&self, block: usize) -> bool {
        let tests = |block: usize| {
            self.is_harmless[block] && self.graph.successors(Node::new(block)).count() == 2
        };
        let mut next = self.graph.successors(Node::new(block));
        tests(block)
            || (self.is_harmless[block]
                && next.any(|it| self.heads.contains_key(&it) && tests(it.index())))
    }

    /// A place before the block, and the `i1` that says there whether a lane will run it.
    pub fn ahead_of(&mut self, block: usize, edits: &mut Edits) -> Option<(Place, String)> {
        let &(head, _) = self.heads.get(&Node::new(block))?;
        let place = self.function.terminator_place(head.index());
        Some((place, self.reach(Node::new(block), head, &mut |code| edits.insert(place, code))))
    }

    fn reach(&mut self, node: Node, head: Node, emit: &mut dyn FnMut(String)) -> String {
        if node == head {
            return "true".into();
        } else if let Some(known) = self.reached.get(&node) {
            return known.clone();
        }
        let mut any = "false".to_owned();
        for edge in self.graph.incoming(node).to_vec() {
            let from = self.graph.edges()[edge].from;
            let mut taken = self.reach(from, head, emit);
            if from != head {
                self.copy(from, emit);
            }
            if let Some(condition) = self.function.blocks[from.index()].terminator().condition() {
                let copy = self.copies.get(condition).filter(|_| from != head);
                let mut holds = copy.map_or(condition.into(), String::clone);
                if edge != self.graph.first_outgoing(from) {
                    holds = self.define(format!("xor i1 {holds}, true"), emit);
                }
                // Unlike `and`, this is no poison where an earlier operand has decided.
                taken = self.define(format!("select i1 {taken}, i1 {holds}, i1 false"), emit);
            }
            any = self.define(format!("or i1 {any}, {taken}"), emit);
        }
        self.reached.insert(node, any.clone());
        any
    }

    fn copy(&mut self, node: Node, emit: &mut dyn FnMut(String)) {
        let is_new = self.copied.insert(node);
        for instruction in self.function.blocks[node.index()].instructions.iter().filter(|_| is_new)
        {
            let Some(name) = instruction.defined() else { continue };
            let mut copy = instruction.clone();
            copy.rewrite(|_, token| self.copies.get(token).map(String::as_str));
            // Its metadata may promise what holds only where it ran.
            let (_, value) = copy.text.split_once(" = ").expect("it defines a name");
            let value = value.split(", !").next().unwrap_or_default().replace("noundef ", "");
            let new = self.define(built_in(instruction).unwrap_or(value), emit);
            self.copies.insert(name, new);
        }
    }

    fn define(&mut self, value: String, emit: &mut dyn FnMut(String)) -> String {
        self.values += 1;
        emit(format!("%lanecount.ahead{} = {value}", self.values));
        format!("%lanecount.ahead{}", self.values)
    }
}

/// The addresses of the function's own variables, and of their members.
fn variables(function: &Function) -> HashSet<&str> {
    let mut variables = HashSet::new();
    for instruction in function.instructions() {
        if instruction.opcode() == "alloca" || is_member(instruction, &variables) {
            variables.extend(instruction.defined());
        }
    }
    variables
}

/// The values that it reads. Types have the same mark, and a dot in their name.
fn operands(instruction: &Statement) -> impl Iterator<Item = &str> {
    let is_type = |name: &str| {
        ["struct.", "class.", "union."]
            .iter()
            .any(|it| name.trim_start_matches(['%', '"']).starts_with(it))
    };
    let names = instruction.tokens().skip(1).filter(|token| token.kind == Kind::Local);
    names.map(|token| token.text).filter(move |name| !is_type(name))
}

fn is_member(instruction: &Statement, variables: &HashSet<&str>) -> bool {
    let is_derived = match instruction.opcode() {
        "addrspacecast" => true,
        "getelementptr" => {
            instruction.text.contains("inbounds nuw %") || instruction.text.contains("inbounds %")
        }
        _ => false,
    };
    is_derived
        && matches!(operands(instruction).collect::<Vec<_>>()[..], [base] if variables.contains(base))
}

/// The same read without the call, whose callee may have counters of its own.
fn built_in(call: &Statement) -> Option<String> {
    let (_, name) = call.callee_name()?.split_once("__cuda_builtin_")?;
    let (variable, axis) = name.strip_suffix("Ev")?.split_once("_t17__fetch_builtin_")?;
    let (_, register) = BUILT_INS.iter().find(|it| it.0 == variable)?;
    Some(format!("call i32 @llvm.nvvm.read.ptx.sreg.{register}.{axis}()"))
}

fn is_harmless(instruction: &Statement, variables: &HashSet<&str>) -> bool {
    match instruction.opcode() {
        "load" => {
            let is_own = operands(instruction).next().is_some_and(|it| variables.contains(it));
            is_own && !instruction.has("volatile") && !instruction.has("atomic")
        }
        "getelementptr" => is_member(instruction, variables),
        "call" => instruction.callee_name().is_some_and(|name| {
            HARMLESS_INTRINSICS.iter().any(|it| name.starts_with(it))
                || built_in(instruction).is_some()
        }),
        opcode => HARMLESS.split_whitespace().any(|it| it == opcode),
    }
}

/// How much a block's code weighs against turning its branch into a select.
pub fn weigher(function: &Function) -> impl Fn(&Block) -> usize {
    let variables = variables(function);
    let weigh = move |instruction: &Statement| match instruction.opcode() {
        "getelementptr" => match operands(instruction).collect::<Vec<_>>()[..] {
            [base, _, ..] if !variables.contains(base) => INDEXED_ACCESS,
            _ => 1,
        },
        "call"
            if ["@llvm.instrprof.", "@llvm.lifetime."]
                .iter()
                .any(|it| instruction.text.contains(it)) =>
        {
            0
        }
        opcode => usize::from(!opcode.starts_with("#dbg_")),
    };
    move |block| block.instructions.iter().map(&weigh).sum()
}
