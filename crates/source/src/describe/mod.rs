//! From the marks that the compiler kept to a source map.

mod decisions;

use std::collections::{BTreeMap, BTreeSet};

use lanecount_profile::coverage::Sources;
use lanecount_profile::device::{
    self, Detail, Expression, FunctionMap, NotMeasured, Position, Region, RegionKind, Shape,
    SourceMap, Term,
};
use lanecount_profile::name_hash;

use crate::outline::{Count, Form, Mark, Need, Outcome, Part, PartKind, Site};
use crate::{Function, Marked, Side};

const NEVER: device::Count = device::Count { lanes: Term::Zero, waves: None };
/// Past this many in a file, those that lack marks for one reason are listed as one.
const MOST_NAMED: usize = 8;

/// A function for which the compiler made code.
#[derive(Clone, Debug, Default)]
pub struct Instance {
    /// An index into [`Marked::functions`].
    pub function: usize,
    /// `None` if it stands for all of the function's instances.
    pub symbol: Option<String>,
    /// Among the unit's sites in the profile.
    pub first_site: u32,
    /// The site of the first of [`Function::vectors`].
    pub first_vector: u32,
    /// The marks in its code. `None` if that is not known.
    pub found: Option<BTreeSet<(Mark, Form)>>,
}

impl Marked {
    /// Fills an empty map. The first of its functions are the instances, in their order.
    pub fn describe(&self, instances: &[Instance], detail: Detail, map: &mut SourceMap) {
        let mut is_compiled = vec![false; self.functions.len()];
        // A function inside an arm that every instance discards is not there to be covered.
        let mut is_reached = is_compiled.clone();
        let paths: Vec<String> = self.files.iter().map(|file| file.path.clone()).collect();
        let mut sources = Sources::new(&paths);
        for instance in instances {
            is_compiled[instance.function] = true;
            let function = &self.functions[instance.function];
            let mut describer = Describer {
                marked: self,
                function,
                instance,
                detail,
                expressions: Vec::new(),
                switches: BTreeMap::new(),
            };
            let mut branches = BTreeMap::new();
            let mut regions = describer.regions(&mut is_reached, &mut branches);
            describer.add_decisions(&branches, &mut sources, map);
            regions.extend(self.blank_lines(function));
            let shape =
                format!("{:?} {}", [function.start.line, function.start.column], function.sites());
            map.functions.push(FunctionMap {
                name: instance.symbol.clone().unwrap_or_else(|| function.name.clone()),
                hash: name_hash(shape.as_bytes()).max(1),
                first_site: instance.first_site,
                expressions: describer.expressions,
                ..function.map(regions, detail)
            });
        }

        let mut refused = BTreeMap::<(u32, &str), Vec<&str>>::new();
        let build = map.build.get_or_insert_default();
        build.is_marked = true;
        if self.options.mcdc {
            build.decisions.get_or_insert_default();
        }
        for (index, function) in self.functions.iter().enumerate() {
            let is_hidden = function.parent.is_some_and(|it| self.functions[it].has_marks())
                && !is_reached[index];
            if let Some(reason) = function.refusal.as_ref().filter(|_| function.is_expected) {
                refused.entry((function.file, reason)).or_default().push(&function.name);
            } else if function.is_compile_time {
                build.compile_time.push((function.file, function.start));
            } else if function.is_expected && !is_compiled[index] && !is_hidden {
                let body = region(function.start, function.end, RegionKind::Code, NEVER);
                let regions = [body].into_iter().chain(self.blank_lines(function)).collect();
                map.functions.push(function.map(regions, detail));
            }
        }
        for ((file, reason), names) in refused {
            let whats = match names.len() {
                ..=MOST_NAMED => names.into_iter().map(String::from).collect(),
                count => vec![format!("{count} functions in {}", self.files[file as usize].path)],
            };
            map.not_measured
                .extend(whats.into_iter().map(|what| NotMeasured { what, reason: reason.into() }));
        }
        map.files = self.files.clone();
    }

    /// The map of a unit with no code at all, for a compiler that maps its code itself. That leaves
    /// out what a macro makes, which such a compiler maps onto the macro's own lines.
    pub fn outline(mut self, detail: Detail, map: &mut SourceMap) {
        for function in &mut self.functions {
            function.is_expected &= !function.is_made && function.parent.is_none();
            function.refusal = None;
        }
        self.describe(&[], detail, map);
    }

