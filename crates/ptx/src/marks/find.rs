//! Finds the source's marks in a function, and which instance of a template each is from.
//!
//! A mark's instance is the function into which its helper was inlined, which the `.loc` directives
//! before it tell. They name that function only at the first instruction that came of the helper.

use foldhash::{HashMap, HashSet};
use lanecount_source::Mark;

use super::cells::{Carriers, Cell};
use crate::syntax::{Function, Kind, Operation, Statement};

#[derive(Clone, Debug)]
pub struct Found {
    /// Of the load.
    pub index: usize,
    pub cell: Cell,
    pub choice: Choice,
    pub caller: Option<Caller>,
}

/// Whether a load may read other cells than this one. A register then holds the number of its cell.
#[derive(Clone, Debug)]
pub enum Choice {
    None,
    /// The other one is for the opposite value of the same condition.
    OfValue(String),
    OfMark(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Caller {
    /// The function that holds the mark.
    Itself,
    /// An inlined one, by the label of its name.
    Inlined(String),
}

/// `preludes` are the numbers of the files that hold the marks' helpers.
pub fn find(function: &Function, carriers: &Carriers, preludes: &HashSet<&str>) -> Vec<Found> {
    let mut found = Vec::new();
    let mut callers = Callers::default();
    for (index, statement) in function.body.iter().enumerate() {
        if statement.kind == Kind::Location {
            callers.locate(statement, preludes);
            continue;
        }
        callers.outer = None;
        let Some((address, cells)) = carriers.read_by(statement) else {
            if callers.told.is_some() && statement.operation() == Operation::Select {
                carriers.written_by(statement).iter().for_each(|cell| callers.note(cell.mark));
            }
            continue;
        };
        let mut add = |cell, choice, caller| found.push(Found { index, cell, choice, caller });
        match cells[..] {
            [only] => add(only, Choice::None, callers.of(only.mark)),
            [no, yes] if (no.mark, no.form) == (yes.mark, yes.form) => {
                add(yes, Choice::OfValue(address.into()), callers.of(yes.mark));
            }
            _ => cells.iter().for_each(|&cell| add(cell, Choice::OfMark(address.into()), None)),
        }
    }
    found
}

#[derive(Default)]
struct Callers<'a> {
    /// The last location of the user's, if only locations have followed.
    outer: Option<&'a Statement<'a>>,
    is_in_helper: bool,
    /// Who has called the present helper, and whether its mark has come.
    told: Option<(Caller, bool)>,
    seen: HashMap<Mark, HashSet<Caller>>,
    /// Those that were told for a mark that comes further on.
    unclaimed: HashSet<Caller>,
}

impl<'a> Callers<'a> {
    fn locate(&mut self, location: &'a Statement, preludes: &HashSet<&str>) {
        self.is_in_helper = location.operands().next().is_some_and(|file| preludes.contains(file));
        if !self.is_in_helper {
            self.outer = Some(location);
            if let Some((caller, false)) = self.told.take() {
                self.unclaimed.insert(caller);
            }
        } else if let Some(outer) = self.outer.take()
            && after(location, "inlined_at").take(3).eq(outer.operands().take(3))
        {
            let name = after(outer, "function_name").next();
            self.told = Some((name.map_or(Caller::Itself, |it| Caller::Inlined(it.into())), false));
        }
    }

    fn note(&mut self, mark: Mark) {
        if let Some((caller, is_claimed)) = &mut self.told {
            self.seen.entry(mark).or_default().insert(caller.clone());
            *is_claimed = true;
        }
    }

    fn of(&mut self, mark: Mark) -> Option<Caller> {
        self.note(mark);
        if let Some((caller, _)) = self.told.take() {
            return Some(caller);
        }
        let mut possible = self.seen.get(&mark).into_iter().flatten().chain(&self.unclaimed);
        let first = possible.next().filter(|_| self.is_in_helper)?;
        possible.all(|other| other == first).then(|| first.clone())
    }
}

fn after<'a>(location: &'a Statement, word: &'static str) -> impl Iterator<Item = &'a str> {
    location.operands().skip_while(move |&it| it != word).skip(1)
}
