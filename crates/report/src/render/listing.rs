//! Source lines beside their counts, for the annotated text and for the pages.

use crate::model::{
    Arm, Decision, File, Function, Instance, Line, Occupancy, Side, Tally, on_line,
};
use crate::source;

/// A line of source with what each side counted on it.
pub struct Row<'a> {
    pub number: u32,
    pub device: Cells<'a>,
    pub host: Cells<'a>,
    /// An instance has none of its own.
    pub instructions: Option<u64>,
}

#[derive(Clone, Copy, Default)]
pub struct Cells<'a> {
    pub tally: Option<&'a Tally>,
    pub arms: &'a [Arm],
    /// Those that start on the line. An instance has none of its own.
    pub decisions: &'a [Decision],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    NoCode,
    Run,
    /// It ran, but one side or one arm of a branch did not, or a condition has no pair.
    Partial,
    NeverRun,
}

impl<'a> Cells<'a> {
    fn find(lines: &'a [Line], arms: &'a [Arm], number: u32) -> Self {
        Self {
            tally: on_line(lines, number, |line| line.number).first().map(|line| &line.tally),
            arms: on_line(arms, number, |arm| arm.place.start.line),
            decisions: &[],
        }
    }
}

impl<'a> Row<'a> {
    pub fn sides(&self) -> [(Side, Cells<'a>); 2] {
        [(Side::Device, self.device), (Side::Host, self.host)]
    }

    pub fn occupancy(&self) -> Option<Occupancy> {
        self.device.tally?.occupancy()
    }

    /// The side that never ran a line that the other did.
    pub fn idle_side(&self) -> Option<Side> {
        let (device, host) = self.device.tally.zip(self.host.tally)?;
        let (side, idle) = if device.ran() { (Side::Host, host) } else { (Side::Device, device) };
        (device.ran() != host.ran() && !idle.is_unknown()).then_some(side)
    }

    pub fn status(&self) -> Status {
        let tallies = || [self.device.tally, self.host.tally].into_iter().flatten();
        let arms = self.device.arms.iter().chain(self.host.arms).map(|arm| &arm.tally);
        let mut decisions = self.device.decisions.iter().chain(self.host.decisions);
        if tallies().next().is_none() {
            Status::NoCode
        } else if !tallies().any(Tally::ran) {
            Status::NeverRun
        } else if tallies().chain(arms).all(Tally::ran)
            && decisions.all(|it| it.unshown().next().is_none())
        {
            Status::Run
        } else {
            Status::Partial
        }
    }
}

/// Every line of `text`, or without a text the lines that have counts.
pub fn file_rows<'a>(file: &'a File, text: Option<&str>) -> Vec<Row<'a>> {
    let numbers: Vec<u32> = match text {
        Some(text) => (1..=source::lines(text).count() as u32).collect(),
        None => file.combined().lines.iter().map(|line| line.number).collect(),
    };
    let row = |number| {
        let [device, host] = [&file.device, &file.host].map(|it| Cells {
            decisions: it.decisions_from(number),
            ..Cells::find(&it.lines, &it.arms, number)
        });
        Row { number, device, host, instructions: file.device.instructions_on(number) }
    };
    numbers.into_iter().map(row).collect()
}

pub fn instance_rows(side: Side, instance: &Instance) -> Vec<Row<'_>> {
    let rows = instance.lines.iter().map(|&Line { number, .. }| {
        let cells = Cells::find(&instance.lines, &instance.arms, number);
        let (device, host) = match side {
            Side::Device => (cells, Cells::default()),
            Side::Host => (Cells::default(), cells),
        };
        Row { number, device, host, instructions: None }
    });
    rows.collect()
}

/// The functions that are worth opening instance by instance.
pub fn shared_functions(file: &File) -> impl Iterator<Item = (Side, &Function)> {
    let functions =
        file.sides().flat_map(|(side, it)| it.functions.iter().map(move |it| (side, it)));
    functions.filter(|(_, function)| function.instances.len() > 1)
}
