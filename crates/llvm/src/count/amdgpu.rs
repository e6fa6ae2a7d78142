//! The steps that involve the whole wave, as calls of the helpers in `templates/amdgpu_steps.ll`.

use lanecount_counting::{Batch, HALF_FULL, Planes, Register, Step, THIRD_BITS, Trips, fill};

use super::emit::Emitter;

fn planes_operands(Planes { first, stride }: Planes) -> String {
    format!("i32 {first}, i32 {stride}")
}

fn wide_flush(count: usize) -> String {
    let for_each = |template: &str| -> String {
        (0..count)
            .map(|index| fill(template, &[("index", &index), ("next", &(index + 1))]))
            .collect()
    };
    let parameters: Vec<String> = (0..count).map(|index| format!("i64 %visits{index}")).collect();
    fill(
        include_str!("../../templates/amdgpu_wide.ll"),
        &[
            ("count", &count),
            ("registers", &parameters.join(", ")),
            ("comparisons", &for_each(include_str!("../../templates/amdgpu_wide_comparison.ll"))),
            ("shifts", &for_each(include_str!("../../templates/amdgpu_wide_shift.ll"))),
        ],
    )
}

impl Emitter<'_> {
    pub(super) fn as_helpers(&mut self, step: &Step, operand: Option<&str>) {
        match *step {
            Step::Vote { weight, by_condition } => {
                let chosen = operand.filter(|_| by_condition).unwrap_or("true");
                let value = self.define(format!("call i32 @lanecount.weight(i1 {chosen})"));
                self.store(weight, &value);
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
                let copy = self.find_copy();
                flush.batches.iter().for_each(|batch| self.flush(&copy, batch));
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
        let private = self.family.private_pointer();
        let shift = |index: usize| {
            fill(
                include_str!("../../templates/amdgpu_shift.ll"),
                &[("private", &private), ("index", &index), ("next", &(index + 1))],
            )
        };
        let parameters: Vec<String> =
            (0..count).map(|it| format!("{private} %register{it}")).collect();
        self.helpers.insert(fill(
            include_str!("../../templates/amdgpu_spill.ll"),
            &[
                ("count", &count),
                ("registers", &parameters.join(", ")),
                ("shifts", &(0..count).rev().map(shift).collect::<String>()),
            ],
        ));
        let pointers: Vec<String> = spilled.iter().map(|&it| self.pointer(it)).collect();
        let (bank, planes, pointers) =
            (self.bank_operands(), planes_operands(planes), pointers.join(", "));
        self.code.push(format!(
            "call void @lanecount.spill.{count}(i32 {bits}, {bank}, {planes}, {pointers})"
        ));
    }

    fn flush(&mut self, copy: &str, batch: &Batch) {
        let registers = batch.registers();
        let mut values: Vec<String> =
            registers.iter().map(|&it| format!("{} {}", self.type_of(it), self.load(it))).collect();
        let mut call = |kind: &str, planes: Planes, values: &[String]| {
            let (planes, values) = (planes_operands(planes), values.join(", "));
            self.code.push(format!(
                "call void @lanecount.flush_{kind}(ptr addrspace(1) {copy}, {planes}, {values})"
            ));
        };
        match *batch {
            Batch::Flags { columns, first_with_waves, planes, .. } => {
                values.push(format!("i32 {columns}, i32 {first_with_waves}"));
                call("flags", planes, &values);
            }
            Batch::Thirds { planes, .. } => {
                values.resize(Batch::MOST_COLUMNS, "i32 0".into());
                values.push(format!(
                    "i32 {}, i32 {}",
                    registers.len(),
                    registers.len().next_power_of_two().ilog2()
                ));
                call("thirds", planes, &values);
            }
            Batch::Wide { planes, .. } => {
                call(&format!("wide.{}", registers.len()), planes, &values);
                self.helpers.insert(wide_flush(registers.len()));
            }
        }
        registers.iter().for_each(|&register| self.store(register, "0"));
    }
}
