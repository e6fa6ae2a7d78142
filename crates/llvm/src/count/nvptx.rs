//! The steps that involve the whole wave, as inline assembly. It is the code that nvcc's kernels get.

use lanecount_counting::{Format, Register, Step};
use lanecount_ptx::snippets::Snippets;

use super::COUNTERS;
use super::emit::Emitter;
use crate::syntax::escape;

/// Encloses the name of an operand in a snippet.
const HOLE: char = '\u{1}';

fn hole(name: impl std::fmt::Display) -> String {
    format!("{HOLE}{name}{HOLE}")
}

impl Emitter<'_> {
    pub(super) fn as_assembly(&mut self, step: &Step, operand: Option<&str>) {
        let snippets = Snippets {
            has_redux: self.family.hardware(self.options.target).has_redux(),
            sample_bits: self.options.sample_bits,
            bank: self.plan.bank,
            address: &hole("address"),
            earlier: &hole("earlier"),
            name: &|register| hole(register.raw()),
        };
        let text = match *step {
            Step::Vote { weight, by_condition: true } if operand.is_some() => {
                snippets.vote(weight, &format!("@{}", hole("condition")))
            }
            Step::Vote { weight, .. } => snippets.vote(weight, ""),
            Step::AddTrips { register, trips, planes, .. } => {
                snippets.add_trips(register, trips, planes, &hole("trips"))
            }
            Step::AddBits { register, bits } => snippets.add_bits(register, bits),
            Step::Guard { ref tested, ref spilled, planes } => {
                snippets.guard(tested, spilled, planes)
            }
            Step::Flush(ref flush) => snippets.flush(flush),
            _ => unreachable!("the others are plain IR"),
        };
        let lines = text.lines().filter_map(|line| line.split("//").next());
        self.call_assembly(
            &lines.collect::<Vec<_>>().join("\n"),
            step,
            operand.unwrap_or_default(),
        );
    }

    fn call_assembly(&mut self, text: &str, step: &Step, operand: &str) {
        let mut names: Vec<&str> = text.split(HOLE).skip(1).step_by(2).collect();
        let is_vote = matches!(step, Step::Vote { .. });
        let register = |name: &str| name.parse().ok().map(Register::from_raw);
        let is_written = |name: &str| {
            register(name).is_some_and(|it| is_vote || self.plan.registers[it] != Format::Weight)
        };
        names.sort_unstable_by_key(|&name| (!is_written(name), name));
        names.dedup();
        let (written, read) = names.split_at(names.partition_point(|name| is_written(name)));
        let written: Vec<Register> = written.iter().filter_map(|name| register(name)).collect();

        let class = |kind: &str| if kind == "i64" { "l" } else { "r" };
        let types: Vec<&str> = written.iter().map(|&it| self.type_of(it)).collect();
        let mut constraints: Vec<String> =
            types.iter().map(|kind| format!("={}", class(kind))).collect();
        let mut arguments = Vec::new();
        for &name in read {
            let (constraint, argument) = match (name, register(name)) {
                (_, Some(weight)) => ("r", format!("i32 {}", self.load(weight))),
                ("address", _) => {
                    let word = self.plan.bank.first_word;
                    (
                        "l",
                        format!(
                            "ptr addrspace(1) getelementptr (i64, ptr addrspace(1) {COUNTERS}, i64 {word})"
                        ),
                    )
                }
                ("earlier", _) => (
                    "r",
                    format!(
                        "i32 {}",
                        self.define("call i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()".into())
                    ),
                ),
                ("condition", _) => ("b", format!("i1 {operand}")),
                _ => ("l", format!("i64 {operand}")),
            };
            constraints.push(constraint.into());
            arguments.push(argument);
        }
        for (number, &register) in written.iter().enumerate().filter(|_| !is_vote) {
            constraints.push(number.to_string());
            arguments.push(format!("{} {}", self.type_of(register), self.load(register)));
        }

        let piece =
            |(index, piece): (usize, &str)| match names.iter().position(|&name| name == piece) {
                Some(number) if index % 2 == 1 => format!("${{{number}}}"),
                _ => piece.into(),
            };
        let text = escape(text.split(HOLE).enumerate().map(piece).collect::<String>().as_bytes());
        let result = if let [only] = types[..] {
            only.into()
        } else {
            format!("{{ {} }}", types.join(", "))
        };
        let binding = if matches!(step, Step::Guard { .. }) { "" } else { "convergent " };
        let call = self.define(format!(
            r#"call {result} asm sideeffect "{text}", "{}"({}) {binding}nounwind willreturn inaccessiblememonly"#,
            constraints.join(","),
            arguments.join(", "),
        ));
        for (number, &register) in written.iter().enumerate() {
            let value = match types.len() {
                1 => call.clone(),
                _ => self.define(format!("extractvalue {result} {call}, {number}")),
            };
            self.store(register, &value);
        }
    }
}
