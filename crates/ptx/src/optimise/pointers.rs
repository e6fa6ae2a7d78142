//! What each register points to, wherever in the function it is read.
//!
//! Pointers are followed through copies, sums and the frames' own
//! words. Once one is lost from sight, its frame has escaped.

use std::collections::{HashMap, HashSet};

use super::access::{Access, Direction, Value};
use super::frames::{Frame, Usage, frame};
use super::operation::Operation;
use crate::syntax::{Kind, Statement, is_name};

/// Each round follows the text from top to bottom, so real code needs only a few.
const MOST_ROUNDS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointee {
    /// At this offset, if that is constant.
    Frame(usize, Option<i64>),
    Shared,
    /// No pointer, but a constant that may be added to one.
    Number(i64),
    Anything,
}

pub struct Pointers<'a> {
    pub frames: Vec<Frame<'a>>,
    /// With the index of each one's instruction.
    pub operations: Vec<(usize, Operation<'a>)>,
    /// Absent until something is known to be written there.
    registers: HashMap<&'a str, Pointee>,
    words: HashMap<(usize, i64), Pointee>,
    changed: bool,
}

impl<'a> Pointers<'a> {
    /// `None` if it takes too long.
    pub fn of(body: &'a [Statement]) -> Option<Self> {
        let declarations = body.iter().enumerate().filter(|(_, it)| it.first_word() == ".local");
        let frames: Vec<Frame> = declarations.filter_map(|(index, it)| frame(index, it)).collect();
        let instructions = body.iter().enumerate().filter(|(_, it)| it.kind == Kind::Instruction);
        let operations: Vec<_> =
            instructions.map(|(index, it)| (index, Operation::read(it))).collect();
        let (registers, words) = Default::default();
        let mut pointers = Self { frames, operations: Vec::new(), registers, words, changed: true };
        for index in 0..pointers.frames.len() {
            pointers.write(pointers.frames[index].name, Some(Pointee::Frame(index, Some(0))));
        }
        // What is never written is a number, a special register or another variable.
        let written: HashSet<&str> =
            operations.iter().flat_map(|&(index, _)| body[index].written()).collect();
        let tokens = operations.iter().flat_map(|&(index, _)| body[index].operands());
        for token in tokens.filter(|token| !written.contains(token)) {
            pointers.registers.entry(token).or_insert(Pointee::Anything);
        }
        for _ in 0..MOST_ROUNDS {
            pointers.changed = false;
            operations.iter().for_each(|(_, operation)| pointers.apply(operation));
            // What is read without ever being set, such as an index in dead code, could be anything.
            if !pointers.changed {
                for &register in &written {
                    pointers.write(register, pointers.get(register).or(Some(Pointee::Anything)));
                }
            }
            if !pointers.changed {
                return Some(Self { operations, ..pointers });
            }
        }
        None
    }

    pub fn get(&self, register: &str) -> Option<Pointee> {
        self.registers.get(register).copied()
    }

    pub fn number(&self, value: Value) -> Option<i64> {
        match self.value(value)? {
            Pointee::Number(number) => Some(number),
            _ => None,
        }
    }

    fn value(&self, value: Value) -> Option<Pointee> {
        value.number().map(Pointee::Number).or_else(|| self.get(value.text))
    }

    fn apply(&mut self, operation: &Operation<'a>) {
        match *operation {
            Operation::Copy { to, from } => self.write(to, self.value(from)),
            Operation::Sum { to, base, addend, is_or } => {
                let operands = self.value(base).zip(self.value(addend));
                let sum = operands.map(|(base, addend)| self.sum(base, addend, is_or));
                self.write(to, sum);
            }
            Operation::FromShared { to } => self.write(to, Some(Pointee::Shared)),
            Operation::Compare { left, right } => match (self.value(left), self.value(right)) {
                (Some(Pointee::Frame(one, _)), Some(Pointee::Frame(other, _))) if one == other => {}
                (Some(one), Some(other)) if other != Pointee::Number(0) => {
                    _ = self.lose([one, other])
                }
                _ => {}
            },
            Operation::Access(ref access) => self.access(access),
            Operation::Arithmetic(ref formula) => {
                let operands = formula.operands.iter().map(|&operand| self.value(operand));
                if let Some(operands) = operands.collect::<Option<Vec<_>>>() {
                    let number = formula.fold(|operand| self.number(operand));
                    let result = number.map_or_else(|| self.lose(operands), Pointee::Number);
                    self.write(formula.result, Some(result));
                }
            }
            Operation::Other(instruction) => {
                instruction.operands().for_each(|token| _ = self.lose(self.get(token)));
                instruction.written().for_each(|name| self.write(name, Some(Pointee::Anything)));
            }
        }
    }

