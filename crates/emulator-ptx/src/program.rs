//! Links modules, and puts their variables into a device's memory.

use std::sync::Arc;

use foldhash::HashMap;
use lanecount_emulator_core::memory::{Memory, Owner};

use crate::read::{Declaration, Error, Function, Initial, Module, Result, Space};

/// No memory lies at a function's address.
const FIRST_FUNCTION: u64 = 0x100;
const FUNCTION_STRIDE: u64 = 0x10;

#[derive(Clone, Copy)]
pub struct Variable {
    pub address: u64,
    pub size: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FunctionId(pub usize);

impl FunctionId {
    pub fn address(self) -> u64 {
        FIRST_FUNCTION + FUNCTION_STRIDE * self.0 as u64
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Symbol {
    Function(FunctionId),
    Variable(Variable),
    /// By its module, and its place among that module's variables.
    Shared(usize, usize),
}

/// Modules that are linked and loaded.
#[derive(Default)]
pub struct Program {
    pub(crate) modules: Vec<Arc<Module>>,
    /// The module of each, and its place there.
    functions: Vec<(usize, usize)>,
    own: Vec<HashMap<String, Symbol>>,
    visible: HashMap<String, Symbol>,
    allocations: Vec<u64>,
}

impl Program {
    /// `managed` holds the managed variables that another context has made, and gets the new ones.
    pub fn load(
        modules: Vec<Arc<Module>>,
        memory: &mut Memory,
        device: usize,
        managed: &mut Vec<(String, Variable)>,
    ) -> Result<Self> {
        let mut program = Self::default();
        let mut fresh = Vec::new();
        for (number, module) in modules.iter().enumerate() {
            program.own.push(HashMap::default());
            for (index, function) in module.functions.iter().enumerate() {
                let symbol = Symbol::Function(FunctionId(program.functions.len()));
                program.functions.push((number, index));
                program.define(&function.name, symbol, function.is_visible);
            }
            for [alias, name] in &module.aliases {
                program.find(number, name).inspect(|&symbol| program.define(alias, symbol, true));
            }
            for (index, declared) in module.variables.iter().enumerate() {
                let earlier = managed.iter().find(|(name, _)| *name == declared.name);
                let symbol = match earlier {
                    _ if declared.is_visible && program.visible.contains_key(&declared.name) => {
                        continue;
                    }
                    _ if declared.space == Space::Shared
                        && !(declared.is_external && declared.size > 0) =>
                    {
                        Symbol::Shared(number, index)
                    }
                    _ if declared.is_external => continue,
                    Some(&(_, variable)) => Symbol::Variable(variable),
                    None => {
                        let variable = program.allocate(declared, memory, device)?;
                        managed
                            .extend(declared.is_managed.then(|| (declared.name.clone(), variable)));
                        fresh.push((number, declared, variable));
                        Symbol::Variable(variable)
                    }
                };
                program.define(&declared.name, symbol, declared.is_visible);
            }
        }
        for (module, declared, Variable { address, size }) in fresh {
            program.initialise(module, declared, memory.own(address, size.max(1)))?;
        }
        Ok(Self { modules, ..program })
    }

    fn define(&mut self, name: &str, symbol: Symbol, is_visible: bool) {
        let own = self.own.last_mut().expect("a module is being added");
        let table = if is_visible { &mut self.visible } else { own };
        table.entry(name.into()).or_insert(symbol);
    }

    fn allocate(
        &mut self,
        declared: &Declaration,
        memory: &mut Memory,
        device: usize,
    ) -> Result<Variable> {
        let owner = if declared.is_managed { Owner::Managed } else { Owner::Image(device) };
        let size = declared.size as usize;
        let address = memory.allocate(size.max(1), owner);
        let address = address.ok_or_else(|| Error(format!("{} is too large", declared.name)))?;
        self.allocations.extend((!declared.is_managed).then_some(address));
        Ok(Variable { address, size })
    }

    fn initialise(&self, module: usize, declared: &Declaration, bytes: &mut [u8]) -> Result<()> {
        let width = declared.element.bytes() as usize;
        for (place, value) in bytes.chunks_exact_mut(width).zip(&declared.initial) {
            let bits = match value {
                Initial::Literal(literal) => literal.bits(declared.element),
                Initial::Address { symbol, offset, mask } => {
                    let address = match self.find(module, symbol) {
                        Some(Symbol::Function(function)) => function.address(),
                        Some(Symbol::Variable(variable)) => variable.address,
                        // Such as the handler of pure virtual calls. Using it is a fault.
                        _ => 0,
                    };
                    (address.wrapping_add(*offset) & mask).unbounded_shr(mask.trailing_zeros())
                }
            };
            place.copy_from_slice(&u128::from(bits).to_le_bytes()[..width]);
        }
        Ok(())
    }

    pub fn unload(&self, memory: &mut Memory) {
        self.allocations.iter().for_each(|&address| drop(memory.free(address, |_| true)));
    }

    /// What a name means in one module.
    pub(crate) fn find(&self, module: usize, name: &str) -> Option<Symbol> {
        self.own[module].get(name).or_else(|| self.visible.get(name)).copied()
    }

    /// The host may also name what no other module can.
    pub(crate) fn find_anywhere(&self, name: &str) -> Option<Symbol> {
        [&self.visible].into_iter().chain(&self.own).find_map(|table| table.get(name)).copied()
    }

    pub fn variable(&self, name: &str) -> Option<Variable> {
        match self.find_anywhere(name)? {
            Symbol::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// Of a variable that holds one integer.
    pub fn initial_value(&self, name: &str) -> Option<u64> {
        let declared =
            self.modules.iter().flat_map(|it| &it.variables).find(|it| it.name == name)?;
        if let [Initial::Literal(literal)] = declared.initial[..] {
            Some(literal.bits(declared.element))
        } else {
            None
        }
    }

    pub(crate) fn function_count(&self) -> usize {
        self.functions.len()
    }

    /// With the number of its module.
    pub(crate) fn function(&self, id: FunctionId) -> (usize, &Function) {
        let (module, index) = self.functions[id.0];
        (module, &self.modules[module].functions[index])
    }

    pub(crate) fn function_at(&self, address: u64) -> Option<FunctionId> {
        let id = FunctionId((address.checked_sub(FIRST_FUNCTION)? / FUNCTION_STRIDE) as usize);
        (id.0 < self.functions.len() && id.address() == address).then_some(id)
    }
}
