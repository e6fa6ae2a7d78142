//! The decisions of one instance of a function.

use std::collections::BTreeMap;

use lanecount_profile::coverage::Sources;
use lanecount_profile::device::{
    Condition, Decision, NotMeasured, Region, RegionKind, SourceMap, Span,
};

use super::Describer;
use crate::decisions;
use crate::outline::{Form, PartKind};

impl Describer<'_> {
    /// `branches` has the region of each part that is one. The function comes next in `map`.
    pub(super) fn add_decisions(
        &self,
        branches: &BTreeMap<usize, Region>,
        sources: &mut Sources,
        map: &mut SourceMap,
    ) {
        let file = self.function.file;
        for decision in &self.function.outline.decisions {
            if !decision.conditions.iter().all(|it| branches.contains_key(&it.part)) {
                continue;
            }
            let conditions = decision.conditions.iter();
            let conditions = conditions.map(|it| self.condition(it, &branches[&it.part], sources));
            let why = match (conditions.collect(), decision.paths()) {
                (Some(conditions), Some(_)) => {
                    let described = Decision {
                        function: map.functions.len() as u32,
                        span: Span { file, start: decision.start, end: decision.end },
                        conditions,
                        first_vector: decision
                            .first_vector
                            .map(|it| self.instance.first_vector + it),
                        first_bit: None,
                    };
                    map.build
                        .get_or_insert_default()
                        .decisions
                        .get_or_insert_default()
                        .push(described);
                    continue;
                }
                (None, _) => "an operand is an object whose `&&` or `||` may be overloaded",
                (_, None) => Decision::TOO_LARGE,
            };
            let path = &self.marked.files[file as usize].path;
            map.not_measured.push(NotMeasured::of_decision(path, decision.start.line, why));
        }
    }

    fn condition(
        &self,
        condition: &decisions::Condition,
        branch: &Region,
        sources: &mut Sources,
    ) -> Option<Condition> {
        let RegionKind::Branch { otherwise } = branch.kind else { return None };
        let PartKind::Branch { condition: Some(mark), when_true, when_false } =
            self.function.outline.parts[condition.part].kind
        else {
            return None;
        };
        let forms = self.forms(mark);
        let is_literal = [when_true, when_false].contains(&crate::outline::Count::None);
        let written =
            condition.is_whole.then(|| sources.text(self.function.file, branch.start, branch.end));
        (!forms.contains(&Form::NoCondition)).then(|| Condition {
            text: Condition::on_one_line(written.flatten().as_ref().unwrap_or(&condition.text)),
            next: condition.next,
            arms: [otherwise.lanes, branch.count.lanes],
            is_constant: is_literal || !(forms.is_empty() || forms.contains(&Form::Varies)),
        })
    }
}