    fn sum(&mut self, base: Pointee, addend: Pointee, is_or: bool) -> Pointee {
        use Pointee::{Anything, Frame, Number, Shared};
        match (base, addend) {
            (Frame(frame, Some(offset)), Number(number))
                if is_or && (0..self.frames[frame].alignment).contains(&number) =>
            {
                Frame(frame, Some(offset | number))
            }
            _ if is_or => self.lose([base, addend]),
            (Number(one), Number(other)) => {
                i32::try_from(one + other).map_or(Anything, |sum| Number(sum.into()))
            }
            (Frame(frame, Some(offset)), Number(number))
            | (Number(number), Frame(frame, Some(offset))) => Frame(frame, Some(offset + number)),
            (Frame(frame, _), Number(_) | Anything) | (Number(_) | Anything, Frame(frame, _)) => {
                self.indexed(frame)
            }
            (Shared, Number(_) | Anything) | (Number(_) | Anything, Shared) => Shared,
            _ => self.lose([base, addend]),
        }
    }

    fn access(&mut self, access: &Access<'a>) {
        let Some(base) = self.get(access.base) else { return };
        for (value, distance) in access.elements() {
            let place = self.place(base, distance, access);
            let word = place.map(|(frame, at)| (frame, at.div_euclid(8)));
            let held = word.and_then(|word| self.words.get(&word).copied());
            let given = self.value(value);
            // Eight bytes can hold a pointer, and their first four an index.
            let is_whole = |content: Pointee| match (access.bytes, content) {
                (8, Pointee::Number(_)) => false,
                (8, _) => true,
                (4, Pointee::Number(0..)) => place.is_some_and(|(_, at)| at % 8 == 0),
                _ => false,
            };
            let mut kept = |content: Option<Pointee>| {
                content.map(|it| if is_whole(it) { it } else { self.lose([it]) })
            };
            match (access.direction, word) {
                (Direction::Load, Some(_)) => {
                    let loaded = kept(held);
                    self.write(value.text, loaded);
                }
                (Direction::Store, Some(word)) => {
                    let stored = kept(given);
                    let joined = self.join(held, stored);
                    self.words.extend(joined.map(|joined| (word, joined)));
                }
                (direction, _) => {
                    self.lose(given.filter(|_| direction != Direction::Load));
                    if direction != Direction::Store && is_name(value.text) {
                        self.write(value.text, Some(Pointee::Anything));
                    }
                }
            }
        }
    }

    /// Where an element lies, if its frame's contents can be followed. It may lie outside: unrolled
    /// code has accesses that never run.
    fn place(&mut self, base: Pointee, distance: i64, access: &Access) -> Option<(usize, i64)> {
        let Pointee::Frame(frame, offset) = base else { return None };
        let at = offset.map(|offset| offset + distance).filter(|at| at % access.bytes == 0);
        if access.direction == Direction::Ordered {
            self.mark(frame, Usage::Escaped);
        } else if at.is_none() {
            self.mark(frame, Usage::Indexed);
        }
        Some((frame, at?)).filter(|_| self.frames[frame].usage == Usage::Fixed)
    }

    fn write(&mut self, register: &'a str, value: Option<Pointee>) {
        if let Some(joined) = self.join(self.get(register), value) {
            self.registers.insert(register, joined);
        }
    }

    /// `None` if `old` covers `new` already.
    fn join(&mut self, old: Option<Pointee>, new: Option<Pointee>) -> Option<Pointee> {
        let joined = match (old, new?) {
            (None, new) => new,
            (Some(old), new) if old == new => old,
            (Some(Pointee::Frame(one, _)), Pointee::Frame(other, _)) if one == other => {
                self.indexed(one)
            }
            (Some(old), new) => self.lose([old, new]),
        };
        let is_new = old != Some(joined);
        self.changed |= is_new;
        is_new.then_some(joined)
    }

    fn indexed(&mut self, frame: usize) -> Pointee {
        self.mark(frame, Usage::Indexed);
        Pointee::Frame(frame, None)
    }

    fn lose(&mut self, values: impl IntoIterator<Item = Pointee>) -> Pointee {
        for value in values {
            if let Pointee::Frame(frame, _) = value {
                self.mark(frame, Usage::Escaped);
            }
        }
        Pointee::Anything
    }

    fn mark(&mut self, frame: usize, usage: Usage) {
        self.changed |= usage > self.frames[frame].usage;
        self.frames[frame].usage = usage.max(self.frames[frame].usage);
    }
}
