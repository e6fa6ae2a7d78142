//! The helpers that add registers to memory.

use lanecount_counting::{Batch, Flush, Guard, Packing, Register, Sum, WIDE_SUM_LIMIT};
use lanecount_counting::{fill, wave_slot_offsets};

use super::emit::Emitter;

impl Emitter<'_> {
    pub(super) fn flush(&self, index: usize, flush: &Flush) -> String {
        let name = self.name("flush", index);
        let mut text = String::new();
        let mut adds = Vec::new();
        for (number, batch) in flush.batches.iter().enumerate() {
            let mut registers: Vec<Register> = batch.sums.iter().map(|sum| sum.register).collect();
            registers.dedup();
            let (name, registers) = (format!("{name}.{number}"), self.operands(&registers));
            adds.push(format!(
                "call void {name}(i64 %active, ptr addrspace(1) %copy, {registers})"
            ));
            text += &self.batch(&name, &registers, batch);
        }
        let (mut ors, mut adds_alone) = (Vec::new(), Vec::new());
        for (sum, index) in flush.wide_sums().zip(0..) {
            let (register, slot, next) = (self.operand(sum.register), sum.slot.0, index + 1);
            ors.push(format!(
                "%bits.{next} = call i64 @lanecount.or_wide(i64 %bits.{index}, {register})"
            ));
            adds_alone.push(format!(
                "call void @lanecount.add_alone({register}, ptr addrspace(1) %copy, i32 {slot})"
            ));
        }
        let clears: Vec<String> =
            flush.registers.iter().map(|&register| self.clear(register)).collect();
        text + &fill(
            include_str!("../../templates/flush.ll"),
            &[
                ("name", &name),
                ("registers", &self.operands(&flush.registers)),
                ("bank", &self.bank_operands()),
                ("ors", &ors.join("\n  ")),
                ("wides", &ors.len()),
                ("wide_limit", &WIDE_SUM_LIMIT),
                ("adds_alone", &adds_alone.join("\n  ")),
                ("adds", &adds.join("\n  ")),
                ("clears", &clears.join("\n  ")),
            ],
        )
    }

    pub(super) fn guard(&self, guard: &Guard) -> String {
        let flush = &self.placement.flushes[guard.flush];
        let registers = &flush.registers;
        let or = |(&register, index): (&Register, usize)| {
            let (register, next) = (self.operand(register), index + 1);
            format!("%bits.{next} = call i32 @lanecount.or_fields(i32 %bits.{index}, {register})")
        };
        let shift = |(&register, index): (&Register, usize)| {
            fill(
                include_str!("../../templates/shift_halves.ll"),
                &[("register", &self.operand(register)), ("index", &index), ("next", &(index + 1))],
            )
        };
        let template = if guard.is_solitary {
            include_str!("../../templates/guard_solitary.ll")
        } else {
            include_str!("../../templates/guard.ll")
        };
        fill(
            template,
            &[
                ("name", &self.name("guard", guard.flush)),
                ("flush", &self.name("flush", guard.flush)),
                ("registers", &self.operands(registers)),
                ("ors", &registers.iter().zip(0..).map(or).collect::<Vec<_>>().join("\n  ")),
                ("full_bits", &guard.full_bits().cast_signed()),
                ("bank", &self.bank_operands()),
                ("slot", &flush.first_slot().0),
                ("count", &registers.len()),
                ("shifts", &registers.iter().rev().zip(0..).map(shift).collect::<String>()),
            ],
        )
    }

    fn batch(&self, name: &str, registers: &str, batch: &Batch) -> String {
        let first_slot = batch.sums[0].slot.0;
        let (mut sums, mut picks) = (Vec::new(), Vec::new());
        let mut picked = "%sum.0".to_owned();
        for sum in &batch.sums {
            let (index, register) = (sum.slot.0 - first_slot, self.operand(sum.register));
            let call = match sum.packing {
                Packing::Wide => format!("sum_wide(i64 %active, {register})"),
                packed => format!(
                    "sum_fields(i64 %active, {register}, i32 {}, i32 {})",
                    sum.shift,
                    packed.mask()
                ),
            };
            sums.push(format!("%sum.{index} = call i32 @lanecount.{call}"));
            picks.push(format!("%pick.{index} = call i32 @lanecount.pick(i32 %index, i32 {index}, i32 %sum.{index}, i32 {picked})"));
            picked = format!("%pick.{index}");
        }
        let end_of = |packings: &[Packing]| {
            let sums = batch.sums.iter().filter(|sum| packings.contains(&sum.packing));
            sums.map(|sum: &Sum| sum.packing.fields_per_sum()).sum::<u32>()
        };
        let end = end_of(&[Packing::Flags, Packing::Bytes, Packing::Halves, Packing::Wide]);
        // Spelt so that it folds to a constant where the batch has only one kind.
        let below = |bound: u32| {
            if bound == end {
                "uge i32 %index, 0".into()
            } else {
                format!("ult i32 %index, {bound}")
            }
        };
        let all_sums = batch.sums.iter().map(|sum| format!("i32 %sum.{}", sum.slot.0 - first_slot));
        let (to_full, to_partial) = wave_slot_offsets(self.placement);
        fill(
            include_str!("../../templates/batch.ll"),
            &[
                ("name", &name),
                ("registers", &registers),
                ("first_slot", &first_slot),
                ("sums", &sums.join("\n  ")),
                ("picks", &picks.join("\n  ")),
                ("picked", &picked),
                ("all_sums", &all_sums.collect::<Vec<_>>().join(", ")),
                ("is_flag", &below(end_of(&[Packing::Flags]))),
                ("is_byte", &below(end_of(&[Packing::Flags, Packing::Bytes, Packing::Halves]))),
                ("end", &end),
                ("sorts_waves", &self.meeting.is_some()),
                ("to_full", &to_full),
                ("to_partial", &to_partial),
            ],
        )
    }
}
