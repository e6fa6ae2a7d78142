//! The helpers that add registers to memory.

use lanecount_lowering::{fill, wave_slot_offsets};
use lanecount_plan::{Batch, Flush, Packing, Register, Sum};
use lanecount_profile::device::Detail;

use super::emit::Emitter;

impl Emitter<'_> {
    pub(super) fn flush(&self, index: usize, flush: &Flush) -> String {
        let name = self.name("flush", index);
        let mut text = String::new();
        let mut adds = Vec::new();
        if self.detail == Detail::Hits {
            adds.extend(flush.registers.iter().map(|&register| {
                let operand = self.operand(register);
                format!(
                    "call void @lanecount.flush_hits({operand}, ptr addrspace(1) %copy, i32 {})",
                    register.0
                )
            }));
        }
        for (number, batch) in flush.batches.iter().enumerate() {
            let mut registers: Vec<Register> = batch.sums.iter().map(|sum| sum.register).collect();
            registers.dedup();
            let (name, registers) = (format!("{name}.{number}"), self.operands(&registers));
            if self.sorts_waves && batch.sums[0].packing == Packing::Flags {
                adds.push("call void @lanecount.gather()".into());
            }
            adds.push(format!("call void {name}(ptr addrspace(1) %copy, {registers})"));
            text += &self.batch(&name, &registers, batch);
        }
        let clears: Vec<String> =
            flush.registers.iter().map(|&register| self.clear(register)).collect();
        text + &fill(
            include_str!("../../templates/flush.ll"),
            &[
                ("name", &name),
                ("registers", &self.operands(&flush.registers)),
                ("bank", &self.bank.first_word),
                ("copies", &self.bank.copies),
                ("slots", &self.bank.slots),
                ("adds", &adds.join("\n  ")),
                ("clears", &clears.join("\n  ")),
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
                Packing::Wide => format!(
                    "sum_wide(i64 %active, {register}, ptr addrspace(1) %slots, i32 {index})"
                ),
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
        let end = end_of(&[Packing::Flags, Packing::Bytes, Packing::Wide]);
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
                ("is_byte", &below(end_of(&[Packing::Flags, Packing::Bytes]))),
                ("end", &end),
                ("sorts_waves", &self.sorts_waves),
                ("to_full", &to_full),
                ("to_partial", &to_partial),
            ],
        )
    }
}
