//! From nested regions to a count for each line, with the same results as llvm-cov.
//!
//! A line ran as often as the busiest of the code that starts on it and the region that reaches
//! into it from the line above.

use std::cmp::Reverse;

use lanecount_profile::device::Position;

use crate::model::{Line, Tally, coalesce};

/// Far above any source file, and small enough that a damaged map cannot fill the memory.
pub const MAX_LINE: u32 = 1 << 24;

/// Of several kinds with one range, the first counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Code,
    Expansion,
    Skipped,
    Gap,
}

#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: Position,
    pub end: Position,
    pub kind: Kind,
    pub tally: Tally,
    /// The region's index in its function.
    pub origin: u32,
}

/// From `at` to the next mark, the text belongs to `span`.
#[derive(Clone, Copy)]
struct Mark<'a> {
    at: Position,
    /// `None` outside all code.
    span: Option<&'a Span>,
    /// Whether a region other than a gap starts here, rather than resumes.
    opens: bool,
}

#[derive(Clone, Copy)]
pub struct RuledLine {
    pub line: Line,
    /// That of the span that gives it its count.
    pub origin: u32,
    /// Whether that span starts on it.
    pub opens: bool,
}

/// Of equal counts, one whose waves were measured is the busier.
pub fn rank(tally: &Tally) -> impl Ord + use<> {
    (tally.hits(), tally.is_compiled(), tally.waves().map(|waves| waves.visits))
}

/// The lines that hold code.
pub fn lines(mut spans: Vec<Span>) -> Vec<RuledLine> {
    // Spans are large, and this moves each only once.
    spans.sort_by_cached_key(|span| (span.start, Reverse(span.end), span.kind));
    coalesce(
        &mut spans,
        |span| (span.start, Reverse(span.end)),
        |sum, next| {
            if sum.kind == next.kind {
                sum.tally += next.tally;
            }
        },
    );

    let mut lines = Vec::with_capacity(spans.len());
    let mut add = |number, span: &Span| {
        let (line, opens) = (Line { number, tally: span.tally }, span.start.line == number);
        lines.push(RuledLine { line, origin: span.origin, opens });
    };
    let mut from_above = None;
    let mut next_line = 0;
    for on_line in marks(&spans).chunk_by(|left, right| left.at.line == right.at.line) {
        let number = on_line[0].at.line;
        if let Some(span) = from_above {
            (next_line..number).for_each(|unmarked| add(unmarked, span));
        }
        if let Some(span) = busiest(from_above, on_line) {
            add(number, span);
        }
        from_above = on_line[on_line.len() - 1].span;
        next_line = number + 1;
    }
    lines
}

fn busiest<'a>(from_above: Option<&'a Span>, on_line: &[Mark<'a>]) -> Option<&'a Span> {
    let mut starting = on_line.iter().filter(|mark| mark.opens).filter_map(|it| it.span).peekable();
    let starts_skipped = on_line[0].opens && on_line[0].span.is_none();
    if starts_skipped && starting.peek().is_none() {
        return None;
    }
    from_above.into_iter().chain(starting).max_by_key(|span| rank(&span.tally))
}

/// Every position at which the innermost region changes, in order.
fn marks(spans: &[Span]) -> Vec<Mark<'_>> {
    let mut marks = Vec::with_capacity(spans.len() * 2);
    let mut open: Vec<&Span> = Vec::new();
    for (index, span) in spans.iter().enumerate() {
        close_until(Some(span.start), &mut open, &mut marks);
        let next = spans.get(index + 1);
        let (at, opens) = (span.start, span.kind != Kind::Gap);
        if span.start == span.end {
            // An empty region marks its line, but with the count of the region around it.
            let around = open.last().copied();
            if next.is_some() && span.kind != Kind::Skipped {
                marks.push(Mark { at, span: counted(around.unwrap_or(span)), opens });
            } else {
                marks.push(Mark { at, span: None, opens });
                marks.extend(around.map(|it| Mark { at, span: counted(it), opens: false }));
            }
            continue;
        }
        if next.is_none_or(|next| next.start != span.start) {
            marks.push(Mark { at, span: counted(span), opens });
        }
        open.push(span);
    }
    close_until(None, &mut open, &mut marks);
    marks
}

/// Closes the regions that end at or before `limit`, and marks where those around them resume.
fn close_until<'a>(limit: Option<Position>, open: &mut Vec<&'a Span>, marks: &mut Vec<Mark<'a>>) {
    let has_ended = |span: &mut &Span| limit.is_none_or(|limit| span.end <= limit);
    let mut ended: Vec<&Span> = open.extract_if(.., has_ended).collect();
    ended.sort_by_key(|span| span.end);
    let mut groups = ended.chunk_by(|left, right| left.end == right.end).peekable();
    while let Some(group) = groups.next() {
        let at = group[0].end;
        if Some(at) != limit {
            let resumed = groups.peek().map_or(open.last(), |later| later.last());
            marks.push(Mark { at, span: resumed.copied().and_then(counted), opens: false });
        }
    }
}

fn counted(span: &Span) -> Option<&Span> {
    (span.kind != Kind::Skipped).then_some(span)
}
