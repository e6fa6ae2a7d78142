//! The wording of decisions, which all formats share.

use std::collections::BTreeSet;

use lanecount_profile::device::Vector;

use crate::model::{Decision, File, Need, Report, Side};

/// A decision lists so many vectors, and beyond those the ones that it refers to.
const MOST_VECTORS: usize = 32;

pub const TITLE: &str = "Conditions without an MC/DC pair";

/// A condition that has not been shown to decide.
pub struct Unshown<'a> {
    pub file: &'a File,
    pub side: Side,
    pub decision: &'a Decision,
    pub condition: usize,
}

impl Unshown<'_> {
    pub fn place(&self) -> String {
        format!("{}:{}", self.file.name, self.decision.line())
    }

    pub fn text(&self) -> &str {
        &self.decision.conditions[self.condition].text
    }

    pub fn need(&self) -> String {
        describe_need(self.decision, &self.decision.need(self.condition))
    }
}

/// Device code comes first.
pub fn all_unshown(report: &Report) -> Vec<Unshown<'_>> {
    let mut all = Vec::new();
    for side in Side::BOTH {
        for file in &report.files {
            for decision in &file.side(side).decisions {
                all.extend(decision.unshown().map(|condition| Unshown {
                    file,
                    side,
                    decision,
                    condition,
                }));
            }
        }
    }
    all
}

fn describe_need(decision: &Decision, need: &Need) -> String {
    let spell = |vector: &Vector| {
        let conditions = decision.conditions.iter().enumerate();
        let values = conditions
            .filter_map(|(index, it)| Some(format!("`{}` {}", it.text, vector.value(index)?)));
        values.collect::<Vec<_>>().join(", ")
    };
    match need {
        Need::One(vector, _) => format!("needs {}", spell(vector)),
        Need::Two([first, second]) => format!("needs {}; and {}", spell(first), spell(second)),
        Need::Impossible => "a constant keeps it from deciding".into(),
    }
}

/// A decision as a table: a row for each condition, and a column for each vector.
pub struct Grid<'a> {
    /// Those that are listed, each with its number from 1.
    pub vectors: Vec<(usize, &'a Vector)>,
    pub rows: Vec<GridRow<'a>>,
    pub unlisted: usize,
}

pub struct GridRow<'a> {
    pub text: &'a str,
    /// `T`, `F` or `-` for each vector, and whether that is one of the condition's pair.
    pub values: Vec<(&'static str, bool)>,
    pub verdict: String,
    pub is_missed: bool,
}

pub fn letter(value: Option<bool>) -> &'static str {
    value.map_or("-", |value| if value { "T" } else { "F" })
}

impl<'a> Grid<'a> {
    pub fn of(decision: &'a Decision) -> Self {
        let mut listed: BTreeSet<usize> = (0..decision.vectors.len().min(MOST_VECTORS)).collect();
        let mut verdicts = Vec::new();
        for (index, condition) in decision.conditions.iter().enumerate() {
            listed.extend(condition.pair.into_iter().flatten());
            verdicts.push(match condition.pair {
                Some([no, yes]) => format!("shown by {} and {}", no.min(yes) + 1, no.max(yes) + 1),
                None if condition.is_constant => "constant".into(),
                None => {
                    let need = decision.need(index);
                    let mut text = describe_need(decision, &need);
                    if let Need::One(_, partner) = need {
                        listed.insert(partner);
                        text += &format!(", to pair with {}", partner + 1);
                    }
                    text
                }
            });
        }
        let rows =
            decision.conditions.iter().zip(verdicts).enumerate().map(|(index, (it, verdict))| {
                let value = |at: &usize| {
                    (
                        letter(decision.vectors[*at].value(index)),
                        it.pair.is_some_and(|it| it.contains(at)),
                    )
                };
                let is_missed = it.pair.is_none() && !it.is_constant;
                GridRow {
                    text: &it.text,
                    values: listed.iter().map(value).collect(),
                    verdict,
                    is_missed,
                }
            });
        Self {
            rows: rows.collect(),
            vectors: listed.iter().map(|&at| (at + 1, &decision.vectors[at])).collect(),
            unlisted: decision.vectors.len() - listed.len(),
        }
    }
}
