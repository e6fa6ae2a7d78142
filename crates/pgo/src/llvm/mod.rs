//! Turns counts into metadata, in a module in which clang has just placed its counters.
//!
//! Its graphs and hashes are then those that were measured. The module gets no profile summary, so
//! the passes that copy hot regions or shrink cold ones stay off.

mod convergence;
mod loops;
mod weights;

use std::collections::{HashMap, HashSet};

use lanecount_llvm::Result;
use lanecount_llvm::increments::{self, Names};
use lanecount_llvm::syntax::{Edits, Function, Module, Statement, unescape};

use crate::{Advice, BlockCounts, Guide, Guided, Outline};
use convergence::Convergence;
use loops::Nest;

const PROFILE_VARIABLES: [&str; 2] = ["@__llvm_profile_raw_version", "@__llvm_profile_filename"];

/// Takes the counters out again, and puts the guide's advice in.
pub fn advise(text: &str, guide: &Guide) -> Result<Guided> {
    let mut module = Module::parse(text)?;
    Names::take(&mut module);
    module.remove_variables(&HashSet::from(PROFILE_VARIABLES.map(String::from)));
    let outlines = module.functions_mut().map(take_counters).collect::<Result<Vec<_>>>()?;
    let (assigned, guided) = guide.assign(&outlines);
    let is_advised = assigned.iter().any(Option::is_some);

    let convergence = Convergence::of(&module);
    let mut metadata = Metadata::of(&module);
    for (function, assigned) in module.functions_mut().zip(assigned) {
        if let Some((advice, counts)) = assigned {
            apply(function, advice, counts, &convergence, &mut metadata)?;
        }
    }
    let text = is_advised.then(|| format!("{module}\n{}", metadata.added));
    Ok(Guided { text, ..guided })
}

/// The profile name and the hash of each function that has counters.
pub fn counted_functions(text: &str) -> Result<Vec<(Vec<u8>, u64)>> {
    let mut module = Module::parse(text)?;
    let names = Names::take(&mut module);
    let mut found = Vec::new();
    for function in module.functions_mut() {
        if let Some(first) = increments::find(function)?.first() {
            found.push((names.of(&first.counters, function)?.into(), first.counters.hash));
        }
    }
    Ok(found)
}

fn take_counters(function: &mut Function) -> Result<Outline> {
    let increments = increments::find(function)?;
    let mut edits = Edits::default();
    increments.iter().for_each(|increment| edits.remove(increment.place));
    edits.apply(function);
    Ok(Outline {
        symbol: symbol(function.name()),
        hash: increments.first().map(|increment| increment.counters.hash),
        blocks: function.blocks.len(),
        callees: function.instructions().filter_map(Statement::callee_name).map(symbol).collect(),
    })
}

fn symbol(global: &str) -> String {
    match &global[1..] {
        quoted if quoted.starts_with('"') => String::from_utf8_lossy(&unescape(quoted)).into(),
        plain => plain.into(),
    }
}

fn apply(
    function: &mut Function,
    advice: Advice,
    counts: &BlockCounts,
    convergence: &Convergence,
    metadata: &mut Metadata,
) -> Result<()> {
    let nest = Nest::of(function, counts, convergence)?;
    if let Some(kind) = advice.weights {
        let entries = format!(r#"!{{!"function_entry_count", i64 {}}}"#, counts.lanes[0] as i64);
        let header = &mut function.header.text;
        header.insert_str(header.len() - 1, &format!("!prof {} ", metadata.add(|_| entries)));
        for (block, weights) in weights::of_branches(function, &nest, counts, kind)? {
            let list: String = weights.iter().map(|weight| format!(", i32 {weight}")).collect();
            let node = metadata.add(|_| format!(r#"!{{!"branch_weights"{list}}}"#));
            attach(function, block, "!prof", &node);
        }
    }
    for (latches, times) in advice.unroll.map_or(Vec::new(), |most| nest.unrolls(function, most)) {
        let old = function.blocks[latches[0]].terminator().after("!llvm.loop");
        let Some(kept) = metadata.loop_properties(old) else { continue };
        let count = metadata.add(|_| format!(r#"!{{!"llvm.loop.unroll.count", i32 {times}}}"#));
        let node = metadata.add(|own| format!("distinct !{{{own}{kept}, {count}}}"));
        latches.into_iter().for_each(|latch| attach(function, latch, "!llvm.loop", &node));
    }
    Ok(())
}

/// Gives a block's terminator this node, in place of any other of its kind.
fn attach(function: &mut Function, block: usize, kind: &str, node: &str) {
    let terminator = function.blocks[block].instructions.last_mut().expect("a block has one");
    if terminator.has(kind) {
        terminator.rewrite(|previous, _| (previous == kind).then_some(node));
    } else {
        terminator.text += &format!(", {kind} {node}");
    }
}

/// The module's numbered nodes, and ours after them.
struct Metadata {
    nodes: HashMap<String, Statement>,
    next: u64,
    added: String,
}

impl Metadata {
    fn of(module: &Module) -> Self {
        let number = |node: &Statement| node.defined()?.strip_prefix('!')?.parse::<u64>().ok();
        let numbered = || module.statements().filter_map(|node| Some((number(node)?, node)));
        Self {
            nodes: numbered().map(|(number, node)| (format!("!{number}"), node.clone())).collect(),
            next: numbered().map(|(number, _)| number + 1).max().unwrap_or(0),
            added: String::new(),
        }
    }

    /// `text` is given the node's name, which is also returned.
    fn add(&mut self, text: impl FnOnce(&str) -> String) -> String {
        let name = format!("!{}", self.next);
        self.next += 1;
        self.added += &format!("{name} = {}\n", text(&name));
        name
    }

    /// Each after a comma. `None` if the source says itself how the loop is to be unrolled.
    fn loop_properties(&self, name: Option<&str>) -> Option<String> {
        let node = name.and_then(|name| self.nodes.get(name));
        let items = node.and_then(|node| Some(node.list_at(node.text.find('{')?)));
        let is_pragma = |item: &str| {
            self.nodes.get(item).is_some_and(|property| property.text.contains("llvm.loop.unroll"))
        };
        let properties = items.into_iter().flatten().skip(1);
        properties.map(|item| (!is_pragma(item)).then(|| format!(", {item}"))).collect()
    }
}
