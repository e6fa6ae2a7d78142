//! A function in the source, and the instances that were compiled from it.

use cpp_demangle::DemangleOptions;
use lanecount_profile::device::Position;
use lanecount_profile::name_hash;

use super::names::{demangle, shortened, without_template_arguments};
use super::{Arm, Line, Occupancy, Tally, Work, coalesce, consolidate_arms, consolidate_lines};

#[derive(Clone, Debug)]
pub struct Function {
    pub start: Position,
    pub last_line: u32,
    /// Tells apart functions that start on one line, where columns are unknown.
    pub family: u64,
    /// Never empty.
    pub instances: Vec<Instance>,
    /// For a kernel, its share of the work of the functions that it calls.
    pub called: Work,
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
    /// For a kernel, those that waves executed in it and in what it calls. 0 if that is not known.
    pub instructions: u64,
    /// For a kernel, if the host's calls account for all its lanes.
    pub launches: Option<u64>,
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
            instructions: 0,
            launches: None,
            lines: Vec::new(),
            arms: Vec::new(),
        };
        Self::new(start, last_line, instance)
    }

    pub fn new(start: Position, last_line: u32, instance: Instance) -> Self {
        let family = || name_hash(without_template_arguments(&instance.short_name()).as_bytes());
        let family = if start.column == 0 { family() } else { 0 };
        Self { start, last_line, family, instances: vec![instance], called: Work::default() }
    }

    pub fn entry(&self) -> Tally {
        self.instances.iter().map(|instance| instance.entry).sum()
    }

    /// The name without parameters, and without template arguments if the instances differ in them.
    pub fn name(&self) -> String {
        let first = &self.instances[0];
        let mut name = first.short_name();
        let is_shared = self.instances.iter().any(|instance| instance.symbol != first.symbol);
        // A Python kernel's arguments are not part of its name.
        if is_shared || !first.symbol.starts_with("_Z") {
            name = without_template_arguments(&name);
        }
        name
    }

    /// As a list shows it.
    pub fn label(&self) -> String {
        shortened(&self.name())
    }

    pub fn bare_name(&self) -> String {
        without_template_arguments(&self.instances[0].short_name())
    }

    pub fn is_kernel(&self) -> bool {
        self.instances.iter().any(|instance| instance.kernel)
    }

    /// Of an instance's own lines and of what it calls, which the instances share by their work.
    pub fn occupancy_with_calls(&self, instance: &Instance) -> Option<Occupancy> {
        let (own, all) =
            (Work::of(instance.work), Work::of(self.instances.iter().map(|it| it.work).sum()));
        let lanes = self.called.lanes * own.lanes / all.lanes.max(1.0);
        Work { lanes, slots: self.called.slots * own.slots / all.slots.max(1.0) }
            .added_to(instance.work)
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
            sum.instructions = sum.instructions.saturating_add(next.instructions);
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

    /// As a list shows it.
    pub fn label(&self) -> String {
        shortened(&self.short_name())
    }

    /// All by which a user may ask for it.
    pub fn names(&self) -> [String; 4] {
        let bare = without_template_arguments(&self.short_name());
        let unscoped = bare.rsplit("::").next().unwrap_or_default().to_owned();
        [self.symbol.clone(), self.short_name(), bare, unscoped]
    }

    pub fn short_name(&self) -> String {
        demangle(&self.symbol, DemangleOptions::new().no_params())
    }
}
