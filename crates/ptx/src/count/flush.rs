//! The code that adds registers to memory.

use lanecount_lowering::fill;
use lanecount_plan::{Batch, Packing, Register, Sum, WIDE_SUM_LIMIT};
use lanecount_profile::device::Detail;

use super::emit::{Emitter, name};

impl Emitter<'_> {
    pub(super) fn flush(&self, index: usize) -> String {
        let flush = &self.placement.flushes[index];
        let each = |code: &dyn Fn(Register) -> String| {
            flush.registers.iter().map(|&register| code(register)).collect::<Vec<_>>().join("\n\t")
        };
        let find_copy = self.counter.find_copy(self.bank);
        if self.counter.options.detail == Detail::Hits {
            let marks = each(&|register| {
                let template = include_str!("../../templates/mark.ptx");
                fill(template, &[("register", &name(register)), ("offset", &(8 * register.0))])
            });
            let template = include_str!("../../templates/flush_hits.ptx");
            return fill(template, &[("find_copy", &find_copy), ("marks", &marks)]);
        }
        let tests = each(&|register| {
            let (bits, name) = (self.bits(register), name(register));
            format!("setp.ne.or.b{bits} %lanecount_any, {name}, 0, %lanecount_any;")
        });
        fill(
            include_str!("../../templates/flush.ptx"),
            &[
                ("tests", &tests),
                ("find_copy", &find_copy),
                ("batches", &flush.batches.iter().map(|it| self.batch(it)).collect::<String>()),
                ("clears", &each(&|register| self.clear(register))),
            ],
        )
    }

    fn batch(&self, batch: &Batch) -> String {
        let first_slot = batch.sums[0].slot.0;
        let (mut sums, mut picks, mut end) = (String::new(), String::new(), 0);
        for (number, sum) in batch.sums.iter().enumerate() {
            let (total, index) = (format!("%lanecount_sum{number}"), sum.slot.0 - first_slot);
            let fields = sum.packing.fields_per_sum();
            sums += &self.sum(sum, &total);
            picks += &fill(
                include_str!("../../templates/pick.ptx"),
                &[("first", &index), ("sum", &total), ("width", &(32 / fields))],
            );
            end = index + fields;
        }
        let flags = batch.sums.iter().filter(|sum| sum.packing == Packing::Flags).count() as u32;
        let sort_wave = self.wave_slots.filter(|_| flags > 0).map(|(to_full, to_partial)| {
            fill(
                include_str!("../../templates/sort_wave.ptx"),
                &[
                    ("flags_end", &(flags * Packing::Flags.fields_per_sum())),
                    ("to_full", &to_full),
                    ("partial_offset", &(8 * (first_slot + to_partial))),
                ],
            )
        });
        fill(
            include_str!("../../templates/batch.ptx"),
            &[
                ("sort_wave", &sort_wave.unwrap_or_default()),
                ("count", &batch.sums.len()),
                ("sums", &sums),
                ("picks", &picks),
                ("first_width", &(32 / batch.sums[0].packing.fields_per_sum())),
                ("offset", &(8 * first_slot)),
                ("end", &end),
            ],
        )
    }

    fn sum(&self, sum: &Sum, total: &str) -> String {
        let share = match sum.packing {
            Packing::Wide => include_str!("../../templates/share_wide.ptx"),
            Packing::Flags | Packing::Bytes => include_str!("../../templates/share_fields.ptx"),
        };
        let over_wave = if self.counter.target.has_redux {
            include_str!("../../templates/sum_redux.ptx")
        } else {
            include_str!("../../templates/sum_portable.ptx")
        };
        fill(
            &[share, over_wave].concat(),
            &[
                ("register", &name(sum.register)),
                ("shift", &sum.shift),
                ("mask", &sum.packing.mask()),
                ("limit", &WIDE_SUM_LIMIT),
                ("offset", &(8 * sum.slot.0)),
                ("sum", &total),
            ],
        )
    }
}
