//! Reads a function's body, and resolves the names that it declares.

use std::ops::Range;

use foldhash::HashMap;

use crate::machine::PARAMETER_WINDOW;
use crate::read::{
    Declaration, Function, Instruction, Literal, Operand, Reader, Result, Space, Type,
};

/// A file's number, a line and a column.
pub type Position = [u32; 3];

pub struct Statement<'a> {
    pub instruction: Instruction<'a>,
    /// Where it starts in the module's text.
    pub offset: usize,
    pub position: Option<Position>,
    scope: usize,
}

#[derive(Default)]
pub struct Body<'a> {
    pub statements: Vec<Statement<'a>>,
    pub register_count: usize,
    pub predicates: Vec<Range<usize>>,
    pub parameters: Vec<Operand<'a>>,
    pub results: Vec<Operand<'a>>,
    pub stack_size: u64,
    /// The part of that which the GPU too must keep in memory.
    pub local_size: u64,
    /// The call that each inlined position last came from.
    pub callers: HashMap<Position, Position>,
    scopes: Vec<Scope<'a>>,
    stack_end: u64,
}

#[derive(Default)]
struct Scope<'a> {
    parent: Option<usize>,
    stack_start: u64,
    names: HashMap<String, Operand<'a>>,
    /// The first register and the count, by the start of their names.
    numbered: HashMap<String, (usize, usize)>,
    /// The statement that follows each.
    labels: HashMap<&'a str, usize>,
    tables: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Body<'a> {
    /// `places` are those of a kernel's parameters.
    pub fn read(text: &'a str, function: &Function, places: &[Range<usize>]) -> Result<Self> {
        let mut body = Self { scopes: vec![Scope::default()], ..Self::default() };
        if function.is_kernel {
            for (parameter, place) in function.parameters.iter().zip(places) {
                let address = Literal::Integer(PARAMETER_WINDOW + place.start as u64);
                body.scopes[0].names.insert(parameter.name.clone(), Operand::Literal(address));
            }
        } else {
            body.results = function.results.iter().map(|it| body.declare(0, it.clone())).collect();
            body.parameters =
                function.parameters.iter().map(|it| body.declare(0, it.clone())).collect();
        }
        let (mut reader, mut scope, mut position) =
            (Reader::new(text, function.body.clone()), 0, None);
        loop {
            let mut after = reader.clone();
            let Ok(first) = after.token() else { return Ok(body) };
            match first {
                "{" => {
                    let (parent, stack_start) = (Some(scope), body.stack_end);
                    scope = body.scopes.len();
                    body.scopes.push(Scope { parent, stack_start, ..Scope::default() });
                }
                "}" => {
                    body.stack_end = body.scopes[scope].stack_start;
                    scope = body.scopes[scope].parent.unwrap_or(0);
                }
                ";" => {}
                ".loc" => position = body.position(&mut after)?,
                ".pragma" => after.skip_past(";")?,
                _ if first.starts_with('.') => {
                    for declaration in reader.declarations()? {
                        body.declare(scope, declaration);
                    }
                    continue;
                }
                _ if after.eat(":") => body.label(scope, first, &mut after)?,
                _ => {
                    let offset = reader.offset();
                    let instruction = reader.instruction(&mut |name| body.resolve(scope, name))?;
                    body.statements.push(Statement { instruction, offset, position, scope });
                    continue;
                }
            }
            reader = after;
        }
    }

    fn position(&mut self, reader: &mut Reader) -> Result<Option<Position>> {
        let three = |it: &mut Reader| -> Result<_> {
            Ok([it.integer()?, it.integer()?, it.integer()?].map(|n| n as u32))
        };
        let position = three(reader)?;
        while reader.eat(",") {
            if reader.token()? == "inlined_at" {
                self.callers.insert(position, three(reader)?);
            } else {
                reader.token().and_then(|_| reader.offsets())?;
            }
        }
        Ok(Some(position).filter(|&[_, line, _]| line > 0))
    }

    fn label(&mut self, scope: usize, name: &'a str, reader: &mut Reader<'a>) -> Result<()> {
        if reader.eat(".branchtargets") {
            self.scopes[scope].tables.insert(name, reader.list(";", Reader::token)?);
        } else if reader.eat(".callprototype") || reader.eat(".calltargets") {
            reader.skip_past(";")?;
        } else {
            self.scopes[scope].labels.insert(name, self.statements.len());
        }
        Ok(())
    }

    fn new_registers(&mut self, count: usize) -> usize {
        self.register_count += count;
        self.register_count - count
    }

    fn declare(&mut self, scope: usize, declared: Declaration) -> Operand<'a> {
        if declared.element == Type::Pred {
            let count = declared.numbered.unwrap_or(1) as usize;
            self.predicates.push(self.register_count..self.register_count + count);
        }
        let Declaration { name, size, .. } = declared;
        let operand = match (declared.space, declared.numbered) {
            (Space::Register, Some(count)) if declared.element == Type::B128 => {
                for number in 0..count {
                    let name = format!("{name}{number}");
                    self.declare(
                        scope,
                        Declaration { name, numbered: None, initial: Vec::new(), ..declared },
                    );
                }
                return Operand::Sink;
            }
            (Space::Register, Some(count)) => {
                let first = self.new_registers(count as usize);
                self.scopes[scope].numbered.insert(name, (first, count as usize));
                return Operand::Sink;
            }
            (Space::Register, None) => match (size / declared.element.bytes().min(8)) as usize {
                1 => Operand::Register(self.new_registers(1)),
                count => {
                    let first = self.new_registers(count);
                    let all = Vec::from_iter((first..first + count).map(Operand::Register));
                    let parts = ["x", "y", "z", "w"].map(|part| format!("{name}.{part}"));
                    self.scopes[scope].names.extend(parts.into_iter().zip(all.clone()));
                    Operand::Several(all)
                }
            },
            (Space::Local | Space::Parameter, _) => {
                let offset = self.stack_end.next_multiple_of(declared.alignment.max(8));
                self.stack_end = offset + size;
                self.stack_size = self.stack_size.max(self.stack_end);
                self.local_size += if declared.space == Space::Local { size } else { 0 };
                Operand::Stack { offset, size }
            }
            _ => return Operand::Sink,
        };
        self.scopes[scope].names.insert(name, operand.clone());
        operand
    }

    fn around(&self, scope: usize) -> impl Iterator<Item = &Scope<'a>> {
        std::iter::successors(Some(&self.scopes[scope]), |it| Some(&self.scopes[it.parent?]))
    }

    fn resolve(&self, scope: usize, name: &'a str) -> Operand<'a> {
        let first_digit = name.trim_end_matches(|it: char| it.is_ascii_digit()).len();
        let find = |scope: &Scope<'a>| {
            let numbered = |split: usize| {
                let &(first, count) = scope.numbered.get(&name[..split])?;
                let number = name[split..].parse().ok().filter(|&number: &usize| number < count)?;
                Some(Operand::Register(first + number))
            };
            (first_digit..name.len()).find_map(numbered).or_else(|| scope.names.get(name).cloned())
        };
        self.around(scope).find_map(find).unwrap_or(Operand::Name(name))
    }

    /// The statements that a `bra` or a `brx` may go to. `None` for any other, or an unknown label.
    pub fn targets(&self, Statement { instruction, scope, .. }: &Statement) -> Option<Vec<usize>> {
        let label = |name: &str| self.around(*scope).find_map(|it| it.labels.get(name)).copied();
        match (instruction.operation(), instruction.operands.last()?) {
            ("bra", Operand::Name(name)) => Some(vec![label(name)?]),
            ("brx", Operand::Name(name)) => {
                let table = self.around(*scope).find_map(|it| it.tables.get(name))?;
                table.iter().map(|name| label(name)).collect()
            }
            _ => None,
        }
    }
}
