//! Sums registers over the wave, and adds them to memory.

use std::fmt::Display;
use std::ops::Range;

use lanecount_counting::{Batch, Flush, Planes, Register, THIRD_BITS, fill};

use super::{Snippets, offsets};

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
        let batch = |(number, batch): (usize, &Batch)| match *batch {
            Batch::Flags { register, columns, first_with_waves, planes } => {
                self.flags(register, first_with_waves..columns, planes, number > 0)
            }
            Batch::Thirds { ref registers, planes, .. } => self.thirds(registers, planes),
            Batch::Wide { ref registers, planes } => {
                self.wide(&Vec::from_iter(registers.iter().copied().map(self.name)), planes)
            }
        };
        let batches: String = flush.batches.iter().enumerate().map(batch).collect();
        let clears: String =
            flush.batches.iter().map(|it| self.clears(it.registers(), bits(it))).collect();
        let mut start = if self.has_redux { self.agreed(flush) } else { String::new() };
        if !flush.is_together {
            start += &format!("\n\t{}", template!("own_mask"));
        }
        self.around_batches(&skip, &start, &batches, &clears)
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
        template!("flags", skip = skip, sums = sums, count = count, columns = columns, add = add)
    }

    fn thirds(&self, registers: &[Register], planes: Planes) -> String {
        let columns = registers.len() as u32;
        let (locate, add) = by_planes(columns, planes);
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

    pub(super) fn wide(&self, registers: &[String], planes: Planes) -> String {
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
        let (locate, add) = by_planes(registers.len() as u32, planes);
        template!(
            "wide_redux",
            figures = each(&|number, it| template!("wide_figures", number = number, register = it)),
            locate = locate,
            picks = (1..registers.len())
                .map(|it| template!("wide_pick", number = it))
                .collect::<String>(),
            add = add,
            mosts = each(&|number, _| format!("\tmax.u32 %share, %share, %most{number};\n")),
        )
    }
}

/// The start and the end of a loop in which each lane takes one plane of one column.
fn by_planes(columns: u32, planes: Planes) -> (String, String) {
    let (width, [full, ..]) = (columns.next_power_of_two(), offsets(planes));
    (
        template!("planes_locate", last_column = width - 1, column_bits = width.ilog2()),
        template!(
            "planes_add",
            columns = columns,
            stride = planes.stride,
            full = full,
            end = 2 * width + columns
        ),
    )
}

/// Sets `%count` to the sum that `index` falls in, where each is for `step` of its values.
fn picks(index: &str, sums: u32, step: u32) -> String {
    let pick = |number| template!("pick", index = index, first = number * step, number = number);
    (1..sums).map(pick).fold("\tmov.u32 %count, %sum0;\n".to_owned(), |all, it| all + &it)
}
