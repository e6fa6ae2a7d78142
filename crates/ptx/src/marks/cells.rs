//! The variables that marks read, and the registers that carry their addresses.
//!
//! A condition's mark reads one of two variables. The compiler may also merge the reads of several
//! marks. So an address is replaced by a number, which tells at run time what was read.

use std::collections::BTreeSet;

use foldhash::HashMap;
use lanecount_source::{Form, Mark};

use crate::syntax::{Function, Item, Kind, Module, Operation, Statement, is_name};
use crate::{Error, Result};

const NAME: &str = "__lanecount_";
const MIXED: Error =
    Error::Unsupported("a compiler that keeps marks apart from the program's data");

/// One of the variables that the source's `templates/device.h` defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    pub mark: Mark,
    pub form: Form,
    /// Of the mark's condition, if it has one.
    pub value: Option<bool>,
}

impl Cell {
    /// From a mangled name, which ends with the helper's template arguments and the variable's name.
    fn named(symbol: &str) -> Option<Self> {
        let (helper, name) = symbol.strip_prefix("_ZZ")?.rsplit_once(NAME)?;
        let mut arguments = helper.rsplit_once("ILi")?.1.split('E');
        let mark = Mark(arguments.next()?.parse().ok()?);
        match name.trim_end_matches(|it: char| !it.is_ascii_alphabetic()) {
            "no" => Some(Self { mark, form: Form::Varies, value: Some(false) }),
            "yes" => Some(Self { mark, form: Form::Varies, value: Some(true) }),
            "here" => {
                let form = Form::of_number(arguments.next()?.strip_prefix("Li")?.parse().ok()?)?;
                let value = matches!(form, Form::False | Form::True).then_some(form == Form::True);
                Some(Self { mark, form, value })
            }
            _ => None,
        }
    }

    /// What stands for its address.
    pub fn number(self) -> u64 {
        let value = self.value.map_or(0, |value| 1 + u64::from(value));
        u64::from(self.mark.0) << 4 | (self.form as u64) << 2 | value
    }
}

/// For each register of a function that holds a cell's address, the cells that it may be.
#[derive(Default)]
pub struct Carriers(HashMap<String, BTreeSet<Cell>>);

impl Carriers {
    pub fn of(function: &Function) -> Result<Self> {
        let mut carriers = Self::default();
        let instructions = || function.body.iter().filter(|it| it.kind == Kind::Instruction);
        let copies: Vec<_> = instructions().filter_map(as_copy).collect();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (target, sources) in &copies {
                let cells: Vec<Cell> = sources.iter().flat_map(|it| carriers.cells(it)).collect();
                for cell in cells {
                    has_grown |= carriers.0.entry((*target).into()).or_default().insert(cell);
                }
            }
        }
        let may_hold = |it: &&Statement| !carriers.0.is_empty() || it.text.contains(NAME);
        if instructions().filter(may_hold).all(|it| carriers.is_understood(it)) {
            Ok(carriers)
        } else {
            Err(MIXED)
        }
    }

    fn cells(&self, name: &str) -> Vec<Cell> {
        match self.0.get(name) {
            Some(cells) => cells.iter().copied().collect(),
            None => Cell::named(name).into_iter().collect(),
        }
    }

    /// Whether it only copies or reads cells, or has nothing to do with them.
    fn is_understood(&self, instruction: &Statement) -> bool {
        let is_cell = |name: &str| self.0.contains_key(name) || Cell::named(name).is_some();
        match as_copy(instruction) {
            Some((target, sources)) if is_cell(target) => sources.into_iter().all(is_cell),
            _ => {
                self.read_by(instruction).is_some()
                    || !instruction.operands().filter(|it| is_name(it)).any(is_cell)
            }
        }
    }

    /// The address that a mark's load names, and the cells that it may be.
    pub fn read_by<'a>(&self, load: &'a Statement) -> Option<(&'a str, Vec<Cell>)> {
        if load.operation() != Operation::Load || load.guard().is_some() {
            return None;
        }
        let mut inside = load.operands().skip_while(|&token| token != "[").skip(1);
        let address = inside.next().filter(|_| inside.next() == Some("]"))?;
        Some((address, self.cells(address))).filter(|(_, cells)| !cells.is_empty())
    }

    pub fn written_by(&self, instruction: &Statement) -> Vec<Cell> {
        let target = as_copy(instruction).filter(|_| !self.0.is_empty()).map(|(target, _)| target);
        target.map_or_else(Vec::new, |target| self.cells(target))
    }

    /// The same copy with numbers for addresses, if it is one of cells.
    pub fn renumbered(&self, copy: &Statement) -> Option<Statement<'static>> {
        let (target, sources) = as_copy(copy).filter(|(target, _)| self.0.contains_key(*target))?;
        let spell =
            |name: &str| Cell::named(name).map_or(name.into(), |it| it.number().to_string());
        let guard = copy.guard().map(|guard| format!("{guard} ")).unwrap_or_default();
        let code = match sources[..] {
            [yes, no] => {
                let predicate = copy.operands().nth(6)?;
                format!("{guard}selp.b64 {target}, {}, {}, {predicate};", spell(yes), spell(no))
            }
            _ => format!("{guard}mov.b64 {target}, {};", spell(sources[0])),
        };
        Some(Statement::new(Kind::Instruction, code))
    }
}

/// The target and the sources of an instruction that passes an address on.
fn as_copy<'a>(statement: &'a Statement) -> Option<(&'a str, Vec<&'a str>)> {
    let sources = match statement.operation() {
        Operation::Move | Operation::ConvertAddress => 1,
        Operation::Select => 2,
        _ => return None,
    };
    if !statement.opcode().ends_with("64") {
        return None;
    }
    let mut operands = statement.operands().step_by(2);
    let target = operands.next().filter(|it| is_name(it))?;
    Some((target, operands.take(sources).collect()))
}

/// The cells stay if debug information may name them.
pub fn remove(module: &mut Module) {
    let is_debug_build = |it: &Statement| it.first_word() == ".target" && it.text.contains("debug");
    if module.directives().any(is_debug_build) {
        return;
    }
    let declares_cell = |it: &Statement| {
        it.text.contains(NAME) && it.operands().any(|name| Cell::named(name).is_some())
    };
    module.items.retain(|item| !matches!(item, Item::Directive(it) if declares_cell(it)));
}
