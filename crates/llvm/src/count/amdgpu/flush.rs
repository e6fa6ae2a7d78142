//! A helper for each shape of flush, with a short cut for a full wave whose lanes agree.

use lanecount_counting::{Batch, Planes, THIRD_BITS, fill};
use lanecount_profile::name_hash;

use super::helpers::{self, template};

const FIELD: u32 = (1 << THIRD_BITS) - 1;
/// A wave's sum of these fits in 32 bits.
const FEW_VISITS: u32 = (1 << 26) - 1;

/// Neighbouring batches whose slots one instruction can reach.
pub fn rows(batches: &[Batch], wave_size: u32) -> Vec<&[Batch]> {
    let (mut rows, mut rest) = (Vec::new(), batches);
    while let Some(first) = rest.first().map(|it| it.planes().first) {
        let fits = |it: &&Batch| it.planes().first >= first && last_slot(it) < first + wave_size;
        let row;
        (row, rest) = rest.split_at(rest.iter().take_while(fits).count().max(1));
        rows.push(row);
    }
    rows
}

fn last_slot(batch: &Batch) -> u32 {
    let Planes { first, stride } = batch.planes();
    match batch {
        Batch::Flags { columns, .. } => first + columns - 1,
        Batch::Thirds { fields, .. } => {
            let slot = |(column, count): (u32, &u32)| column + count.saturating_sub(1) * stride;
            first + (0..).zip(fields).map(slot).max().expect("it has a register")
        }
        Batch::Wide { registers, .. } => first + registers.len() as u32 - 1,
    }
}

/// Takes the bank, where the workgroup's copy starts in it, and then the row's registers.
pub struct Flusher {
    pub name: String,
    pub definitions: Vec<String>,
}

impl Flusher {
    pub fn of(row: &[Batch], wave_size: u32) -> Self {
        let first = row[0].planes().first;
        let mut parts = Parts::default();
        let mut definitions = Vec::new();
        let mut firsts = String::new();
        for (index, batch) in row.iter().enumerate() {
            let registers = parts.parameters.len();
            parts.add(batch, first);
            let Planes { first: own_first, stride } = batch.planes();
            firsts += &format!("  %first.{index} = add i32 %copy, {own_first}\n");
            let planes = format!("i32 %first.{index}, i32 {stride}");
            let values = parts.parameters[registers..].join(", ");
            let count = batch.registers().len();
            let (callee, operands) = match batch {
                Batch::Flags { columns, first_with_waves, .. } => (
                    "sum_flags".into(),
                    format!("{planes}, {values}, i32 {columns}, i32 {first_with_waves}"),
                ),
                Batch::Thirds { .. } => {
                    definitions.push(helpers::sum_thirds(count, wave_size));
                    (format!("sum_thirds.{count}"), format!("{planes}, {values}"))
                }
                // These take longest to sum, and often agree where the others do not.
                Batch::Wide { .. } if row.len() > 1 => {
                    let own = Self::of(std::slice::from_ref(batch), wave_size);
                    definitions.extend(own.definitions);
                    (format!("flush.{}", own.name), format!("i32 %copy, {values}"))
                }
                Batch::Wide { .. } => {
                    definitions.push(helpers::sum_wide(count));
                    (format!("sum_wide.{count}"), format!("{planes}, {values}"))
                }
            };
            parts.sums +=
                &format!("  call void @lanecount.{callee}(ptr addrspace(1) %bank, {operands})\n");
        }
        let shape = [&*firsts, &*parts.sums, &*parts.picks].concat();
        let name = format!("{:016x}", name_hash(shape.as_bytes()));
        let each = match row.iter().all(|it| matches!(it, Batch::Flags { .. })) {
            true => "1".into(),
            false => format!("%own.{}", parts.picked),
        };
        let is_within_reach = row.iter().all(|it| last_slot(it) < first + wave_size);
        definitions.push(fill(
            template!("agreed"),
            &[
                ("name", &name),
                ("registers", &parts.parameters.join(", ")),
                ("count", &parts.parameters.len()),
                ("out_of_reach", &u32::from(!is_within_reach)),
                ("comparisons", &parts.comparisons),
                ("firsts", &firsts),
                ("each", &each),
                ("picks", &parts.picks),
                ("picked", &parts.picked),
                ("sums", &parts.sums),
            ],
        ));
        Self { name, definitions }
    }
}

#[derive(Default)]
struct Parts {
    parameters: Vec<String>,
    comparisons: String,
    picks: String,
    picked: usize,
    sums: String,
}

impl Parts {
    fn add(&mut self, batch: &Batch, first: u32) {
        for column in 0..batch.registers().len() {
            let lanes = batch.planes().from_column(column).slots().map(|slot| slot - first);
            match batch {
                Batch::Flags { .. } => {
                    self.compare("i32", u32::MAX);
                    self.pick(template!("agreed_flags"), lanes[0], 0, 0);
                }
                Batch::Thirds { fields, .. } if fields[column] > 0 => {
                    self.compare("i32", u32::MAX);
                    for (third, lane) in (0..fields[column]).zip(lanes) {
                        self.pick(template!("agreed_field"), lane, third * THIRD_BITS, FIELD);
                    }
                }
                Batch::Thirds { .. } => {
                    self.compare("i32", FIELD);
                    self.pick(template!("agreed_field"), lanes[0], 0, FIELD);
                }
                Batch::Wide { .. } => {
                    self.compare("i64", FEW_VISITS);
                    self.pick(template!("agreed_field"), lanes[0], 0, FEW_VISITS);
                }
            }
        }
    }

    /// Adds a register, which agrees only if it has no other bits than `allowed`.
    fn compare(&mut self, kind: &str, allowed: u32) {
        let index = self.parameters.len();
        self.parameters.push(format!("{kind} %register{index}"));
        self.comparisons += &fill(
            template!("agreed_comparison"),
            &[
                ("index", &index),
                ("next", &(index + 1)),
                ("kind", &kind),
                ("allowed", &allowed.cast_signed()),
            ],
        );
    }

    /// From the latest register.
    fn pick(&mut self, template: &str, lane: u32, position: u32, mask: u32) {
        self.picks += &fill(
            template,
            &[
                ("index", &self.picked),
                ("next", &(self.picked + 1)),
                ("register", &(self.parameters.len() - 1)),
                ("lane", &lane),
                ("position", &position),
                ("mask", &mask),
            ],
        );
        self.picked += 1;
    }
}
