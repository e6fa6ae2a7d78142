//! What each register points to, wherever in the function it is read.
//!
//! A frame is a `.local` variable. Pointers are followed through copies, sums and the frames' own
//! words. Once one is lost from sight, its frame has escaped.

use std::collections::{HashMap, HashSet};

use super::access::{Access, Direction, Value};
use super::operation::Operation;
use super::sites::is_name;
use crate::syntax::{Kind, Statement};

/// Each round follows the text from top to bottom, so real code needs only a few.
const MOST_ROUNDS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointee {
    /// At this offset, if that is constant.
    Frame(usize, Option<i64>),
    Shared,
    Anything,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// Only at constant, aligned offsets.
    Fixed,
    Indexed,
    Escaped,
}

pub struct Frame<'a> {
    pub name: &'a str,
    /// The index of its declaration.
    pub index: usize,
    pub bytes: i64,
    alignment: i64,
    pub usage: Usage,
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
        let written: HashSet<&str> = operations.iter().flat_map(|(_, it)| it.written()).collect();
        let tokens = operations.iter().flat_map(|&(index, _)| body[index].operands());
        for token in tokens.filter(|token| !written.contains(token)) {
            pointers.registers.entry(token).or_insert(Pointee::Anything);
        }
        for _ in 0..MOST_ROUNDS {
            pointers.changed = false;
            operations.iter().for_each(|(_, operation)| pointers.apply(operation));
            if !pointers.changed {
                return Some(Self { operations, ..pointers });
            }
        }
        None
    }

    pub fn get(&self, register: &str) -> Option<Pointee> {
        self.registers.get(register).copied()
    }

    fn apply(&mut self, operation: &Operation<'a>) {
        match *operation {
            Operation::Copy { to, from } => self.write(to, self.get(from)),
            Operation::Sum { to, base, addend, is_or } => {
                let sum = self.sum(base, addend, is_or);
                self.write(to, sum);
            }
            Operation::FromShared { to } => self.write(to, Some(Pointee::Shared)),
            Operation::Compare { left, right } => match (self.get(left), self.get(right)) {
                (Some(Pointee::Frame(one, _)), Some(Pointee::Frame(other, _))) if one == other => {}
                (Some(one), Some(other)) if right != "0" => _ = self.lose([one, other]),
                _ => {}
            },
            Operation::Access(ref access) => self.access(access),
            Operation::Other { ref written, ref read } => {
                read.iter().for_each(|name| _ = self.lose(self.get(name)));
                written.iter().for_each(|name| self.write(name, Some(Pointee::Anything)));
            }
        }
    }

    fn sum(&mut self, base: &str, addend: Value, is_or: bool) -> Option<Pointee> {
        Some(match (self.get(base)?, self.get(addend.text)?, addend.number()) {
            (Pointee::Frame(frame, Some(offset)), _, Some(number))
                if !is_or || (0..self.frames[frame].alignment).contains(&number) =>
            {
                Pointee::Frame(frame, Some(if is_or { offset | number } else { offset + number }))
            }
            (Pointee::Anything, pointer, _) | (pointer, Pointee::Anything, _) if !is_or => {
                match pointer {
                    Pointee::Frame(frame, _) => self.indexed(frame),
                    other => other,
                }
            }
            (one, other, _) => self.lose([one, other]),
        })
    }

    fn access(&mut self, access: &Access<'a>) {
        let Some(base) = self.get(access.base) else { return };
        for (value, distance) in access.elements() {
            let word = self.word(base, distance, access);
            let holds_pointer = access.bytes == 8;
            let held = word.and_then(|word| self.words.get(&word).copied());
            match (access.direction, word) {
                (Direction::Load, Some(_)) if holds_pointer => self.write(value.text, held),
                (Direction::Store, Some(word)) => {
                    let stored = self.get(value.text);
                    let stored = if holds_pointer { stored } else { Some(self.lose(stored)) };
                    let joined = self.join(held, stored);
                    self.words.extend(joined.map(|joined| (word, joined)));
                }
                (direction, _) => {
                    let is_load = direction == Direction::Load;
                    self.lose(if is_load { held } else { self.get(value.text) });
                    if direction != Direction::Store && is_name(value.text) {
                        self.write(value.text, Some(Pointee::Anything));
                    }
                }
            }
        }
    }

    /// The eight bytes that an element lies in, if its frame's contents can be followed.
    fn word(&mut self, base: Pointee, distance: i64, access: &Access) -> Option<(usize, i64)> {
        let Pointee::Frame(frame, offset) = base else { return None };
        let fits = |at: &i64| {
            at % access.bytes == 0 && (0..=self.frames[frame].bytes - access.bytes).contains(at)
        };
        let at = offset.map(|offset| offset + distance).filter(fits);
        if access.direction == Direction::Ordered {
            self.mark(frame, Usage::Escaped);
        } else if at.is_none() {
            self.mark(frame, Usage::Indexed);
        }
        Some((frame, at? / 8)).filter(|_| self.frames[frame].usage == Usage::Fixed)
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

/// From `.local .align 8 .b8 name[16];` or `.local .b32 name;`.
fn frame<'a>(index: usize, declaration: &'a Statement) -> Option<Frame<'a>> {
    let tokens: Vec<&str> = declaration.operands().collect();
    let (alignment, rest) = match &tokens[..] {
        [".align", alignment, rest @ ..] => (alignment.parse().ok()?, rest),
        rest => (1, rest),
    };
    let (element, name, count) = match *rest {
        [element, name, ";"] => (element, name, 1),
        [element, name, "[", count, "]", ";"] => (element, name, count.parse::<i32>().ok()?),
        _ => return None,
    };
    let bytes = i64::from(element.get(2..)?.parse::<u8>().ok()? / 8) * i64::from(count);
    Some(Frame { name, index, bytes, alignment, usage: Usage::Fixed })
}
