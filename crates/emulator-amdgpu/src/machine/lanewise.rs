//! How a vector instruction reads its sources, computes every lane and writes the active ones.
//!
//! Only the loop over the lanes is compiled for each operation. Sources that are not plain vector
//! registers are first copied to spare rows of the register file, with their modifiers applied.

use std::array;

use super::lanes::{self, Lanes};
use super::value::{Half, Kind, Operation, Output};
use super::wave::{ROWS, STAGING, Wave};
use crate::isa::{Dpp, EXEC, Instruction, Operand, Part, Place, Rest};
use crate::system::vectorised;

impl Wave {
    /// Leaves the operation's outcome for all lanes in `self.result`.
    #[inline(always)]
    pub fn compute<S, F: Operation<S>>(
        &mut self,
        instruction: &Instruction,
        sources: [&Operand; 3],
        operation: F,
    ) {
        let mut rows = [0; 3];
        for (slot, &kind) in F::SOURCES.iter().enumerate() {
            rows[slot] = self.source_row(instruction, sources[slot], kind, slot);
        }
        vectorised(
            &self.vector,
            &mut self.result,
            #[inline(always)]
            move |file: &[Lanes; ROWS], result: &mut [Lanes; 3]| {
                let pair = |source: usize| &file[rows[source].min(ROWS - 2)..][..2];
                let (a, b, c) = (pair(0), pair(1), pair(2));
                for lane in 0..64 {
                    let words = |pair: &[Lanes]| [pair[0][lane], pair[1][lane]];
                    let [low, high, flag] = operation.call([words(a), words(b), words(c)]).split();
                    if F::Output::VALUE != Kind::Flag {
                        result[0][lane] = low;
                    }
                    if F::Output::VALUE.is_wide() {
                        result[1][lane] = high;
                    }
                    if F::Output::HAS_FLAG {
                        result[2][lane] = flag;
                    }
                }
            },
        );
    }

    /// Like [`Self::stage`], with the two common cases first.
    #[inline(always)]
    fn source_row(
        &mut self,
        instruction: &Instruction,
        operand: &Operand,
        kind: Kind,
        slot: usize,
    ) -> usize {
        match operand.place {
            _ if !instruction.is_plain || self.flushes(kind) => {
                self.stage(operand, kind, slot, instruction.dpp.as_deref().filter(|_| slot == 0))
            }
            Place::Vector(row) => row,
            _ => self.broadcast(self.uniform(operand, kind), kind, slot),
        }
    }

    /// Gives each lane `value`, or its bit of it, in the slot's spare rows.
    #[inline(always)]
    fn broadcast(&mut self, value: u64, kind: Kind, slot: usize) -> usize {
        let spare = STAGING + 2 * slot;
        match kind {
            Kind::Flag => lanes::spread(value, &mut self.vector[spare]),
            _ => lanes::splat(value as u32, &mut self.vector[spare]),
        }
        if kind.is_wide() {
            lanes::splat((value >> 32) as u32, &mut self.vector[spare + 1]);
        }
        spare
    }

    /// The row that holds the operand's value for each lane.
    #[inline(never)]
    pub fn stage(
        &mut self,
        operand: &Operand,
        kind: Kind,
        slot: usize,
        dpp: Option<&Dpp>,
    ) -> usize {
        let modified = operand.is_modified() | self.flushes(kind);
        let spare = STAGING + 2 * slot;
        let words = 1 + usize::from(kind.is_wide());
        match (operand.place, dpp) {
            (Place::Vector(row), None) if !modified => return row,
            (Place::Vector(row), None) => self.vector.copy_within(row..row + words, spare),
            (Place::Vector(row), Some(dpp)) => self.permute(row, spare, words, dpp),
            _ => {
                let value = self.uniform(operand, if operand.widen { Kind::Half } else { kind });
                self.broadcast(value, kind, slot);
            }
        }
        if modified {
            self.modify(operand, kind, spare + words - 1);
        }
        spare
    }

    #[inline(never)]
    fn permute(&mut self, from: usize, to: usize, words: usize, dpp: &Dpp) {
        let exec = self.exec();
        for word in 0..words {
            let row = &self.vector[from + word];
            self.vector[to + word] =
                array::from_fn(|lane| dpp.source(lane, exec).map_or(0, |source| row[source]));
        }
    }

    /// Applies a source's modifiers to the row that holds its sign.
    #[inline(never)]
    fn modify(&mut self, operand: &Operand, kind: Kind, row: usize) {
        let flush = self.flushes(kind);
        let row = &mut self.vector[row];
        if let Some(part) = operand.part {
            update(row, |word| part.extract(word, operand.sign_extend));
        }
        if operand.widen {
            update(row, |word| (Half::from_bits(word as u16).0 as f32).to_bits());
        }
        let sign = if kind == Kind::Half { 1 << 15 } else { 1 << 31 };
        let cleared = if operand.absolute { sign } else { 0 };
        let flipped = if operand.negate { sign } else { 0 };
        update(row, |word| word & !cleared ^ flipped);
        if flush {
            update(row, flush_denormal);
        }
    }

