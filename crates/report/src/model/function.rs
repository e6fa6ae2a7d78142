//! A function in the source, and the instances that were compiled from it.

use cpp_demangle::{DemangleOptions, Symbol};
use lanecount_profile::device::Position;
use lanecount_profile::name_hash;

use super::{Arm, Line, Tally, coalesce, consolidate_arms, consolidate_lines};

#[derive(Clone, Debug)]
pub struct Function {
    pub start: Position,
    pub last_line: u32,
    /// Tells apart functions that start on one line, where columns are unknown.
    pub family: u64,
    /// Never empty.
    pub instances: Vec<Instance>,
}

/// One symbol for one target, summed over the units that hold it.
#[derive(Clone, Debug)]
pub struct Instance {
    pub symbol: String,
    /// `host`, or the device's architecture.
    pub target: String,
    pub kernel: bool,
    pub entry: Tally,
    /// The sum over its lines with measured waves, those inlined from other files included.
    pub work: Tally,
    /// Those in the function's own file.
    pub lines: Vec<Line>,
    pub arms: Vec<Arm>,
}

impl Function {
    /// A host function of which only the entry count is known.
    pub fn outline(symbol: &str, start: Position, last_line: u32, entry: Tally) -> Self {
        let instance = Instance {
            symbol: symbol.to_owned(),
            target: super::Side::Host.name().to_owned(),
            kernel: false,
            entry,
            work: Tally::NEVER_COMPILED,
            lines: Vec::new(),
            arms: Vec::new(),
        };
        Self::new(start, last_line, instance)
    }

    pub fn new(start: Position, last_line: u32, instance: Instance) -> Self {
        let family = || name_hash(without_template_arguments(&instance.short_name()).as_bytes());
        let family = if start.column == 0 { family() } else { 0 };
        Self { start, last_line, family, instances: vec![instance] }
    }

    pub fn entry(&self) -> Tally {
        self.instances.iter().map(|instance| instance.entry).sum()
    }

    /// The name without parameters, and without template arguments if the instances differ in them.
    pub fn name(&self) -> String {
        let first = &self.instances[0];
        let mut name = first.short_name();
        let is_shared = self.instances.iter().any(|instance| instance.symbol != first.symbol);
        if is_shared && !name.contains("operator") {
            name = without_template_arguments(&name);
        }
        name
    }

    pub(super) fn consolidate(&mut self) {
        if self.instances.len() == 1 {
            return;
        }
        // A unit that does not use an inline function or a template still lists it.
        if self.entry().is_compiled() {
            self.instances.retain(|instance| instance.entry.is_compiled());
        }
        let key = |instance: &Instance| (instance.symbol.clone(), instance.target.clone());
        coalesce(&mut self.instances, key, |sum, next| {
            sum.entry += next.entry;
            sum.work += next.work;
            sum.lines.append(&mut next.lines);
            sum.arms.append(&mut next.arms);
        });
        for instance in &mut self.instances {
            consolidate_lines(&mut instance.lines);
            consolidate_arms(&mut instance.arms);
        }
    }
}

impl Instance {
    /// The demangled name with its parameters.
    pub fn name(&self) -> String {
        demangle(&self.symbol, DemangleOptions::new())
    }

    pub fn short_name(&self) -> String {
        demangle(&self.symbol, DemangleOptions::new().no_params())
    }
}

pub fn demangle(symbol: &str, options: DemangleOptions) -> String {
    // Without this check, a C function named `f` would be read as the type `float`.
    let parsed = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok()).flatten();
    let name = parsed.and_then(|it| it.demangle_with_options(&options.no_return_type()).ok());
    name.unwrap_or_else(|| symbol.to_owned())
}

/// LLVM puts `FILE:` or `FILE;` before the name of a local function.
pub fn symbol_of(profile_name: &str) -> &str {
    match profile_name.rsplit_once([':', ';']) {
        Some((file, symbol)) if !file.ends_with(':') => symbol,
        _ => profile_name,
    }
}

pub(super) fn without_template_arguments(name: &str) -> String {
    let mut depth = 0_usize;
    let is_outside = |character: &char| {
        depth += usize::from(*character == '<');
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(*character == '>'));
        is_outside
    };
    name.chars().filter(is_outside).collect()
}
