//! Sums registers over the wave, and adds them to memory.

use std::fmt::Display;
use std::ops::Range;

use lanecount_counting::{Batch, Flush, Planes, Register, THIRD_BITS, fill};

use super::{Snippets, offsets};

/// With more fields than registers to pick from, a full wave is quicker to sum than to compare.
const MOST_EXTRA_FIELDS: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wave {
    Any,
    /// And the sums of its wide counts fit in 32 bits.
    Full,
}

impl Wave {
    fn next_round(self, end: u32) -> String {
        if self == Self::Any { template!("next_round", end = end) } else { String::new() }
    }
}

impl Snippets<'_> {
    pub fn flush(&self, flush: &Flush) -> String {
        let bits = |batch: &Batch| if matches!(batch, Batch::Wide { .. }) { 64 } else { 32 };
        let mut skip = String::new();
        if flush.may_be_empty {
            let or = |batch: &Batch| match batch {
                Batch::Wide { registers, .. } => {
                    self.each(registers, |_, it| template!("or_wide", register = it))
                }
                _ => self.ors(batch.registers()),
            };
            skip =
                format!("mov.u32 %share, 0;\n{}", flush.batches.iter().map(or).collect::<String>());
            skip += &template!("skip", register = "%share", label = "lanecount_flushed");
        }
        let clears: String =
            flush.batches.iter().map(|it| self.clears(it.registers(), bits(it))).collect();
        // Others are too many to have a second copy each.
        let has_full = self.has_redux && flush.ends_thread;
        let mut start = String::new();
        if self.has_redux && !(has_full && extra_fields(flush) > MOST_EXTRA_FIELDS) {
            start += &self.agreed(flush);
        }
        if has_full {
            start += &self.full(flush);
        }
        if !flush.is_together {
            start += &format!("\n\t{}", template!("own_mask"));
        }
        self.around_batches(&skip, &start, &self.batches(flush, Wave::Any), &clears)
    }

    fn full(&self, flush: &Flush) -> String {
        let wide = flush.batches.iter().filter(|it| matches!(it, Batch::Wide { .. }));
        let or = |_, it| format!("\tor.b64 %amount, %amount, {it};\n");
        let ors: String = wide.map(|it| self.each(it.registers(), or)).collect();
        let test = match ors.is_empty() {
            true => "mov.b32 %share, %active;".into(),
            false => template!("full_test", ors = ors),
        };
        template!("full", test = test, batches = self.batches(flush, Wave::Full))
    }

    fn batches(&self, flush: &Flush, wave: Wave) -> String {
        let batch = |(number, batch): (usize, &Batch)| match *batch {
            Batch::Flags { register, columns, first_with_waves, planes } => {
                self.flags(register, first_with_waves..columns, planes, number > 0, wave)
            }
            Batch::Thirds { ref registers, planes, .. } => self.thirds(registers, planes, wave),
            Batch::Wide { ref registers, has_waves: false, planes } if wave == Wave::Full => {
                self.wide_lanes(registers, planes)
            }
            Batch::Wide { ref registers, planes, .. } => {
                self.wide(&Vec::from_iter(registers.iter().copied().map(self.name)), planes, wave)
            }
        };
        flush.batches.iter().enumerate().map(batch).collect()
    }

    pub(super) fn around_batches(
        &self,
        skip: &str,
        start: &str,
        batches: &str,
        clears: &str,
    ) -> String {
        template!(
            "flush",
            skip = skip,
            find_copy = self.find_copy(),
            start = start,
            batches = batches,
            clears = clears
        )
    }

    fn flags(
        &self,
        register: Register,
        with_waves: Range<u32>,
        planes: Planes,
        may_be_empty: bool,
        wave: Wave,
    ) -> String {
        let (name, columns) = ((self.name)(register), with_waves.end);
        let (sums, count) = if self.has_redux {
            let sum = |it| {
                template!("sum_redux", register = name, shift = it, mask = 0x0101_0101, number = it)
            };
            let count = columns.div_ceil(4);
            (
                (0..count).map(sum).collect(),
                template!("flags_redux", picks = picks("%index", count, 4)),
            )
        } else {
            let sum = template!("sum_portable", register = name, position = "%index", width = 1);
            (String::new(), format!("\tmov.u32 %count, 0;\n{sum}"))
        };
        let [full, lanes, _] = offsets(planes);
        let add = match with_waves.is_empty() {
            true => template!("flags_lanes", full = full),
            false => template!(
                "flags_waves",
                first = with_waves.start,
                full = full,
                lanes = lanes,
                stride = planes.stride
            ),
        };
        let skip = if may_be_empty {
            template!("skip", register = name, label = "lanecount_added")
        } else {
            String::new()
        };
        template!(
            "flags",
            skip = skip,
            sums = sums,
            count = count,
            columns = columns,
            add = add,
            next_round = wave.next_round(columns)
        )
    }

    fn thirds(&self, registers: &[Register], planes: Planes, wave: Wave) -> String {
        let columns = registers.len() as u32;
        let (locate, add) = by_planes(columns, planes, wave);
        if !self.has_redux {
            let sum = |column, register| {
                template!("thirds_position", column = column)
                    + &template!(
                        "sum_portable",
                        register = register,
                        position = "%share",
                        width = THIRD_BITS
                    )
            };
            return template!(
                "thirds_portable",
                locate = locate,
                sums = self.each(registers, sum),
                add = add
            );
        }
        let sum = |number, it| {
            template!("sum_redux", register = it, shift = 0, mask = 0x01f0_7c1f, number = number)
        };
        template!(
            "thirds_redux",
            sums = self.each(registers, sum),
            locate = locate,
            picks = picks("%column", columns, 1),
            add = add,
            ors = self.ors(registers),
            shifts = self.each(registers, |_, it| template!("thirds_shift", register = it)),
        )
    }

    fn wide_lanes(&self, registers: &[Register], planes: Planes) -> String {
        let (columns, [full, ..]) = (registers.len() as u32, offsets(planes));
        template!(
            "full_lanes",
            sums = self.each(registers, |number, it| template!(
                "full_sum",
                number = number,
                register = it
            )),
            picks = picks("%rank", columns, 1),
            columns = columns,
            add = template!("flags_lanes", full = full),
        )
    }

    pub(super) fn wide(&self, registers: &[String], planes: Planes, wave: Wave) -> String {
        let each = |line: &dyn Fn(usize, &String) -> String| -> String {
            registers.iter().enumerate().map(|(number, register)| line(number, register)).collect()
        };
        if !self.has_redux {
            return each(&|column, register| {
                let [full, lanes, waves] = offsets(planes.from_column(column));
                let figures = template!("figures_portable");
                template!(
                    "wide_portable",
                    register = register,
                    figures = figures,
                    full = full,
                    lanes = lanes,
                    waves = waves
                )
            });
        }
        let (locate, add) = by_planes(registers.len() as u32, planes, wave);
        let figures = |number: usize, register: &String| match wave {
            Wave::Full => template!("wide_figures", number = number, part = register),
            Wave::Any => {
                template!("wide_part", register = register)
                    + &template!("wide_figures", number = number, part = "%amount")
            }
        };
        let mosts = each(&|number, _| format!("\tmax.u32 %share, %share, %most{number};\n"));
        template!(
            "wide_redux",
            figures = each(&figures),
            locate = locate,
            picks = (1..registers.len())
                .map(|it| template!("wide_pick", number = it))
                .collect::<String>(),
            add = add,
            again = if wave == Wave::Any {
                template!("wide_again", mosts = mosts)
            } else {
                String::new()
            },
        )
    }
}

fn extra_fields(flush: &Flush) -> u32 {
    let extra = |batch: &Batch| match batch {
        Batch::Thirds { fields, .. } => fields.iter().map(|it| it.saturating_sub(1)).sum(),
        _ => 0,
    };
    flush.batches.iter().map(extra).sum()
}

/// The start and the end of a loop in which each lane takes one plane of one column.
fn by_planes(columns: u32, planes: Planes, wave: Wave) -> (String, String) {
    let (width, [full, ..]) = (columns.next_power_of_two(), offsets(planes));
    (
        template!("planes_locate", last_column = width - 1, column_bits = width.ilog2()),
        template!(
            "planes_add",
            columns = columns,
            stride = planes.stride,
            full = full,
            next_round = wave.next_round(2 * width + columns)
        ),
    )
}

/// Sets `%count` to the sum that `index` falls in, where each is for `step` of its values.
fn picks(index: &str, sums: u32, step: u32) -> String {
    let pick = |number| template!("pick", index = index, first = number * step, number = number);
    (1..sums).map(pick).fold("\tmov.u32 %count, %sum0;\n".to_owned(), |all, it| all + &it)
}