    /// Applies the output modifiers to `self.result`.
    #[inline]
    pub fn adjust_result(&mut self, instruction: &Instruction, kind: Kind) {
        if instruction.clamp || instruction.scale.is_some() {
            self.scale_and_clamp(instruction, kind);
        }
        if self.flushes(kind) {
            update(&mut self.result[0], flush_denormal);
        }
    }

    #[inline(never)]
    fn scale_and_clamp(&mut self, instruction: &Instruction, kind: Kind) {
        let adjust = |value: f64| match value * f64::from(instruction.scale.unwrap_or(1.0)) {
            value if !instruction.clamp => value,
            value if value > 0.0 => value.min(1.0),
            _ => 0.0,
        };
        let [lows, highs, _] = &mut self.result;
        for (low, high) in lows.iter_mut().zip(highs) {
            match kind {
                Kind::Half => *low = Half(adjust(Half::from_bits(*low as u16).0)).to_bits().into(),
                Kind::Single => *low = (adjust(f32::from_bits(*low).into()) as f32).to_bits(),
                Kind::Double => {
                    let value = f64::from_bits(u64::from(*high) << 32 | u64::from(*low));
                    let bits = adjust(value).to_bits();
                    (*low, *high) = (bits as u32, (bits >> 32) as u32);
                }
                // On a conversion to an integer, `clamp` only concerns exceptions.
                _ => {}
            }
        }
    }

    fn writing_lanes(&self, instruction: &Instruction) -> u64 {
        match &instruction.dpp {
            Some(dpp) => dpp.writing_lanes(self.exec()),
            None => self.exec(),
        }
    }

    /// Writes `self.result` to the instruction's destination.
    #[inline(always)]
    pub fn write_value(&mut self, instruction: &Instruction, kind: Kind) {
        if instruction.is_plain && !matches!(kind, Kind::Short | Kind::Half) && !self.flushes(kind)
        {
            self.write_rows(instruction.operands[0].row(), kind.is_wide(), self.exec());
        } else {
            self.write_modified(instruction, kind);
        }
    }

    #[inline(never)]
    fn write_modified(&mut self, instruction: &Instruction, kind: Kind) {
        self.adjust_result(instruction, kind);
        let row = instruction.operands[0].row();
        // RDNA keeps the other half of the register, where CDNA clears it.
        let keeps = self.is_rdna && matches!(kind, Kind::Short | Kind::Half);
        if let Some((part, rest)) =
            instruction.destination.or(keeps.then_some((Part::LOW, Rest::Keep)))
        {
            self.place_result(row, part, rest);
        }
        self.write_rows(row, kind.is_wide(), self.writing_lanes(instruction));
    }

    /// Moves `self.result` into a part of the register that it will replace.
    pub fn place_result(&mut self, row: usize, part: Part, rest: Rest) {
        let value = Part { shift: 0, bits: part.bits };
        let kept = if rest == Rest::Keep { !part.mask() } else { 0 };
        for (new, old) in self.result[0].iter_mut().zip(&self.vector[row]) {
            *new = value.extract(*new, rest == Rest::Sign) << part.shift | old & kept;
        }
    }

    #[inline(always)]
    pub fn write_rows(&mut self, row: usize, wide: bool, mask: u64) {
        // The unused half of a wave of 32 may be overwritten, which allows a plain copy.
        let mask = if self.size == 32 { mask | u64::MAX << 32 } else { mask };
        lanes::blend(&self.result[0], &mut self.vector[row], mask);
        if wide {
            lanes::blend(&self.result[1], &mut self.vector[row + 1], mask);
        }
    }

    /// Writes the flags of `self.result` as a mask, in which inactive lanes are 0.
    #[inline(never)]
    pub fn write_flags(&mut self, instruction: &Instruction, destination: &Operand) {
        let mask = lanes::ballot(&self.result[2]) & self.writing_lanes(instruction);
        self.set_mask(destination.place, mask);
        if instruction.writes_exec {
            self.set_mask(Place::Scalar(EXEC), mask);
        }
    }
}

fn update(row: &mut Lanes, change: impl Fn(u32) -> u32) {
    vectorised(
        &change,
        row,
        #[inline(always)]
        |change, row| row.iter_mut().for_each(|word| *word = change(*word)),
    );
}

pub fn flush_denormal(single: u32) -> u32 {
    if single & 0x7f80_0000 == 0 { single & 1 << 31 } else { single }
}
