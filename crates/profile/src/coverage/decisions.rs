//! From the MC/DC regions of clang 19 and later to decisions.
//!
//! The regions say which condition follows which, but not where a path's end makes the decision
//! true. llvm-cov takes the last condition's value for that, which is wrong under a `!`, as in
//! `a && !(b || c)`. So the source is read for those.

use super::Mapping;
use super::sources::{Sources, conditions_of, ends_negated, has_negated_group};
use crate::device::{Condition, Decision, Next, Region, RegionKind, Span, Term};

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
    pub const WHY: &str = "clang is older than 19, the source is not at hand, or macros hide a `!`";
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
        // Clang 18 stores where a decision starts, and numbers its vectors in another way.
        let is_known = self.mcdc.decisions.iter().all(|it| it.end_bit > 0);
        let each = self.mcdc.decisions.iter().zip(members).map(|(region, members)| {
            let span = reader.outwards(region.span).last().unwrap_or(region.span);
            is_known
                .then(|| reader.decision(region, span, members, sources))
                .flatten()
                .ok_or(Unclear(span))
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
        let mut words = Vec::new();
        for together in spans.chunk_by(|left, right| left == right) {
            let is_negated = self.is_negated(together[0], region.span, sources)?;
            let found = match together {
                [at] => vec![(self.own_text(*at, &spans, sources)?, false)],
                _ => self.in_argument(together[0], together.len(), sources)?,
            };
            words.extend(
                found.into_iter().map(|(text, is_under_not)| (text, is_negated ^ is_under_not)),
            );
        }
        let mut conditions = Vec::new();
        for (member, (text, is_negated)) in members.iter().zip(words) {
            let next = [false, true].map(|value| {
                let to = members.iter().position(|it| it.id == member.next[usize::from(value)]);
                to.map_or(Next::Outcome(value != is_negated), |to| Next::Condition(to as u8))
            });
            let written = arms_of(&self.mapping.regions[member.region])?;
            conditions.push(Condition {
                text: Condition::on_one_line(&text),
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

    fn arguments(&self, span: Span, sources: &mut Sources) -> Option<String> {
        sources.arguments(self.mapping.files[span.file as usize], span.end)
    }

    /// The outermost text that holds this condition and none of the others among `all`.
    fn own_text(&self, condition: Span, all: &[Span], sources: &mut Sources) -> Option<String> {
        let holds = |outer: Span, inner: Span| {
            self.outwards(inner)
                .any(|it| it.file == outer.file && outer.start <= it.start && it.end <= outer.end)
        };
        let is_own = |&outer: &Span| all.iter().all(|&it| it == condition || !holds(outer, it));
        let span = self.outwards(condition).take_while(is_own).last().unwrap_or(condition);
        Some(self.text(span, sources)? + &self.arguments(span, sources).unwrap_or_default())
    }

    /// The conditions in an argument of a macro are all mapped to its `parameter`. Gives the text of
    /// each, and whether the argument has it under a `!`.
    fn in_argument(
        &self,
        parameter: Span,
        count: usize,
        sources: &mut Sources,
    ) -> Option<Vec<(String, bool)>> {
        let lists: Vec<String> =
            self.outwards(parameter).filter_map(|it| self.arguments(it, sources)).collect();
        let fitting: Vec<_> =
            lists.iter().flat_map(|it| conditions_of(it)).filter(|it| it.len() == count).collect();
        if let [only] = &fitting[..] {
            return Some(
                only.iter().map(|&(text, is_negated)| (text.into(), is_negated)).collect(),
            );
        }
        let name = self.text(parameter, sources)?;
        let numbered = (1..=count).map(|number| (format!("{name}, part {number}"), false));
        (!lists.iter().any(|it| has_negated_group(it))).then(|| numbered.collect())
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
