//! The source lines of a function's parts, which are its blocks or its stretches.

use std::collections::{BTreeMap, BTreeSet};

use lanecount_profile::device::LineUse;

use super::Mapper;
use super::expansions::Expansions;
use crate::FileRole;
use crate::syntax::{Callee, Function, Place, Statement};

pub struct Lines {
    /// So far with only the parts that hold a line's own code.
    uses: Vec<LineUse>,
    /// For each block, the use that its terminator is on.
    of_branches: Vec<Option<u32>>,
    /// The parts of each inlined call, by the use that makes it and by its own location.
    calls: BTreeMap<(usize, String), Vec<usize>>,
    /// Each call's location, with each part whose terminator is the callee's.
    ends: BTreeSet<(String, usize)>,
}

impl Lines {
    /// A line ran as often as its calls were entered, whatever loops those hold. Returns the uses,
    /// and that of each block's terminator.
    pub fn with_calls(
        mut self,
        entries: impl Fn(&[usize], &dyn Fn(usize) -> bool) -> Vec<usize>,
    ) -> (Vec<LineUse>, Vec<Option<u32>>) {
        for ((index, call), parts) in &self.calls {
            let entries = entries(parts, &|part| self.ends.contains(&(call.clone(), part)));
            self.uses[*index].blocks.extend(entries.into_iter().map(|part| part as u32));
        }
        for line in &mut self.uses {
            line.blocks.sort_unstable();
            line.blocks.dedup();
        }
        (self.uses, self.of_branches)
    }
}

impl Mapper<'_> {
    /// `None` if every line of the function is in an ignored file.
    pub(super) fn lines(
        &mut self,
        function: &Function,
        expansions: &Expansions,
        part_of: impl Fn(Place) -> usize,
    ) -> Option<Lines> {
        let of_branches = vec![None; function.blocks.len()];
        let mut lines =
            Lines { uses: Vec::new(), of_branches, calls: BTreeMap::new(), ends: BTreeSet::new() };
        let mut index_of = BTreeMap::new();
        let mut any_ignored = false;
        let work = function.places().filter(|(_, it)| does_work(it) || it.is_terminator());
        let declaration = (Place { block: 0, index: 0 }, &function.header);
        for (place, instruction) in std::iter::once(declaration).chain(work) {
            let (part, is_last) = (part_of(place), instruction.is_terminator());
            let own = self.debug_info.locations(instruction).next();
            let expansion = own.and_then(|own| expansions.call_at(&own));
            let mut inlined_at = expansion;
            for location in self.debug_info.locations(instruction) {
                let call = std::mem::replace(&mut inlined_at, location.inlined_at);
                if let Some(call) = call.filter(|_| is_last) {
                    lines.ends.insert((call.into(), part));
                }
                if is_last && !does_work(instruction) {
                    continue;
                }
                let role = self.files.role(location.path);
                if role == FileRole::Ignored {
                    any_ignored = true;
                    continue;
                }
                let (file, line) = (self.files.index(location.path), location.position.line);
                let index =
                    *index_of.entry((file, line, location.inlined_at)).or_insert_with(|| {
                        lines.uses.push(LineUse { file, line, blocks: Vec::new() });
                        lines.uses.len() - 1
                    });
                match call {
                    None => lines.uses[index].blocks.push(part as u32),
                    Some(call) => {
                        let parts = lines.calls.entry((index, call.into())).or_default();
                        if parts.last() != Some(&part) {
                            parts.push(part);
                        }
                    }
                }
                if is_last && role == FileRole::Measured && expansion.is_none() {
                    lines.of_branches[place.block].get_or_insert(index as u32);
                }
            }
        }
        (!lines.uses.is_empty() || !any_ignored).then_some(lines)
    }
}

/// The optimiser shares jumps and bookkeeping between paths, so their lines say nothing.
fn does_work(instruction: &Statement) -> bool {
    const BOOKKEEPING: &[&str] =
        &["@llvm.instrprof.", "@llvm.lifetime.", "@llvm.dbg.", "@llvm.experimental.noalias"];
    match instruction.opcode() {
        "phi" | "alloca" | "unreachable" => false,
        "br" => instruction.condition().is_some(),
        "ret" => !instruction.has("void"),
        _ => !instruction.call().is_some_and(|call| {
            matches!(call.callee, Callee::Named(name) if BOOKKEEPING.iter().any(|start| name.starts_with(start)))
        }),
    }
}
