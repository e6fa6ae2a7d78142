//! Tells `ptxas` how often each block runs.

use lanecount_counting::fill;
use lanecount_ptx::Result;
use lanecount_ptx::blocks::Blocks;
use lanecount_ptx::calls::Calls;
use lanecount_ptx::syntax::{Edits, Function, Module, Statement};

use super::{HotLoop, hot_loops};
use crate::{BlockCounts, Guide, Guided, Outline, Weights};

/// The first version of PTX that has the hint.
const HINT_VERSION: f32 = 9.0;
const MOST_VISITS: u64 = i32::MAX as u64;

/// Also returns the loops to unroll, if the text has line information.
pub fn add_hints(text: &str, guide: &Guide, relocatable: bool) -> Result<(Guided, Vec<HotLoop>)> {
    let mut module = Module::parse(text)?;
    let version = module.directives().find(|directive| directive.first_word() == ".version");
    let version = version.and_then(|directive| directive.tokens().nth(1)?.parse::<f32>().ok());
    let has_hints = version.is_some_and(|version| version >= HINT_VERSION);

    let calls = Calls::of(&module, relocatable);
    let graphs: Vec<_> = module.functions().map(|it| Blocks::of(&it.body, &calls).ok()).collect();
    let outline = |(function, blocks): (&Function, &Option<Blocks>)| Outline {
        symbol: function.name.into(),
        hash: blocks.as_ref().map(|blocks| blocks.hash(&function.body)),
        blocks: blocks.as_ref().map_or(0, |blocks| blocks.list.len()),
        callees: function.body.iter().filter_map(Statement::callee).map(Into::into).collect(),
    };
    let outlines: Vec<_> = module.functions().zip(&graphs).map(outline).collect();
    let (assigned, guided) = guide.assign(&outlines);
    let is_advised = assigned.iter().any(Option::is_some);

    let (files, mut loops) = (module.files(), Vec::new());
    for ((function, blocks), assigned) in module.functions_mut().zip(graphs).zip(assigned) {
        let Some(((advice, counts), blocks)) = assigned.zip(blocks) else { continue };
        if let Some(times) = advice.unroll {
            let in_source =
                |(file, line)| Some(HotLoop { file: files.get(&file)?.clone(), line, times });
            loops.extend(
                hot_loops::of(&function.body, &blocks, counts).into_iter().filter_map(in_source),
            );
        }
        let Some(weights) = advice.weights.filter(|_| has_hints) else { continue };
        let mut edits = Edits::default();
        for (number, block) in blocks.list.iter().enumerate() {
            let visits = visits(counts, number, weights);
            let hint = fill(include_str!("../../templates/frequency.ptx"), &[("visits", &visits)]);
            edits.insert(block.start, Statement::verbatim(hint.trim_end()));
        }
        edits.apply(function);
    }
    Ok((Guided { text: is_advised.then(|| module.to_string()), ..guided }, loops))
}

/// For each entry to the function, rounded. The hint cannot say less than once.
fn visits(counts: &BlockCounts, block: usize, weights: Weights) -> u64 {
    let waves = counts.waves[block].zip(counts.waves[0]).filter(|_| weights == Weights::Waves);
    let (visits, entries) = waves.unwrap_or((counts.lanes[block], counts.lanes[0]));
    (visits.saturating_add(entries / 2) / entries.max(1)).clamp(1, MOST_VISITS)
}
