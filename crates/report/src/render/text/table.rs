//! Aligned columns of styled text.

use anstyle::Style;

use crate::model::Notes;
use crate::render::words::printable;

#[derive(Clone, Default)]
pub struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    pub fn styled(text: impl AsRef<str>, style: Style) -> Self {
        Self { text: printable(text.as_ref()), style }
    }

    pub fn plain(text: impl AsRef<str>) -> Self {
        Self::styled(text, Style::new())
    }

    fn width(&self) -> usize {
        self.text.chars().count()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

/// A column that is empty in every row is left out, heading and all.
pub struct Table {
    columns: Vec<(String, Align)>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new(columns: &[(&str, Align)]) -> Self {
        Self {
            columns: columns.iter().map(|&(heading, align)| (heading.into(), align)).collect(),
            rows: Vec::new(),
        }
    }

    /// With the headings in the words of the targets' vendor.
    pub fn worded(mut self, notes: &Notes) -> Self {
        self.columns.iter_mut().for_each(|(heading, _)| *heading = notes.say(heading));
        self
    }

    pub fn push(&mut self, row: impl Into<Vec<Cell>>) {
        self.rows.push(row.into());
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn write(&self, out: &mut String, indent: &str) {
        let width_of = |(index, (heading, _)): (usize, &(String, Align))| {
            let widest = self.rows.iter().map(|row| row[index].width()).max().unwrap_or(0);
            if widest == 0 { 0 } else { widest.max(heading.len()) }
        };
        let widths: Vec<usize> = self.columns.iter().enumerate().map(width_of).collect();
        let headings: Vec<Cell> =
            self.columns.iter().map(|(heading, _)| Cell::styled(heading, super::FAINT)).collect();
        let headings = headings.iter().any(|cell| cell.width() > 0).then_some(&headings);
        for row in headings.into_iter().chain(&self.rows) {
            let mut line = indent.to_owned();
            for ((cell, &width), (_, align)) in row.iter().zip(&widths).zip(&self.columns) {
                if width == 0 {
                    continue;
                }
                let padding = " ".repeat(width - cell.width());
                let style = if cell.text.is_empty() { Style::new() } else { cell.style };
                let text = &cell.text;
                line += &match align {
                    Align::Left => format!("{style}{text}{style:#}{padding}  "),
                    Align::Right => format!("{padding}{style}{text}{style:#}  "),
                };
            }
            out.push_str(line.trim_end());
            out.push('\n');
        }
    }
}
