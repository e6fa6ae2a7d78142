//! From the MC/DC regions of clang 19 and later to decisions.
//!
//! The regions say which condition follows which, but not where a path's end makes the decision
//! true. llvm-cov takes the last condition's value for that, which is wrong under a `!`, as in
//! `a && !(b || c)`. So the source is read for those.

use std::collections::BTreeMap;

use super::Mapping;
use crate::device::{Condition, Decision, Next, Position, Region, RegionKind, Span, Term};

/// What a mapping holds for MC/DC.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct McdcRegions {
    pub(super) decisions: Vec<DecisionRegion>,
    pub(super) conditions: Vec<ConditionRegion>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct DecisionRegion {
    /// Its file is one of the mapping's own.
    pub span: Span,
    /// The bit after its last in the function's bitmap.
    pub end_bit: u32,
    pub conditions: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ConditionRegion {
    /// The index of its branch among the regions.
    pub region: usize,
    /// From 1 within its decision.
    pub id: u32,
    /// For false and for true. 0 ends the decision.
    pub next: [u32; 2],
}

/// A decision whose conditions or outcomes cannot be told.
pub struct Unclear(pub Span);

impl Unclear {
    pub const WHY: &str =
        "its source is not at hand, or clang's map hides a `!` in a macro's argument";
}

/// The lines of the files that a unit's mappings name, each read once.
pub struct Sources<'a> {
    paths: &'a [String],
    lines: BTreeMap<u32, Vec<Vec<u8>>>,
}

impl<'a> Sources<'a> {
    pub fn new(paths: &'a [String]) -> Self {
        Self { paths, lines: BTreeMap::new() }
    }

    pub fn text(&mut self, file: u32, start: Position, end: Position) -> Option<String> {
        let lines = self.lines.entry(file).or_insert_with(|| {
            let path =
                self.paths.get(file as usize).filter(|it| std::path::Path::new(it).is_file());
            let bytes = path.and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
            let lines = bstr::ByteSlice::lines(&bytes[..]);
            lines.flat_map(|line| line.split(|&it| it == b'\r')).map(Vec::from).collect()
        });
        let mut lines =
            lines.get((start.line as usize).checked_sub(1)?..end.line as usize)?.to_vec();
        lines.last_mut()?.truncate((end.column as usize).saturating_sub(1));
        let text = lines.join(&b'\n');
        Some(String::from_utf8_lossy(text.get((start.column as usize).checked_sub(1)?..)?).into())
    }
}

impl Mapping {
    /// `counted` are the mapping's regions with the counts that the function's map gives them. The
    /// files of the result are indices into the mapping's own.
    pub fn decisions(
        &self,
        counted: &[Region],
        sources: &mut Sources,
    ) -> Vec<Result<Decision, Unclear>> {
        if self.mcdc.decisions.is_empty() {
            return Vec::new();
        }
        let mut uses = vec![None; self.files.len()];
        for region in &self.regions {
            if let RegionKind::Expansion { file } = region.kind {
                uses[file as usize] = Some(span_of(region));
            }
        }
        let reader = Reader { mapping: self, counted, uses };
        // A condition is its innermost decision's. The uses of macros that hold it lead there.
        let mut members = vec![Vec::new(); self.mcdc.decisions.len()];
        for condition in &self.mcdc.conditions {
            let holder = reader.outwards(span_of(&self.regions[condition.region])).find_map(|at| {
                let holds = |(index, it): &(usize, &DecisionRegion)| {
                    let has_room =
                        members[*index].iter().all(|it: &ConditionRegion| it.id != condition.id);
                    it.span.file == at.file
                        && (it.span.start..it.span.end).contains(&at.start)
                        && condition.id <= it.conditions
                        && has_room
                };
                let holders = self.mcdc.decisions.iter().enumerate().filter(holds);
                holders.min_by_key(|(_, it)| std::cmp::Reverse(it.span.start)).map(|it| it.0)
            });
            holder.into_iter().for_each(|holder| members[holder].push(*condition));
        }
        let each = self.mcdc.decisions.iter().zip(members).map(|(region, members)| {
            let span = reader.outwards(region.span).last().unwrap_or(region.span);
            reader.decision(region, span, members, sources).ok_or(Unclear(span))
        });
        each.collect()
    }
}

struct Reader<'a> {
    mapping: &'a Mapping,
    counted: &'a [Region],
    /// For each file that is a macro's text, where the macro is used.
    uses: Vec<Option<Span>>,
}