    /// Those of a function's lines that hold only comments, or that `#if` has left out.
    fn blank_lines(&self, function: &Function) -> Vec<Region> {
        let all = &self.code_lines[function.file as usize];
        let after_first = &all[all.partition_point(|&line| line <= function.start.line)..];
        let inside = after_first.iter().copied().take_while(|&line| line < function.end.line);
        let (mut regions, mut previous) = (Vec::new(), function.start.line);
        for line in inside.chain([function.end.line]) {
            if line - previous > 1 {
                let (start, end) = (
                    Position { line: previous + 1, column: 1 },
                    Position { line: line - 1, column: 2 },
                );
                regions.push(region(start, end, RegionKind::Skipped, NEVER));
            }
            previous = line;
        }
        regions
    }
}

impl Function {
    /// As if it had no code.
    fn map(&self, regions: Vec<Region>, detail: Detail) -> FunctionMap {
        FunctionMap {
            name: self.name.clone(),
            hash: 0,
            kernel: self.is_kernel,
            detail,
            first_site: 0,
            expressions: Vec::new(),
            entry: regions.first().map_or(NEVER, |body| body.count),
            shape: Shape::Regions { files: vec![self.file], regions },
        }
    }
}

fn region(start: Position, end: Position, kind: RegionKind, count: device::Count) -> Region {
    Region { file: 0, start, end: end.max(start), kind, count }
}

struct Describer<'a> {
    marked: &'a Marked,
    function: &'a Function,
    instance: &'a Instance,
    detail: Detail,
    expressions: Vec<Expression>,
    /// The sum of the cases of each that has come so far.
    switches: BTreeMap<usize, Term>,
}

