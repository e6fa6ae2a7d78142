//! Mends the places at which clang's regions give a line a count that is not its own.
//!
//! llvm-cov shows those counts as they are. Each fault is at the first statement after a jump or
//! after a closed block, or in a region that clang has written twice.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use lanecount_profile::device::Position;

use super::line_rules::{Kind, Span};
use crate::model::Tally;

/// `spans` are those of one function in its own text. `labels` are the starts of its cases.
pub fn mend(spans: &mut Vec<Span>, labels: &BTreeSet<Position>) {
    // A system header's macro leaves empty regions, which would give their line the count around it.
    let mut empty: Vec<Span> =
        spans.extract_if(.., |it| it.start == it.end && it.kind != Kind::Skipped).collect();
    empty.sort_by_key(|span| span.tally.hits());
    // The operands of a fold, and a macro that is both a condition and its first operand.
    spans
        .sort_by_key(|span| (span.start, Reverse(span.end), span.kind, Reverse(span.tally.hits())));
    spans.dedup_by_key(|span| (span.start, span.end, span.kind));

    // A case's line does not run with the block that is closed above it.
    let lead_in = |&label: &Position| {
        let first = spans.get(spans.partition_point(|span| span.start.line < label.line))?;
        let is_alone = first.start == label && first.kind < Kind::Skipped;
        is_alone.then(|| Span {
            start: end_of_line_before(label),
            end: label,
            kind: Kind::Gap,
            ..*first
        })
    };
    let mut added: Vec<Span> = labels.iter().filter_map(lead_in).collect();
    added.extend(after_discarded_jumps(spans));
    spans.extend(added);
    mend_idle_gaps(spans, empty.into_iter().map(|span| (span.start, span.tally)).collect());
}

/// After a block that holds a jump and goes on, clang writes a gap that never runs. It then gives
/// the next line its count, unless a region starts there.
fn mend_idle_gaps(spans: &mut Vec<Span>, mut starts: BTreeMap<Position, Tally>) {
    let code = spans.iter().filter(|span| span.kind < Kind::Skipped);
    code.for_each(|span| _ = starts.entry(span.start).or_insert(span.tally));
    spans.retain_mut(|span| {
        if span.kind != Kind::Gap || span.tally.ran() {
            return true;
        }
        starts.get(&span.end).map(|&tally| span.tally = tally).is_some()
    });
}

fn end_of_line_before(position: Position) -> Position {
    Position { line: position.line.saturating_sub(1), column: u32::MAX }
}

/// After an arm of `if constexpr` that jumps away, clang leaves the dead code without a region.
fn after_discarded_jumps(spans: &[Span]) -> Vec<Span> {
    let ends = |kind: Kind| spans.iter().filter(move |span| span.kind == kind).map(|span| span.end);
    let headers: BTreeSet<Position> = ends(Kind::Skipped).collect();
    let arms = spans.iter().filter(|span| span.kind == Kind::Code && headers.contains(&span.start));
    let statements: BTreeSet<Position> =
        arms.map(|span| span.end).chain(headers.iter().copied()).collect();
    let starts: BTreeSet<Position> =
        spans.iter().filter(|it| it.kind < Kind::Skipped).map(|it| it.start).collect();
    let is_lost = |gap: &&Span| {
        gap.kind == Kind::Gap && statements.contains(&gap.start) && !starts.contains(&gap.end)
    };
    let rest_of_block = |gap: &Span| {
        let holds =
            |it: &&Span| it.kind != Kind::Skipped && it.start < gap.start && gap.end < it.end;
        let around = spans.iter().rfind(holds)?;
        // The closing brace keeps the block's count, as it does after any `return`.
        let end = if around.end.line > gap.end.line {
            end_of_line_before(around.end)
        } else {
            around.end
        };
        Some(Span { start: gap.end, end, kind: Kind::Code, ..*gap })
    };
    spans.iter().filter(is_lost).filter_map(rest_of_block).collect()
}
