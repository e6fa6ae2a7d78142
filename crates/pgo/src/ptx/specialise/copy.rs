//! Follows the measured values through the copy of a kernel, one instruction at a time.

use std::collections::{BTreeSet, HashMap};

use lanecount_counting::fill;
use lanecount_ptx::syntax::{Instruction, Kind, Operand, Operation, Statement, Tokens};

use super::divide::by_constant;
use super::fold;
use super::integers;
use crate::Launch;

pub struct Specialiser<'a> {
    launch: &'a Launch,
    /// The names by which an argument is loaded, each with the argument's index and own name.
    parameters: HashMap<&'a str, (usize, &'a str)>,
    /// The bits of each register that one instruction writes. Only those can be constants.
    widths: HashMap<&'a str, u32>,
    constants: HashMap<&'a str, u64>,
    /// The code that checks each value that the copy relies on.
    pub tests: BTreeSet<String>,
}

impl<'a> Specialiser<'a> {
    pub fn new(
        header: &'a str,
        declarations: &'a [Statement],
        code: &'a [Statement],
        launch: &'a Launch,
    ) -> Self {
        let list = Tokens::new(header).skip_while(|&it| it != "(").take_while(|&it| it != ")");
        let names = list.filter(|it| it.starts_with(|c: char| c.is_alphabetic() || c == '_'));
        let parameters = names.enumerate().map(|(index, name)| (name, (index, name))).collect();

        let family = |declaration: &'a Statement| {
            let [".reg", kind, name, "<", ..] = declaration.tokens().collect::<Vec<_>>()[..] else {
                return None;
            };
            Some((name, kind.get(2..)?.parse().ok().filter(|&bits| bits <= 64)?))
        };
        let families: HashMap<&str, u32> = declarations.iter().filter_map(family).collect();
        let mut writes = HashMap::<&str, usize>::new();
        let instructions = code.iter().filter(|it| it.kind == Kind::Instruction);
        instructions
            .flat_map(Statement::written)
            .for_each(|name| *writes.entry(name).or_default() += 1);
        let width = |(name, writes): (&'a str, usize)| {
            let width = families.get(name.trim_end_matches(|c: char| c.is_ascii_digit()))?;
            (writes == 1).then_some((name, *width))
        };
        let widths = writes.into_iter().filter_map(width).collect();
        Self { launch, parameters, widths, constants: HashMap::new(), tests: BTreeSet::new() }
    }

    /// `None` if it stays as it is.
    pub fn specialised(&mut self, statement: &'a Statement) -> Option<String> {
        if statement.kind != Kind::Instruction || statement.guard().is_some() {
            return None;
        } else if statement.opcode().starts_with("ld.param.") {
            return self.load(statement);
        }
        let instruction = Instruction::unguarded(statement)?;
        if let (Operation::Move, [source]) = (instruction.operation, &instruction.operands[..]) {
            if let Some(&parameter) = self.parameters.get(source.text) {
                self.widths.get(instruction.result)?;
                self.parameters.insert(instruction.result, parameter);
            } else if let Some(size) = self.size(source.text) {
                self.test("mov.u32", 32, source.text, size.into());
                return self.define(instruction.result, size.into());
            }
        }
        let bits_of = |value: Operand| {
            let constant = self.constants.get(value.text).filter(|_| !value.is_negative);
            constant.copied().or_else(|| fold::literal(value))
        };
        let number_of = |value: Operand| {
            let unused = 64 - self.widths.get(value.text).unwrap_or(&64);
            let number = (bits_of(value)? << unused) as i64 >> unused;
            i32::try_from(number).ok().map(i64::from)
        };
        let integer = integers::fold(&instruction, number_of).map(|number| number as u64);
        match integer.or_else(|| fold::float(&instruction, bits_of, number_of)) {
            Some(bits) => self.define(instruction.result, bits),
            None => by_constant(&instruction, number_of)
                .or_else(|| fold::by_power_of_two(&instruction, bits_of))
                .map(|code| format!("\n\t{}", code.trim_end())),
        }
    }

    fn size(&self, register: &str) -> Option<u32> {
        let (name, axis) = register.split_once('.')?;
        let axis = ["x", "y", "z"].iter().position(|&it| it == axis)?;
        match name {
            "%ntid" => self.launch.block(axis),
            "%nctaid" => self.launch.grid(axis),
            _ => None,
        }
    }

    /// The load stays for the elements that vary. `ptxas` drops the rest of it.
    fn load(&mut self, load: &'a Statement) -> Option<String> {
        let element = load.opcode().rsplit('.').next()?;
        let bits: u32 = element.get(1..)?.parse().ok().filter(|&bits| bits <= 64)?;
        let address: Vec<&str> = load.operands().skip_while(|&token| token != "[").collect();
        let (base, first) = match address[..] {
            [_, base, "]", ";"] => (base, 0),
            [_, base, "+", offset, "]", ";"] => (base, offset.parse().ok()?),
            _ => return None,
        };
        let (index, name) = *self.parameters.get(base)?;
        let (bytes, mut code) = (bits as usize / 8, load.text.to_string());
        for (register, offset) in load.written().zip((first..).step_by(bytes.max(1))) {
            let Some(value) = self.launch.argument(index, offset..offset + bytes) else { continue };
            let unused = if element.starts_with('s') { 64 - bits } else { 0 };
            if let Some(copy) = self.define(register, ((value << unused) as i64 >> unused) as u64) {
                self.test(&format!("ld.param.u{bits}"), bits, &format!("[{name}+{offset}]"), value);
                code += &copy;
            }
        }
        Some(code)
    }

    fn define(&mut self, register: &'a str, bits: u64) -> Option<String> {
        let width = *self.widths.get(register)?;
        let bits = bits & u64::MAX >> (64 - width);
        self.constants.insert(register, bits);
        Some(format!("\n\tmov.b{width} {register}, {bits:#x};"))
    }

    fn test(&mut self, read: &str, bits: u32, source: &str, value: u64) {
        self.tests.insert(fill(
            include_str!("../../../templates/special_test.ptx"),
            &[
                ("read", &read),
                ("bits", &bits.max(32)),
                ("source", &source),
                ("value", &format!("{value:#x}")),
            ],
        ));
    }
}
