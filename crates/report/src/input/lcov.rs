//! Host counts from an lcov tracefile.

use std::collections::HashMap;
use std::path::Path;

use lanecount_profile::device::Position;

use crate::Error;
use crate::count::Contribution;
use crate::model::{Arm, Coverage, Function, Line, Place, Tally, symbol_of};

/// What has been read since a file's `SF` line.
#[derive(Default)]
struct Record<'a> {
    path: &'a str,
    coverage: Coverage,
    /// First and last lines, by the function's name or, from lcov 2.2 on, by its index.
    ranges: HashMap<&'a str, (u32, u32)>,
    calls: Vec<Call<'a>>,
}

struct Call<'a> {
    key: &'a str,
    name: &'a str,
    count: u64,
}

pub fn read(path: &Path) -> Result<Vec<Contribution>, Error> {
    let bytes = fs_err::read(path)?;
    let text = String::from_utf8_lossy(&bytes);
    let mut contributions = Vec::new();
    let mut record: Option<Record> = None;
    for (index, line) in text.trim_start_matches('\u{feff}').lines().map(str::trim).enumerate() {
        let understood = match (line.split_once(':'), &mut record) {
            (Some(("SF", source)), None) => {
                record = Some(Record { path: source, ..Record::default() });
                true
            }
            (Some((key, value)), Some(record)) => record.add(key, value).is_some(),
            (None, Some(_)) if line == "end_of_record" => {
                contributions.extend(record.take().map(Record::finish));
                true
            }
            _ => line.is_empty() || line.starts_with("TN:") || line.starts_with('#'),
        };
        if !understood {
            return Err(Error::file(path, format!("line {} is not valid lcov", index + 1)));
        }
    }
    match record {
        Some(_) => Err(Error::file(path, "cut short: its last record has no end_of_record")),
        None if contributions.is_empty() => Err(Error::file(path, "holds no lcov record")),
        None => Ok(contributions),
    }
}

impl<'a> Record<'a> {
    /// Passes over totals, and over keys that later versions may add.
    fn add(&mut self, key: &str, value: &'a str) -> Option<()> {
        let (first, rest) = value.split_once(',').unwrap_or((value, ""));
        match key {
            "SF" => return None,
            "DA" => {
                let tally = Tally::of_lanes(rest.split(',').next()?.parse().ok()?);
                self.coverage.lines.push(Line { number: first.parse().ok()?, tally });
            }
            "BRDA" => self.add_arm(first.parse().ok()?, rest)?,
            "FN" => {
                let start = first.parse().ok()?;
                let fields = rest.split_once(',');
                let with_end = fields.and_then(|(end, name)| Some((end.parse().ok()?, name)));
                let (end, name) = with_end.unwrap_or((start, rest));
                self.ranges.insert(name, (start, end));
            }
            "FNL" => {
                let (start, end) = rest.split_once(',').unwrap_or((rest, rest));
                self.ranges.insert(first, (start.parse().ok()?, end.parse().ok()?));
            }
            "FNDA" => self.calls.push(Call { key: rest, name: rest, count: first.parse().ok()? }),
            "FNA" => {
                let (count, name) = rest.split_once(',')?;
                self.calls.push(Call { key: first, name, count: count.parse().ok()? });
            }
            _ => {}
        }
        Some(())
    }

    /// `fields` is `BLOCK,ARM,COUNT`, where the arm is a number or any text.
    fn add_arm(&mut self, line: u32, fields: &str) -> Option<()> {
        let (block, rest) = fields.split_once(',')?;
        let (arm, count) = rest.rsplit_once(',')?;
        let block = block.trim_start_matches(char::is_alphabetic).parse().ok()?;
        let place = Place::on_line(line, [0, 0, block]);
        let previous = self.coverage.arms.last().filter(|arm| arm.place == place);
        let index = arm.parse().unwrap_or(previous.map_or(0, |arm| arm.index.saturating_add(1)));
        let count = if count == "-" { 0 } else { count.parse().ok()? };
        self.coverage.arms.push(Arm { place, index, tally: Tally::of_lanes(count) });
        Some(())
    }

    fn finish(mut self) -> Contribution {
        for Call { key, name, count } in self.calls {
            if let Some(&(line, last_line)) = self.ranges.get(key) {
                let (start, entry) = (Position { line, column: 0 }, Tally::of_lanes(count));
                let function = Function::outline(symbol_of(name), start, last_line, entry);
                self.coverage.functions.push(function);
            }
        }
        super::foreign(self.path.to_owned(), self.coverage)
    }
}
