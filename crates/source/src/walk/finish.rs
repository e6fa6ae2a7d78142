//! Keeps the marks that some region shows, numbers their sites, and spells the edits.

use super::Walker;
use crate::outline::{Count, Edit, Mark, Need, Outline, Part, PartKind};

/// The counts of a part, each with what must be measured for it.
fn counts_of(part: &mut Part) -> Vec<(&mut Count, Need)> {
    // Within a line, an expression never runs more often than what is around it.
    let if_spanning = if part.start.line < part.end.line { Need::Waves } else { Need::Lanes };
    match &mut part.kind {
        PartKind::Statement(count) => vec![(count, Need::Waves)],
        PartKind::Expression(count) | PartKind::Gap(count) => vec![(count, if_spanning)],
        PartKind::Branch { when_true, when_false, .. } => {
            vec![(when_true, Need::Lanes), (when_false, Need::Lanes)]
        }
        PartKind::Skipped | PartKind::Function(_) | PartKind::Hidden => Vec::new(),
    }
}

impl Walker<'_, '_> {
    /// `first_site` is the number by which the compiler knows the function's first mark.
    pub fn finish(mut self, first_site: u32) -> (Outline, Vec<Edit>) {
        for part in self.parts.iter_mut().skip(1) {
            let is_idle_gap =
                matches!(part.kind, PartKind::Gap(_)) && part.start.line == part.end.line;
            if part.start >= part.end || is_idle_gap {
                part.kind = PartKind::Hidden;
            }
        }
        let numbers = self.number_marks();
        let renumber = |mark: &mut Mark| *mark = numbers[mark.0 as usize].expect("it is used");

        let used = || {
            numbers.iter().zip(&self.valued).filter_map(|(mark, &valued)| Some(((*mark)?, valued)))
        };
        let sites =
            used().next_back().map_or(0, |(mark, valued)| mark.0 + if valued { 3 } else { 1 });
        let valued = used().filter(|&(_, valued)| valued).map(|(mark, _)| mark).collect();
        let mut needs = vec![Need::Nothing; sites as usize];
        for part in &mut self.parts {
            for (count, need) in counts_of(part) {
                let need = if matches!(count, Count::Site(_)) { need } else { Need::Lanes };
                for site in count.sites_mut() {
                    renumber(&mut site.0);
                    needs[site.number() as usize] = need.max(needs[site.number() as usize]);
                }
            }
            if let PartKind::Branch { condition: Some(mark), .. } = &mut part.kind {
                renumber(mark);
            }
        }
        self.switches.iter_mut().flatten().for_each(renumber);
        for optional in &mut self.optional {
            renumber(&mut optional.mark);
            renumber(&mut optional.around);
        }

        let mut vectors = 0;
        for decision in &mut self.decisions {
            if let Some(paths) = decision.paths().filter(|paths| !paths.is_tree()) {
                decision.first_vector = Some(vectors);
                vectors += paths.vectors;
            }
        }

        let edits = self.drafts.iter().filter_map(|draft| {
            let mark = draft.mark.map_or(Some(Mark(0)), |mark| numbers[mark.0 as usize])?;
            let text =
                draft.code.spell(Mark(first_site + mark.0), self.tokens, self.options.language);
            Some(Edit { at: draft.at, text })
        });
        let edits = edits.collect();
        (
            Outline {
                parts: self.parts,
                optional: self.optional,
                switches: self.switches,
                needs,
                valued,
                decisions: self.decisions,
                vectors,
            },
            edits,
        )
    }

    /// For each mark that stays, its first site.
    fn number_marks(&mut self) -> Vec<Option<Mark>> {
        let mut is_used = vec![false; self.valued.len()];
        let mut shown_before = vec![0];
        for part in &mut self.parts {
            let sites = counts_of(part).into_iter().flat_map(|(count, _)| count.sites_mut());
            sites.for_each(|site| is_used[site.0.0 as usize] = true);
            if let PartKind::Branch { condition: Some(mark), .. } = part.kind {
                is_used[mark.0 as usize] = true;
            }
            let is_shown = !matches!(part.kind, PartKind::Hidden);
            shown_before.push(shown_before[shown_before.len() - 1] + usize::from(is_shown));
        }
        self.switches.iter().flatten().for_each(|mark| is_used[mark.0 as usize] = true);
        self.optional.retain(|it| shown_before[it.parts.start] < shown_before[it.parts.end]);
        for mark in self.optional.iter().flat_map(|it| [it.mark, it.around]) {
            is_used[mark.0 as usize] = true;
        }

        let mut next = 0;
        let number = |(&is_used, &is_valued): (&bool, &bool)| {
            let first = next;
            next += u32::from(is_used) * if is_valued { 3 } else { 1 };
            is_used.then_some(Mark(first))
        };
        is_used.iter().zip(&self.valued).map(number).collect()
    }
}
