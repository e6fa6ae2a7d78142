//! Follows a function's `.loc` directives, with their chains of inlining.

use foldhash::HashMap;

use crate::syntax::Statement;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: u32,
    pub line: u32,
    column: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Location {
    pub position: Position,
    /// Which inlined copy of a function it is in.
    pub copy: Option<usize>,
}

#[derive(Default)]
pub struct Locations<'a> {
    /// For each copy, the call that it replaced.
    calls: Vec<Location>,
    copies: HashMap<(Location, Option<&'a str>), usize>,
    /// `inlined_at` gives only a position, and means the last `.loc` that had it.
    latest: HashMap<Position, Option<usize>>,
}

impl<'a> Locations<'a> {
    pub fn read(&mut self, directive: &'a Statement) -> Option<Location> {
        let position = position(directive.operands())?;
        let after =
            |word: &'static str| directive.operands().skip_while(move |&it| it != word).skip(1);
        let copy = self::position(after("inlined_at")).map(|position| {
            let call = Location { position, copy: self.latest.get(&position).copied().flatten() };
            *self.copies.entry((call, after("function_name").next())).or_insert_with(|| {
                self.calls.push(call);
                self.calls.len() - 1
            })
        });
        self.latest.insert(position, copy);
        Some(Location { position, copy })
    }

    /// The location itself, and then each call around it. Line 0 means none, and is left out.
    pub fn chain(&self, innermost: Option<Location>) -> impl Iterator<Item = Location> {
        let chain = std::iter::successors(innermost, |inner| Some(self.calls[inner.copy?]));
        chain.filter(|location| location.position.line != 0)
    }
}

fn position<'a>(tokens: impl Iterator<Item = &'a str>) -> Option<Position> {
    let mut numbers = tokens.map_while(|token| token.parse().ok());
    Some(Position { file: numbers.next()?, line: numbers.next()?, column: numbers.next()? })
}
