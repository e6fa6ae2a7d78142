//! What the units use to take an instruction apart. A modifier that none takes is an error.

use std::ops::Range;

use foldhash::HashMap;

use super::registers::Rows;
use crate::format::Rounding;
use crate::kernel::Kernel;
use crate::machine::{
    Action, Address, Guard, Kind, LANES, Lanes, Outcome, Register, Row, Slot, Source,
};
use crate::program::Symbol;
use crate::read::{Instruction, Operand, Space, Type};
use crate::units::{self, lanewise};

/// What the emulator does not have.
pub struct Lacking(pub String);

pub type Decoded<T = ()> = Result<T, Lacking>;

pub struct Decoder<'a> {
    pub(super) rows: Rows,
    pub(super) constants: Vec<Row>,
    constant_places: HashMap<u64, u32>,
    kernel: &'a Kernel,
    module: usize,
    predicates: &'a [Range<usize>],
    instruction: Option<&'a Instruction<'a>>,
    /// The nodes that it may branch to.
    pub targets: &'a [usize],
    pub operation: &'a str,
    modifiers: Vec<&'a str>,
    kinds: Vec<Kind>,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(
        kernel: &'a Kernel,
        module: usize,
        predicates: &'a [Range<usize>],
        rows: Rows,
    ) -> Self {
        let (constants, constant_places, modifiers, kinds) = Default::default();
        let (instruction, targets, operation) = (None, &[], "");
        Self {
            rows,
            constants,
            constant_places,
            kernel,
            module,
            predicates,
            instruction,
            targets,
            operation,
            modifiers,
            kinds,
        }
    }

    pub(super) fn start(&mut self, instruction: &'a Instruction<'a>, targets: &'a [usize]) {
        let mut words = instruction.opcode.split('.');
        (self.instruction, self.targets) = (Some(instruction), targets);
        self.operation = words.next().unwrap_or_default();
        self.modifiers = words.collect();
        self.kinds.clear();
    }

    pub(super) fn guard(&mut self) -> Guard {
        match self.instruction.and_then(|it| it.guard.as_ref()) {
            Some(&Operand::Register(register)) => Guard::If(self.rows.of(register)),
            Some(Operand::Negated(inner)) if let Operand::Register(register) = **inner => {
                Guard::Unless(self.rows.of(register))
            }
            _ => Guard::Always,
        }
    }

    pub(super) fn finish(&mut self) -> Decoded<Vec<Kind>> {
        match self.modifiers.first() {
            Some(modifier) => {
                Err(Lacking(format!("the modifier .{modifier} of `{}`", self.operation)))
            }
            None => Ok(std::mem::take(&mut self.kinds)),
        }
    }

    pub fn lacking<T>(&self) -> Decoded<T> {
        Err(Lacking(format!("the instruction `{}`", self.instruction.map_or("", |it| it.opcode))))
    }

    /// An instruction's actions are joined, so that its guard is read once.
    pub fn emit(&mut self, kind: Kind) {
        let joined = |first: Action, second: Action| -> Action {
            Box::new(move |lanes| first(lanes).and_then(|()| second(lanes)))
        };
        let kind = match (self.kinds.pop(), kind) {
            (Some(Kind::Act(first)), Kind::Act(second)) => Kind::Act(joined(first, second)),
            (Some(Kind::Act(first)), Kind::Poll(second)) => Kind::Poll(joined(first, second)),
            (earlier, kind) => {
                self.kinds.extend(earlier);
                kind
            }
        };
        self.kinds.push(kind);
    }

    pub fn act(&mut self, action: impl Fn(&mut Lanes) -> Outcome + Send + Sync + 'static) {
        self.emit(Kind::Act(Box::new(action)));
    }

    /// Takes the first modifier that `read` knows.
    pub fn take<T>(&mut self, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let mut modifiers = self.modifiers.iter().enumerate();
        let (index, found) = modifiers.find_map(|(index, it)| Some((index, read(it)?)))?;
        self.modifiers.remove(index);
        Some(found)
    }

    pub fn one_of(&mut self, names: &[&str]) -> Option<&'a str> {
        self.take(|modifier| names.contains(&modifier).then_some(modifier))
    }

    pub fn has(&mut self, name: &str) -> bool {
        self.one_of(&[name]).is_some()
    }

    /// For those that change nothing here. One that ends in `::` stands for all that start so.
    pub fn ignore(&mut self, names: &[&str]) {
        let matches =
            |it: &str, name: &str| it == name || (name.ends_with("::") && it.starts_with(name));
        self.modifiers.retain(|modifier| !names.iter().any(|name| matches(modifier, name)));
    }

    pub fn ignore_all(&mut self) {
        self.modifiers.clear();
    }

    pub fn peek(&self, name: &str) -> bool {
        self.modifiers.contains(&name)
    }

    pub fn is_predicate(&self, operand: &Operand) -> bool {
        matches!(*operand, Operand::Register(register) if self.predicates.iter().any(|it| it.contains(&register)))
    }

    pub fn peek_type(&self) -> Option<Type> {
        self.modifiers.iter().find_map(|it| Type::from_name(it))
    }

    pub fn next_type(&mut self) -> Decoded<Type> {
        self.take(Type::from_name).map_or_else(|| self.lacking(), Ok)
    }

    pub fn space(&mut self) -> Space {
        self.take(Space::from_name).unwrap_or(Space::Generic)
    }

    /// `suffix` is `i` for rounding to an integer.
    pub fn rounding(&mut self, suffix: &str) -> Option<Rounding> {
        self.take(|modifier| match modifier.strip_suffix(suffix)? {
            "rn" => Some(Rounding::Nearest),
            "rna" => Some(Rounding::Away),
            "rz" => Some(Rounding::Zero),
            "rm" => Some(Rounding::Down),
            "rp" => Some(Rounding::Up),
            _ => None,
        })
    }

    pub fn operands(&self) -> &'a [Operand<'a>] {
        self.instruction.map_or(&[], |it| &it.operands)
    }

    pub fn operand(&self, index: usize) -> Decoded<&'a Operand<'a>> {
        self.operands().get(index).map_or_else(|| self.lacking(), Ok)
    }

    pub fn temporary(&mut self) -> Register {
        self.rows.temporary()
    }

    pub fn constant(&mut self, value: u64) -> Source {
        Source::Constant(*self.constant_places.entry(value).or_insert_with(|| {
            self.constants.push([value; LANES]);
            self.constants.len() as u32 - 1
        }))
    }

    pub fn target(&mut self, index: usize) -> Decoded<Register> {
        self.targets_of(index)
            .and_then(|all| if let [one] = all[..] { Ok(one) } else { self.lacking() })
    }

    pub fn targets_of(&mut self, index: usize) -> Decoded<Vec<Register>> {
        let row = |operand: &Operand| match *operand {
            Operand::Register(register) => Ok(self.rows.of(register)),
            Operand::Sink => Ok(self.rows.temporary()),
            _ => Err(Lacking(format!("such a target of `{}`", self.operation))),
        };
        let operands = self.instruction.and_then(|it| it.operands.get(index));
        operands.map_or(&[][..], Operand::elements).iter().map(row).collect()
    }

    pub fn source(&mut self, index: usize, wanted: Type) -> Decoded<Source> {
        self.value(self.operand(index)?, wanted)
    }

    /// Those from the second operand on.
    pub fn sources<const N: usize>(&mut self, types: [Type; N]) -> Decoded<[Source; N]> {
        let mut sources = [Source::Constant(0); N];
        for (index, wanted) in types.into_iter().enumerate() {
            sources[index] = self.source(index + 1, wanted)?;
        }
        Ok(sources)
    }

    pub fn sources_of(&mut self, index: usize, wanted: Type) -> Decoded<Vec<Source>> {
        self.operand(index)?.elements().iter().map(|it| self.value(it, wanted)).collect()
    }

    pub fn symbol(&self, name: &str) -> Option<Symbol> {
        self.kernel.program.find(self.module, name)
    }

    pub fn value(&mut self, operand: &Operand, wanted: Type) -> Decoded<Source> {
        Ok(match *operand {
            Operand::Register(register) => self.rows.of(register).into(),
            Operand::Literal(literal) => self.constant(literal.bits(wanted)),
            Operand::Stack { offset, .. } => {
                self.computed(move |lanes| [lanes.frame_start + offset; LANES])
            }
            Operand::Sum(ref inner, offset) => {
                let (sources, sum) = ([self.value(inner, wanted)?], self.temporary());
                self.emit(lanewise(sum, sources, move |[base]| base.wrapping_add(offset)));
                sum.into()
            }
            Operand::Negated(ref inner) => {
                let (sources, negated) = ([self.value(inner, wanted)?], self.temporary());
                let sign = wanted.format().map_or(1, |format| format.sign());
                let signs = if wanted.halves().is_some() { sign | sign << 16 } else { sign };
                self.emit(lanewise(negated, sources, move |[bits]| bits ^ signs));
                negated.into()
            }
            Operand::Name(name) => {
                match (self.kernel.shared.get(&(self.module, name.into())), self.symbol(name)) {
                    (Some(&address), _)
                    | (_, Some(Symbol::Variable(crate::Variable { address, .. }))) => {
                        self.constant(address)
                    }
                    (_, Some(Symbol::Function(function))) => self.constant(function.address()),
                    _ => {
                        let read =
                            units::special(name).ok_or_else(|| Lacking(format!("`{name}`")))?;
                        self.computed(read)
                    }
                }
            }
            Operand::Several(ref all) if let [one] = &all[..] => self.value(one, wanted)?,
            Operand::Several(_) | Operand::Sink => return self.lacking(),
        })
    }

    fn computed(&mut self, read: impl Fn(&Lanes) -> Row + Send + Sync + 'static) -> Source {
        let row = self.temporary();
        self.act(move |lanes| {
            lanes.write(row, &read(lanes));
            Ok(())
        });
        row.into()
    }

    pub fn address(&mut self, index: usize, space: Space) -> Decoded<Address> {
        let (base, offset) = match self.operand(index)? {
            Operand::Sum(base, offset) => (&**base, *offset),
            base => (base, 0),
        };
        Ok(match *base {
            Operand::Stack { offset: place, .. } => {
                let base = self.constant(place);
                Address { space: Space::Local, base, offset, is_in_frame: true }
            }
            _ => {
                let is_shared = matches!(*base, Operand::Name(it) if self.kernel.shared.contains_key(&(self.module, it.into())));
                let space = if is_shared { Space::Shared } else { space };
                Address { space, base: self.value(base, Type::U64)?, offset, is_in_frame: false }
            }
        })
    }

    /// Where a call's arguments or results are.
    pub fn slots(&mut self, operands: &[Operand]) -> Decoded<Vec<Slot>> {
        let slot = |operand: &Operand| match *operand {
            Operand::Stack { offset, size } => Ok(Slot::Stack { offset, size }),
            _ => self.value(operand, Type::B64).map(Slot::Value),
        };
        operands.iter().map(slot).collect()
    }
}