impl Reader<'_> {
    fn outwards(&self, span: Span) -> impl Iterator<Item = Span> {
        std::iter::successors(Some(span), |it| self.uses[it.file as usize]).take(self.uses.len())
    }

    fn text(&self, span: Span, sources: &mut Sources) -> Option<String> {
        sources.text(self.mapping.files[span.file as usize], span.start, span.end)
    }

    fn decision(
        &self,
        region: &DecisionRegion,
        span: Span,
        members: Vec<ConditionRegion>,
        sources: &mut Sources,
    ) -> Option<Decision> {
        let members = in_order(members).filter(|it| it.len() == region.conditions as usize)?;
        let spans: Vec<Span> =
            members.iter().map(|it| span_of(&self.mapping.regions[it.region])).collect();
        // All conditions in one argument of a macro are at its parameter, and so is any `!`.
        if spans.windows(2).any(|pair| pair[0] == pair[1]) {
            let text: String = self.text(span, sources)?.split_whitespace().collect();
            if text.contains("!(") || text.contains("not(") {
                return None;
            }
        }
        let mut conditions = Vec::new();
        for (member, &at) in members.iter().zip(&spans) {
            let is_negated = self.is_negated(at, region.span, sources)?;
            let next = [false, true].map(|value| {
                let to = members.iter().position(|it| it.id == member.next[usize::from(value)]);
                to.map_or(Next::Outcome(value != is_negated), |to| Next::Condition(to as u8))
            });
            let written = arms_of(&self.mapping.regions[member.region])?;
            conditions.push(Condition {
                text: Condition::on_one_line(&self.text(at, sources)?),
                next,
                arms: arms_of(self.counted.get(member.region)?)?,
                is_constant: written.contains(&Term::Zero),
            });
        }
        let decision =
            Decision { function: 0, span, conditions, first_vector: None, first_bit: None };
        let first_bit = region.end_bit.checked_sub(decision.paths()?.vectors)?;
        Some(Decision { first_bit: Some(first_bit), ..decision })
    }

    /// Whether an odd number of `!` inside the decision apply to the condition.
    fn is_negated(&self, condition: Span, decision: Span, sources: &mut Sources) -> Option<bool> {
        let mut is_negated = false;
        for at in self.outwards(condition) {
            let first = self.mapping.regions.iter().find(|it| it.file == at.file)?;
            let start = if at.file == decision.file { decision.start } else { first.start };
            is_negated ^= ends_negated(&self.text(Span { start, end: at.start, ..at }, sources)?);
            if at.file == decision.file {
                break;
            }
        }
        Some(is_negated)
    }
}

fn span_of(region: &Region) -> Span {
    Span { file: region.file, start: region.start, end: region.end }
}

fn arms_of(branch: &Region) -> Option<[Term; 2]> {
    let RegionKind::Branch { otherwise } = branch.kind else { return None };
    Some([otherwise.lanes, branch.count.lanes])
}

/// Each condition leads to the next in the source, so only that order has all edges point forwards.
fn in_order(mut rest: Vec<ConditionRegion>) -> Option<Vec<ConditionRegion>> {
    let mut ordered = Vec::new();
    while !rest.is_empty() && ordered.len() < Decision::MOST_CONDITIONS {
        let is_first = |it: &ConditionRegion| !rest.iter().any(|other| other.next.contains(&it.id));
        ordered.push(rest.remove(rest.iter().position(is_first)?));
    }
    Some(ordered)
}

/// Whether what follows this start of an expression stands under an odd number of `!`.
fn ends_negated(mut text: &str) -> bool {
    let (mut open, mut is_pending) = (Vec::new(), false);
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    while let Some(first) = text.chars().next() {
        let through = |end: &str| text[2..].find(end).map_or(text.len(), |at| at + 2 + end.len());
        let length = match first {
            '/' if text.starts_with("//") => through("\n"),
            '/' if text.starts_with("/*") => through("*/"),
            '!' if text.starts_with("!=") => 2,
            '"' | '\'' => quoted_length(text, first),
            // A number may hold `'`.
            '0'..='9' => text.find(|it| !is_word(it) && it != '\'').unwrap_or(text.len()),
            _ if is_word(first) => text.find(|it| !is_word(it)).unwrap_or(text.len()),
            _ => first.len_utf8(),
        };
        let token;
        (token, text) = text.split_at(length);
        match token {
            "!" | "not" => is_pending = !is_pending,
            "(" => open.push(std::mem::take(&mut is_pending)),
            ")" => _ = open.pop(),
            _ if first.is_whitespace() || first == '\\' || (first == '/' && length > 1) => {}
            _ => is_pending = false,
        }
    }
    open.into_iter().fold(is_pending, |odd, it| odd ^ it)
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut is_escaped = true;
    let closes = |it: char| {
        let closes = it == quote && !is_escaped;
        is_escaped = it == '\\' && !is_escaped;
        closes
    };
    text.find(closes).map_or(text.len(), |at| at + 1)
}

#[test]
fn only_the_negations_that_are_still_open_count() {
    for text in ["a && !(", "a && not /* ( */ (b ||", "!(!f(\")\\\"(\") && x != ')' &&", "!!!"] {
        assert!(ends_negated(text), "{text}");
    }
    for text in ["", "!a && (", "!(a && b) || (", "!(a && !(", "a != (1'000) && // !(\n"] {
        assert!(!ends_negated(text), "{text}");
    }
}
