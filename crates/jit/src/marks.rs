//! PTX whose source was marked before any compiler saw it.
//!
//! An optimiser folds branches and moves instructions, so their lines are only roughly right. A mark
//! is a comment in volatile assembly, which it may copy but must run exactly as often as the region
//! that it starts. Each copy is counted as a line of a file of marks, and the map is then turned into
//! one of the Python functions.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use lanecount_counting::Files;
use lanecount_profile::device::{
    Count, Detail, Expression, FunctionMap, Mode, Shape, Site, SourceMap, Term,
};
use lanecount_ptx::{FileRole, Options};

use crate::Result;
use crate::masks::{Mask, Masks};
use crate::outline::{Counts, NEVER, Outline};

pub const MARK: &str = "// lanecount-mark ";
/// Stands in place of a condition that cannot be counted.
const VOID: &str = "// lanecount-void ";
/// Followed by what tells this instance of the kernel from others, between angle brackets.
const INSTANCE: &str = "// lanecount-instance ";
const FILE: &str = "/lanecount/marks";
const DECLARATION: &str = ".file 999999 ";
const LOCATION: &str = ".loc 999999 ";
/// Only a line that holds an instruction is counted.
const PLACEHOLDER: &str = "lanecount.mark;";

/// An outline, and the number of one of its marks.
type Mark<'a> = (&'a str, u32);
type Outlines<'a> = BTreeMap<&'a str, Outline>;

pub struct Marked<'a> {
    text: String,
    /// What each line of the file of marks stands for.
    marks: Vec<Mark<'a>>,
    void: BTreeSet<Mark<'a>>,
    masks: Masks<'a>,
    arguments: &'a str,
}

impl<'a> Marked<'a> {
    pub fn find(ptx: &'a str) -> Result<Option<Self>> {
        let (text, marks, void) = Default::default();
        let mut this = Self { text, marks, void, masks: Masks::of(ptx)?, arguments: "" };
        for line in ptx.lines() {
            let mark_after = |prefix| {
                let (outline, number) = line.trim().strip_prefix(prefix)?.split_once(' ')?;
                Some((outline, number.parse().ok()?))
            };
            this.void.extend(mark_after(VOID));
            this.arguments = line.strip_prefix(INSTANCE).unwrap_or(this.arguments);
            if let Some(mark) = mark_after(MARK) {
                this.marks.push(mark);
                let line = this.marks.len();
                let _ = writeln!(this.text, "{LOCATION}{line} 0\n{PLACEHOLDER}\n{LOCATION}0 0");
            } else {
                this.masks.rewrite(line, &mut this.text)?;
            }
        }
        let _ = writeln!(this.text, "{DECLARATION}\"{FILE}\"");
        Ok((!this.marks.is_empty()).then_some(this))
    }

    pub fn outlines(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let of_masks = self.masks.list.iter().map(|mask| mask.outline);
        let all = self.marks.iter().map(|&(outline, _)| outline).chain(of_masks);
        all.collect::<BTreeSet<_>>().into_iter()
    }

    pub fn instrument(&self, outlines: &Outlines, detail: Detail) -> Result<String> {
        let role_of =
            |path: &Path| if path == FILE { FileRole::Measured } else { FileRole::Ignored };
        let revise = |map: &mut SourceMap, masks_site| self.revise(map, outlines, masks_site);
        let has_waves = |line: u32| {
            let (outline, number) = self.marks[line as usize - 1];
            outlines[outline].has_waves(number)
        };
        let bank = self.masks.bank();
        let options = Options {
            detail,
            role_of: &role_of,
            has_waves: &has_waves,
            own_counters: bank.as_ref(),
            revise: &revise,
            ..Options::default()
        };
        let counted =
            lanecount_ptx::instrument(&self.text, &options)?.text.replace(PLACEHOLDER, "");
        let is_ours = |line: &&str| line.starts_with(LOCATION) || line.starts_with(DECLARATION);
        let text: String = counted.split_inclusive('\n').filter(|line| !is_ours(line)).collect();
        self.masks.expand(&text)
    }

