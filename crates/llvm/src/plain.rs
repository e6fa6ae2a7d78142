//! LLVM's own lowering: arrays and a data record for each function, and a call for each increment.
//! It is the baseline for speed, and the reference for the fast lowering's counts.

use std::collections::HashMap;

use lanecount_counting::fill;
use lanecount_profile::name_hash;

use crate::Result;
use crate::increments::{Counters, Increment, Names};
use crate::syntax::{Block, Edits, Function, Module, Statement};
use crate::target::Family;

const ENTRY_POINT: &str = "@__llvm_profile_instrument_gpu";
const INSTRUMENT: &str = "call void @__llvm_profile_instrument_gpu(";

pub struct Plain<'a> {
    family: Family,
    sample_bits: u32,
    /// Ends every symbol, for a caller that must not share arrays with other units.
    suffix: &'a str,
    /// Each function's symbols end with its stem.
    stems: HashMap<String, (String, Counters)>,
    variables: String,
    kept: Vec<String>,
}

impl<'a> Plain<'a> {
    pub fn new(family: Family, sample_bits: u32, suffix: &'a str) -> Self {
        let (stems, variables, kept) = Default::default();
        Self { family, sample_bits, suffix, stems, variables, kept }
    }

    /// The symbols of the counters and of the uniform counters of a function that was lowered.
    pub fn arrays(&self, counters: &Counters) -> [String; 2] {
        let (stem, _) = &self.stems[&counters.variable];
        [format!("@__profc_{stem}"), format!("@__llvm_prf_unifcnt_{stem}")]
    }

    pub fn lower(
        &mut self,
        function: &mut Function,
        increments: &[Increment],
        names: &Names,
    ) -> Result<()> {
        let Some(first) = increments.first() else { return Ok(()) };
        let mut edits = Edits::default();
        for increment in increments {
            self.define(&increment.counters, function, names)?;
        }
        let entry = function.body_start(0).min(first.place);
        let (stem, _) = &self.stems[&first.counters.variable];
        edits.insert(
            entry,
            format!("call void @lanecount.note_wave_size(ptr addrspace(1) @__profd_{stem})"),
        );
        if self.sample_bits > 0 {
            let bits = self.sample_bits;
            edits.insert(
                entry,
                format!("%pgo.sampled = call i32 @__llvm_profile_sampling_gpu(i32 {bits})"),
            );
            edits.insert(entry, "%pgo.matched = icmp ne i32 %pgo.sampled, 0".into());
        }
        for increment in increments {
            edits.insert(increment.place, self.call(increment));
            edits.remove(increment.place);
        }
        edits.apply(function);
        if self.sample_bits > 0 {
            guard_calls(function);
        }
        Ok(())
    }

    fn define(&mut self, counters: &Counters, function: &Function, names: &Names) -> Result<()> {
        if let Some((_, known)) = self.stems.get(&counters.variable) {
            let problem = format!("the increments of {} disagree", counters.variable);
            return if known == counters { Ok(()) } else { Err(function.header.error(problem)) };
        }
        let name = names.of(counters, function)?;
        let stem = symbol_stem(name) + self.suffix;
        let address = |prefix: &str| format!("ptrtoint (ptr addrspace(1) @{prefix}_{stem} to i64)");
        // A PTX initialiser can neither subtract addresses nor name its own variable.
        let pointer = |prefix| match self.family {
            Family::Nvptx => address(prefix),
            Family::Amdgpu => format!("sub (i64 {}, i64 {})", address(prefix), address("__profd")),
        };
        self.variables += &fill(
            include_str!("../templates/record.ll"),
            &[
                ("stem", &stem),
                ("length", &counters.length),
                ("name_hash", &name_hash(name).cast_signed()),
                ("hash", &counters.hash.cast_signed()),
                ("counters", &pointer("__profc")),
                ("uniform", &pointer("__llvm_prf_unifcnt")),
            ],
        );
        self.kept.push(format!("@__profd_{stem}"));
        self.stems.insert(counters.variable.clone(), (stem, counters.clone()));
        Ok(())
    }

    fn call(&self, increment: &Increment) -> String {
        let (length, index) = (increment.counters.length, increment.index);
        let [counter, uniform] = self.arrays(&increment.counters).map(|array| {
            let element = match index {
                0 => array,
                _ => format!("getelementptr inbounds ([{length} x i64], ptr addrspace(1) {array}, i32 0, i32 {index})"),
            };
            format!("ptr addrspacecast (ptr addrspace(1) {element} to ptr)")
        });
        format!(
            "{INSTRUMENT}{counter}, {uniform}, i64 {})",
            increment.step.as_deref().unwrap_or("1")
        )
    }

    pub fn finish(self, module: &mut Module) {
        module.link(&self.variables);
        module.keep_variables(self.kept);
        define_entry_point(module);
        module.link(&self.family.primitives());
    }
}

pub fn calls_entry_point(module: &Module) -> bool {
    module.declarations().any(|(name, _)| name == ENTRY_POINT)
}

/// LLVM's device runtime has it, and so a program may call it by hand. It needs the primitives.
pub fn define_entry_point(module: &mut Module) {
    module.remove_statements(|statement| statement.declared() == Some(ENTRY_POINT));
    module.link(include_str!("../templates/plain.ll"));
}

/// A local function's name holds its file's, which a PTX symbol cannot. The hash keeps such names
/// apart.
fn symbol_stem(name: &[u8]) -> String {
    let keep = |&byte: &u8| if byte.is_ascii_alphanumeric() { char::from(byte) } else { '_' };
    let stem: String = name.iter().map(keep).collect();
    if stem.as_bytes() == name { stem } else { format!("{stem}_{:x}", name_hash(name)) }
}

/// Moves each call into a block of its own, which only sampled workgroups enter.
fn guard_calls(function: &mut Function) {
    let mut guarded = Vec::new();
    let mut last_part = HashMap::new();
    for mut block in std::mem::take(&mut function.blocks) {
        let name = block.name.clone();
        for instruction in std::mem::take(&mut block.instructions) {
            if instruction.line > 0 || !instruction.text.starts_with(INSTRUMENT) {
                block.instructions.push(instruction);
                continue;
            }
            let number = if guarded.is_empty() { String::new() } else { guarded.len().to_string() };
            let (then, rest) = (format!("po_then{number}"), format!("po_cont{number}"));
            let branch = format!("br i1 %pgo.matched, label %{then}, label %{rest}");
            block.instructions.push(Statement::instruction(branch));
            let back = Statement::instruction(format!("br label %{rest}"));
            guarded.push(Block::new(&then, vec![instruction, back]));
            function.blocks.push(std::mem::replace(&mut block, Block::new(&rest, Vec::new())));
        }
        last_part.insert(name, block.name.clone());
        function.blocks.push(block);
    }
    function.blocks.extend(guarded);

    let instructions = function.blocks.iter_mut().flat_map(|block| &mut block.instructions);
    for phi in instructions.filter(|instruction| instruction.opcode() == "phi") {
        phi.rewrite(|previous, token| {
            last_part.get(token).filter(|_| previous == ",").map(String::as_str)
        });
    }
}