impl Describer<'_> {
    /// The forms in which the instance has this mark.
    fn forms(&self, mark: Mark) -> Vec<Form> {
        let mark = Mark(self.function.first_site + mark.0);
        let Some(found) = &self.instance.found else { return vec![Form::Varies] };
        found
            .range((mark, Form::Varies)..=(mark, Form::NoCondition))
            .map(|&(_, form)| form)
            .collect()
    }

    /// For MC/DC, `branches` gets the region of each part that is one.
    fn regions(
        &mut self,
        is_reached: &mut [bool],
        branches: &mut BTreeMap<usize, Region>,
    ) -> Vec<Region> {
        let outline = &self.function.outline;
        // By the first of them, where some parts end that this instance lacks.
        let mut lacking = BTreeMap::new();
        for optional in &outline.optional {
            if self.forms(optional.mark).is_empty() && !self.forms(optional.around).is_empty() {
                lacking.insert(optional.parts.start, optional);
            }
        }
        let (mut regions, mut index) = (Vec::new(), 0);
        while let Some(part) = outline.parts.get(index) {
            if let Some(optional) = lacking.get(&index) {
                // An arm comes after the gap before it.
                let arm = optional.is_arm.then(|| &outline.parts[index + 1]);
                regions.extend(arm.and_then(|arm| later_lines(part.start.min(arm.start), arm.end)));
                index = optional.parts.end;
                continue;
            }
            if let PartKind::Function(inner) = part.kind {
                is_reached[inner] = true;
            }
            let region = self.region(part);
            if self.marked.options.mcdc && matches!(part.kind, PartKind::Branch { .. }) {
                branches.extend(region.clone().map(|region| (index, region)));
            }
            regions.extend(region);
            index += 1;
        }
        regions
    }

    fn region(&mut self, &Part { start, end, ref kind }: &Part) -> Option<Region> {
        let (kind, count) = match *kind {
            PartKind::Statement(count) | PartKind::Expression(count) => (RegionKind::Code, count),
            PartKind::Gap(count) => (RegionKind::Gap, count),
            PartKind::Skipped => (RegionKind::Skipped, Count::None),
            PartKind::Hidden => return None,
            // Its lines are its own, also where it has no counts on this side.
            PartKind::Function(inner) => {
                return later_lines(start, end)
                    .filter(|_| !self.marked.functions[inner].has_marks());
            }
            PartKind::Branch { when_true, when_false, condition } => {
                let forms = condition.map(|mark| self.forms(mark)).unwrap_or_default();
                let arm = |count: Count, form: Form| {
                    let exists =
                        forms.is_empty() || forms.contains(&Form::Varies) || forms.contains(&form);
                    if exists { count } else { Count::None }
                };
                let otherwise = self.count(arm(when_false, Form::False));
                (RegionKind::Branch { otherwise }, arm(when_true, Form::True))
            }
        };
        Some(region(start, end, kind, self.count(count)))
    }

    fn count(&mut self, count: Count) -> device::Count {
        let lanes = match count {
            Count::None => Term::Zero,
            Count::Site(site) => self.lanes(site),
            Count::Sum(left, right) => self.combine(Expression::Add, left, right),
            Count::Difference(left, right) => self.combine(Expression::Subtract, left, right),
            // This is the sum of the others, also where only "ran" is known.
            Count::OtherCases(switch, own) => match self.function.outline.switches[switch].len() {
                1 => Term::Zero,
                _ => {
                    let expression = Expression::Subtract(self.all_cases(switch), self.lanes(own));
                    self.push(expression)
                }
            },
        };
        let has_waves =
            |site: &Site| self.function.outline.needs[site.number() as usize] == Need::Waves;
        let waves = match count {
            Count::Site(site) if self.detail == Detail::Waves && has_waves(&site) => {
                Some(site.number())
            }
            _ => None,
        };
        device::Count { lanes, waves: waves.map(device::Site) }
    }

    fn all_cases(&mut self, switch: usize) -> Term {
        if !self.switches.contains_key(&switch) {
            let cases = self.function.outline.switches[switch].iter();
            let sum = cases.fold(Term::Zero, |sum, case| {
                self.push(Expression::Add(sum, Term::Site(device::Site(case.0))))
            });
            self.switches.insert(switch, sum);
        }
        self.switches[&switch]
    }

    fn combine(
        &mut self,
        operation: fn(Term, Term) -> Expression,
        left: Site,
        right: Site,
    ) -> Term {
        let expression = operation(self.lanes(left), self.lanes(right));
        self.push(expression)
    }

    fn push(&mut self, expression: Expression) -> Term {
        self.expressions.push(expression);
        Term::Expression(self.expressions.len() as u32 - 1)
    }

    fn lanes(&mut self, Site(mark, outcome): Site) -> Term {
        let [reached, when_false, when_true] = [Outcome::Reached, Outcome::False, Outcome::True]
            .map(|outcome| Term::Site(device::Site(Site(mark, outcome).number())));
        let is_valued = self.function.outline.valued.binary_search(&mark).is_ok();
        match outcome {
            // The host adds to just one of the three.
            Outcome::Reached if is_valued && self.marked.options.side == Side::Host => {
                let decided = self.push(Expression::Add(when_false, when_true));
                self.push(Expression::Add(reached, decided))
            }
            Outcome::False if self.marked.derives_false(self.function, mark, self.detail) => {
                self.push(Expression::Subtract(reached, when_true))
            }
            Outcome::Reached => reached,
            Outcome::False => when_false,
            Outcome::True => when_true,
        }
    }
}

/// Takes code out of the lines after its first, which it shares with the code before it.
fn later_lines(start: Position, end: Position) -> Option<Region> {
    let start = Position { line: start.line.checked_add(1)?, column: 1 };
    (start < end).then(|| region(start, end, RegionKind::Skipped, NEVER))
}

impl Marked {
    /// Whether the lanes for which a condition was false follow from the others.
    fn derives_false(&self, function: &Function, mark: Mark, detail: Detail) -> bool {
        let need = function.outline.needs[Site(mark, Outcome::False).number() as usize];
        self.options.subtracts
            && need != Need::Nothing
            && (need == Need::Lanes || detail != Detail::Waves)
    }

    /// What the device must measure at a mark, by its outcomes: the site within the function, and
    /// whether its waves are wanted too.
    pub fn probes(
        &self,
        function: &Function,
        mark: Mark,
        detail: Detail,
    ) -> Vec<(Outcome, u32, bool)> {
        let is_valued = function.is_valued(mark);
        let is_derived = is_valued && self.derives_false(function, function.own(mark), detail);
        let outcomes = [Outcome::Reached, Outcome::False, Outcome::True];
        let probe = |&outcome: &Outcome| {
            let (site, need) = function.site(mark, outcome);
            let is_wanted =
                if is_derived { outcome != Outcome::False } else { need != Need::Nothing };
            is_wanted.then_some((outcome, site, need == Need::Waves && detail == Detail::Waves))
        };
        outcomes[..if is_valued { 3 } else { 1 }].iter().filter_map(probe).collect()
    }
}
