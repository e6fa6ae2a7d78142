//! The code that adds registers to memory.
//!
//! Its scopes name none of the program's registers, so their own need no prefix. That keeps the
//! text of a large module a third smaller.

use lanecount_counting::fill;
use lanecount_counting::{Batch, Flush, Guard, Packing, Register, Sum, WIDE_SUM_LIMIT};
use lanecount_profile::device::Detail;

use super::emit::{Emitter, name};

impl Emitter<'_> {
    pub(super) fn flush(&self, index: usize) -> String {
        if self.counter.options.detail == Detail::Hits {
            return self.flush_hits();
        }
        let flush = &self.placement.flushes[index];
        // With more registers, some count is seldom 0.
        let nothing_counted = match flush.registers[..] {
            [only] => fill(
                include_str!("../../templates/nothing_counted.ptx"),
                &[("bits", &self.bits(only)), ("register", &name(only))],
            ),
            _ => String::new(),
        };
        fill(
            include_str!("../../templates/flush.ptx"),
            &[
                ("nothing_counted", &nothing_counted),
                ("find_copy", &self.counter.find_copy(self.bank)),
                ("large", &large(flush)),
                ("batches", &flush.batches.iter().map(|it| self.batch(it)).collect::<String>()),
                ("clears", &flush.registers.iter().map(|&it| self.clear(it)).collect::<String>()),
            ],
        )
    }

    pub(super) fn flush_solitary(&self, guard: &Guard) -> String {
        let flush = &self.placement.flushes[guard.flush];
        let registers = &flush.registers;
        let higher = registers[1..].iter().map(|&register| name(register)).chain(["0".into()]);
        let shift = |(&register, higher): (&Register, String)| {
            let template = include_str!("../../templates/shift_halves.ptx");
            fill(template, &[("register", &name(register)), ("higher", &higher)])
        };
        fill(
            include_str!("../../templates/flush_solitary.ptx"),
            &[
                ("find_copy", &self.counter.find_copy(self.bank)),
                ("shifts", &registers.iter().zip(higher).map(shift).collect::<String>()),
                ("lowest", &name(registers[0])),
                ("offset", &(8 * flush.first_slot().0)),
                ("clears", &registers.iter().map(|&it| self.clear(it)).collect::<String>()),
            ],
        )
    }

    fn batch(&self, batch: &Batch) -> String {
        let first_slot = batch.sums[0].slot.0;
        let (mut sums, mut picks, mut end) = (String::new(), String::new(), 0);
        for (number, sum) in batch.sums.iter().enumerate() {
            let (total, index) = (format!("%sum{number}"), sum.slot.0 - first_slot);
            let fields = sum.packing.fields_per_sum();
            sums += &self.sum(sum, &total);
            picks += &fill(
                include_str!("../../templates/pick.ptx"),
                &[("first", &index), ("sum", &total)],
            );
            if number > 0 && batch.sums[number - 1].packing.fields_per_sum() != fields {
                let template = include_str!("../../templates/pick_width.ptx");
                picks += &fill(template, &[("width", &(32 / fields))]);
            }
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
        let round = fill(
            include_str!("../../templates/batch_round.ptx"),
            &[
                ("sort_wave", &sort_wave.unwrap_or_default()),
                ("picks", &picks),
                ("first_width", &(32 / batch.sums[0].packing.fields_per_sum())),
                ("offset", &(8 * first_slot)),
                ("end", &end),
            ],
        );
        fill(
            include_str!("../../templates/batch.ptx"),
            &[("count", &batch.sums.len()), ("sums", &sums), ("round", &round), ("end", &end)],
        )
    }

    fn sum(&self, sum: &Sum, total: &str) -> String {
        let share = match sum.packing {
            Packing::Wide => include_str!("../../templates/share_wide.ptx"),
            Packing::Flags | Packing::Bytes | Packing::Halves => {
                include_str!("../../templates/share_fields.ptx")
            }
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
                ("sum", &total),
            ],
        )
    }
}

fn large(flush: &Flush) -> String {
    let (mut ors, mut adds) = (String::new(), String::new());
    for sum in flush.wide_sums() {
        let register = name(sum.register);
        ors += &format!("\tor.b64 %bits, %bits, {register};\n");
        adds += &fill(
            include_str!("../../templates/add_alone.ptx"),
            &[("register", &register), ("offset", &(8 * sum.slot.0))],
        );
    }
    if ors.is_empty() {
        return ors;
    }
    fill(
        include_str!("../../templates/large.ptx"),
        &[("ors", &ors), ("limit", &WIDE_SUM_LIMIT), ("adds", &adds)],
    )
}
