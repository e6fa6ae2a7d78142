//! The steps that involve the whole wave, as calls of the helpers in `templates/amdgpu`.

mod flush;
pub mod helpers;

use lanecount_counting::{BankPlace, Batch, HALF_FULL, Planes, Register, Step, THIRD_BITS, Trips};

use super::emit::Emitter;
use flush::Flusher;

/// A copy of the flush in each kernel takes longer to compile than a small kernel does. So a unit with
/// more functions calls it at a kernel's end, where no register is live across the call.
pub const MOST_WITH_OWN_FLUSHES: usize = 32;

/// What every vote of a function takes.
pub const LAST_MASK: &str = "%lanecount.last_mask";

fn planes_operands(Planes { first, stride }: Planes) -> String {
    format!("i32 {first}, i32 {stride}")
}

impl Emitter<'_> {
    pub(super) fn as_helpers(&mut self, step: &Step, operand: Option<&str>) {
        match *step {
            Step::Vote { weight, by_condition } => {
                let chosen = operand.filter(|_| by_condition).unwrap_or("true");
                let value = self
                    .define(format!("call i32 @lanecount.weight(i1 {chosen}, i64 {LAST_MASK})"));
                self.store(weight, &value);
                self.chosen_weight = by_condition.then_some(weight);
            }
            Step::AddTrips { register, trips, planes, .. } => {
                let (kind, planes, weight) = match trips {
                    Trips::Lanes { third } => {
                        let first = planes.slots()[third as usize];
                        (
                            "lanes",
                            Planes { first, stride: 0 },
                            format!(", i32 {}", 1 << (third * THIRD_BITS)),
                        )
                    }
                    Trips::Even { weight } => {
                        ("even", planes, format!(", i32 {}", self.load(weight)))
                    }
                    Trips::Uneven => ("uneven", planes, String::new()),
                };
                let (trips, bank, planes) =
                    (operand.expect("it has trips"), self.bank_operands(), planes_operands(planes));
                let amount = self.define(format!(
                    "call i32 @lanecount.{kind}_trips(i64 {trips}, {bank}, {planes}{weight})"
                ));
                let old = self.load(register);
                let new = self.define(format!("add i32 {old}, {amount}"));
                self.store(register, &new);
            }
            Step::Guard { ref tested, ref spilled, planes } => self.guard(tested, spilled, planes),
            Step::Flush(ref flush) => {
                let BankPlace { first_word, copies, stride } = self.plan.bank;
                let bank = self.define(format!(
                    "call ptr addrspace(1) @lanecount.slot(ptr addrspace(1) @lanecount.counters, i32 {first_word})"
                ));
                let within =
                    self.define(format!("call i32 @lanecount.within(i32 {copies}, i32 {stride})"));
                let target = format!("ptr addrspace(1) {bank}, i32 {within}");
                for row in flush::rows(&flush.batches, self.options.wave_size) {
                    self.flush(&target, row, self.shares_flushes && flush.ends_thread);
                }
            }
            _ => unreachable!("the others are plain IR, or need `redux`"),
        }
    }

    fn guard(&mut self, tested: &[Register], spilled: &[Register], planes: Planes) {
        let mut bits = "0".to_owned();
        for &register in tested {
            let fields = self.load(register);
            bits = self.define(format!("or i32 {bits}, {fields}"));
        }
        let bits = self.define(format!("and i32 {bits}, {HALF_FULL}"));
        let count = spilled.len();
        self.helpers.insert(helpers::spill(count, &self.family.private_pointer()));
        let pointers: Vec<String> = spilled.iter().map(|&it| self.pointer(it)).collect();
        let (bank, planes, pointers) =
            (self.bank_operands(), planes_operands(planes), pointers.join(", "));
        self.code.push(format!(
            "call void @lanecount.spill.{count}(i32 {bits}, {bank}, {planes}, {pointers})"
        ));
    }

    fn flush(&mut self, target: &str, row: &[Batch], is_called: bool) {
        let Flusher { name, definitions } = Flusher::of(row, self.options.wave_size);
        self.helpers.extend(definitions);
        let registers = || row.iter().flat_map(Batch::registers).copied();
        let values: Vec<String> =
            registers().map(|it| format!("{} {}", self.type_of(it), self.load(it))).collect();
        let values = values.join(", ");
        let binding = if is_called { " noinline" } else { "" };
        self.code.push(format!("call void @lanecount.flush.{name}({target}, {values}){binding}"));
        registers().for_each(|register| self.store(register, "0"));
    }
}
