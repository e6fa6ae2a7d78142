//! Tells whether a marker's guard is the condition of its block's branch.
//!
//! A marked condition is worked out twice: once to pick the mark's variable, and once, mostly as
//! its opposite, to branch. Knowing them as one lets the lanes on either side follow from others.

use foldhash::HashMap;

use crate::syntax::{Guard, Instruction, Kind, Operation, Statement, is_name};

/// Each comparison with its opposite.
const OPPOSITES: [(&str, &str); 5] =
    [("eq", "ne"), ("lt", "ge"), ("gt", "le"), ("lo", "hs"), ("hi", "ls")];
const FLOAT_OPPOSITES: [(&str, &str); 7] = [
    ("eq", "neu"),
    ("ne", "equ"),
    ("lt", "geu"),
    ("ge", "ltu"),
    ("gt", "leu"),
    ("le", "gtu"),
    ("num", "nan"),
];
const MOST_STEPS: usize = 8;

pub struct Conditions<'a> {
    body: &'a [Statement<'a>],
    writers: HashMap<&'a str, Vec<usize>>,
}

/// A name, with the write that it has its value from if that is known.
type Read<'a> = (&'a str, Option<usize>);

#[derive(PartialEq)]
enum Test<'a> {
    Predicate(Read<'a>),
    Comparison {
        relation: &'a str,
        modifiers: &'a str,
        operands: [Read<'a>; 2],
    },
    /// Of an integer with a number.
    Below {
        modifiers: &'a str,
        operand: Read<'a>,
        bound: i128,
    },
}

impl<'a> Conditions<'a> {
    pub fn of(body: &'a [Statement]) -> Self {
        let mut writers = HashMap::<_, Vec<_>>::default();
        for (index, statement) in
            body.iter().enumerate().filter(|(_, it)| it.kind == Kind::Instruction)
        {
            statement.written().for_each(|name| writers.entry(name).or_default().push(index));
        }
        Self { body, writers }
    }

    /// Whether the guards of two statements in the block from `start` on hold for the same lanes,
    /// or for the opposite ones. `None` if neither is certain.
    pub fn agree(&self, start: usize, statements: [usize; 2]) -> Option<bool> {
        let [left, right] = statements.map(|at| self.resolve(self.body[at].guard()?, start, at));
        let ((left, holds), (right, also_holds)) = left.zip(right)?;
        (left == right).then_some(holds == also_holds)
    }

    /// Within the block, a name has the value that it had at its start or was last given. A reader
    /// before the block can be compared with those only if the name has no other value.
    fn read(&self, name: &'a str, start: usize, at: usize) -> Option<Read<'a>> {
        let Some(writers) = self.writers.get(name) else {
            // A special register may change, as the clock does.
            return (!name.starts_with('%')).then_some((name, None));
        };
        let earlier = writers[..writers.partition_point(|&it| it < at)].last();
        match (earlier, &writers[..]) {
            (Some(&last), _) if last >= start => Some((name, Some(last))),
            (Some(&only), [_]) => Some((name, Some(only))),
            _ => (at >= start).then_some((name, None)),
        }
    }

    fn resolve(&self, guard: Guard<'a>, start: usize, at: usize) -> Option<(Test<'a>, bool)> {
        let (mut predicate, mut holds) = (self.read(guard.predicate, start, at)?, !guard.negated);
        for _ in 0..MOST_STEPS {
            let Some(at) = predicate.1 else { break };
            let Some(writer) = Instruction::unguarded(&self.body[at]) else { break };
            let opcode = writer.opcode;
            let inner = match (writer.operation, writer.unsigned(), writer.unsigned()) {
                (Operation::Not, Some([source]), _) => {
                    self.read(source, start, at).map(|it| (it, false))
                }
                (Operation::Move, Some([source]), _) if is_name(source) => {
                    self.read(source, start, at).map(|it| (it, true))
                }
                (Operation::Compare, _, Some([left, right])) => {
                    let chooser =
                        self.chooser(left, right, start, at).filter(|_| opcode == "setp.eq.b64");
                    if chooser.is_none()
                        && let Some((test, is_same)) =
                            self.comparison(opcode, [left, right], start, at)
                    {
                        return Some((test, holds == is_same));
                    }
                    chooser
                }
                _ => None,
            };
            let Some((inner, is_same)) = inner else { break };
            (predicate, holds) = (inner, holds == is_same);
        }
        Some((Test::Predicate(predicate), holds))
    }

    /// The predicate by which `selp` gave `name` this number or another, and whether it then held.
    fn chooser(
        &self,
        name: &'a str,
        number: &str,
        start: usize,
        at: usize,
    ) -> Option<(Read<'a>, bool)> {
        let at = self.read(name, start, at)?.1?;
        let select = Instruction::unguarded(&self.body[at]).filter(|it| it.opcode == "selp.b64")?;
        let [yes, no, predicate] = select.unsigned()?;
        let [yes, no] = [yes, no].map(|it| self.number(it, start, at));
        let (yes, is_choice) = (yes?, (yes? == number) != (no? == number));
        self.read(predicate, start, at).filter(|_| is_choice).map(|it| (it, yes == number))
    }

    fn number(&self, operand: &'a str, start: usize, at: usize) -> Option<&'a str> {
        if !is_name(operand) {
            return Some(operand);
        }
        let copy = Instruction::unguarded(&self.body[self.read(operand, start, at)?.1?])?;
        let [number] = copy.unsigned()?;
        (copy.opcode == "mov.b64" && !is_name(number)).then_some(number)
    }

    fn comparison(
        &self,
        opcode: &'a str,
        names: [&'a str; 2],
        start: usize,
        at: usize,
    ) -> Option<(Test<'a>, bool)> {
        let (relation, modifiers) = opcode.strip_prefix("setp.")?.split_once('.')?;
        let is_float = modifiers.contains('f');
        let opposites = if is_float { &FLOAT_OPPOSITES[..] } else { &OPPOSITES };
        let &(first, _) = opposites.iter().find(|it| it.0 == relation || it.1 == relation)?;
        let [left, right] = names.map(|name| self.read(name, start, at));
        let test = match (first, names[1].parse::<i128>()) {
            ("lt", Ok(bound)) if !is_float => Test::Below { modifiers, operand: left?, bound },
            ("gt", Ok(number)) if !is_float && (number >= 0 || modifiers.starts_with('s')) => {
                return Some((
                    Test::Below { modifiers, operand: left?, bound: number + 1 },
                    first != relation,
                ));
            }
            ("gt", _) => Test::Comparison { relation: "lt", modifiers, operands: [right?, left?] },
            _ => Test::Comparison { relation: first, modifiers, operands: [left?, right?] },
        };
        Some((test, first == relation))
    }
}