    fn revise(&self, map: &mut SourceMap, outlines: &Outlines, masks_site: u32) {
        let (mut files, hosts) =
            (Files::new(&|_| FileRole::Measured), std::mem::take(&mut map.functions));
        for (&id, outline) in outlines {
            let file = files.index(&outline.path);
            let mut copies = Vec::new();
            for host in &hosts {
                let each = self.copies_in(host, id).into_iter();
                copies.extend(each.map(|counts| outline.copy(file, host, &counts)));
            }
            if let Some(host) = hosts.first() {
                copies.extend(
                    self.masks_of(id, host, masks_site)
                        .map(|(host, counts)| outline.copy(file, &host, &counts)),
                );
                // A report drops the run's own, if that has another name.
                copies.extend(
                    (!self.arguments.is_empty()).then(|| outline.declaration(file, host.detail)),
                );
            }
            let is_entry = |host: &FunctionMap| {
                host.kernel && self.marks_in(host).next().is_some_and(|(mark, _)| mark.0 == id)
            };
            let kernel = hosts.iter().any(is_entry);
            let name = self.name_of(outline, kernel);
            map.functions.extend(copies.into_iter().map(|it| FunctionMap {
                name: name.clone(),
                kernel,
                ..it
            }));
        }
        (map.files, map.mode) = (files.into_list(), Mode::Coverage);
    }

    fn name_of(&self, Outline { name, .. }: &Outline, is_kernel: bool) -> String {
        if is_kernel {
            format!("{name}{}", self.arguments)
        } else if self.arguments.ends_with(FunctionMap::TRIAL) {
            format!("{name}<{}", FunctionMap::TRIAL)
        } else {
            name.clone()
        }
    }

    /// Each copy of a mark in one of the module's functions.
    fn marks_in(&self, host: &FunctionMap) -> impl Iterator<Item = (Mark<'a>, Count)> {
        let (blocks, lines) = match &host.shape {
            Shape::Blocks { blocks, lines } => (&blocks[..], &lines[..]),
            _ => Default::default(),
        };
        lines.iter().flat_map(move |line| {
            let mark = self.marks[line.line as usize - 1];
            line.blocks.iter().map(move |&block| (mark, blocks[block as usize].count))
        })
    }

    fn no_counts(&self, id: &str) -> Counts {
        let void = self.void.iter().filter(|mark| mark.0 == id).map(|mark| mark.1).collect();
        Counts { void, ..Counts::default() }
    }

    /// Reports add copies up, so it does not matter which copies of two regions go together.
    fn copies_in(&self, host: &FunctionMap, id: &str) -> Vec<Counts> {
        let mut copies: Vec<Counts> = Vec::new();
        for ((_, number), count) in self.marks_in(host).filter(|(mark, _)| mark.0 == id) {
            let free = copies.partition_point(|copy| copy.marks.contains_key(&number));
            if free == copies.len() {
                copies.push(self.no_counts(id));
            }
            copies[free].marks.insert(number, count);
        }
        copies
    }

    /// The function's masks as one more copy, and a host whose terms are theirs.
    fn masks_of(
        &self,
        id: &str,
        like: &FunctionMap,
        first_site: u32,
    ) -> Option<(FunctionMap, Counts)> {
        let (mut expressions, mut counts) = (Vec::new(), self.no_counts(id));
        let mut term = |expression| {
            expressions.push(expression);
            Term::Expression(expressions.len() as u32 - 1)
        };
        for (index, mask) in self.masks.list.iter().enumerate().filter(|it| it.1.outline == id) {
            let [all, off] = Mask::sites(index).map(Site);
            let on = term(Expression::Subtract(Term::Site(all), Term::Site(off)));
            for (number, lanes) in [(mask.number, on), (mask.number + 1, Term::Site(off))] {
                let sum = counts.marks.entry(number).or_insert(NEVER);
                sum.lanes = term(Expression::Add(sum.lanes, lanes));
            }
            if mask.has_waves {
                counts.busy.push((mask.number, Count { lanes: on, waves: Some(all) }));
            }
        }
        let host = FunctionMap { first_site, expressions, ..like.clone() };
        (!counts.marks.is_empty()).then_some((host, counts))
    }
}
