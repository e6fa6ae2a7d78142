//! Assembles PTX without counters, and reads from the cubin where each instruction came from.
//!
//! From sm_70 on an instruction has 128 bits. Only its guard, its opcode and a branch's target are
//! read, at the places that `nvdisasm -hex` shows them in.

use std::path::Path;

use gimli::{DebugLine, DebugLineOffset, LittleEndian};
use lanecount_counting::weights::is_rarely_called;
use lanecount_ptx::weights::{Flow, Instruction, Routine};
use object::{
    File, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex, SymbolKind,
};

use super::script::{Script, Stage, Step};
use crate::job::Job;
use crate::transcript::run_quietly;

const BYTES: usize = 16;
const ALWAYS: u128 = 7;
const BRANCH: u16 = 0x147;
const CALL: u16 = 0x144;
const JOIN: u16 = 0x141;
const EXIT: u16 = 0x14d;
const RETURN: u16 = 0x150;
const INDIRECT_BRANCH: u16 = 0x149;
/// A branch's modes, which ask whether the warp has split.
const IF_DIVERGED: u128 = 2;
const IF_CONVERGED: u128 = 3;

/// `None` where the PTX alone has to do, since weights are never worth a failed build.
pub fn of(script: &Script, cicc: &Step, ptx: &str, scratch: &Path) -> Option<Vec<Routine>> {
    // A debug build's lines are tied to its other debug information.
    if cicc.job.has("-g") {
        return None;
    }
    let folder = tempfile::tempdir_in(scratch).ok()?;
    let [input, output] = ["weighed.ptx", "weighed.cubin"].map(|it| folder.path().join(it));
    fs_err::write(&input, ptx).ok()?;
    let (program, target) = (script.find("ptxas").ok()?, cicc.job.value("-arch")?);
    let target = target.replace("compute", "sm");
    let mut steps = script.in_stage(Stage::Assemble);
    let ptxas = match steps.find(|it| it.job.has(cicc.output()) && !it.output().is_empty()) {
        Some(step) => Job { program, ..step.job.clone() }
            .without_pairs(&["-o"])
            .without(|it| it == cicc.output() || it == "--generate-line-info"),
        None => Job { program, arguments: Vec::new() }
            .with(["--gpu-name", &target])
            .with(cicc.job.has("--device-c").then_some("-c")),
    };
    let ptxas = ptxas.with(["--generate-line-info", &input.to_string_lossy()]);
    let named = ptxas.joined("-arch=").unwrap_or(&target);
    let generation = named.trim_matches(|it: char| !it.is_ascii_digit()).parse().ok()?;
    run_quietly(&ptxas.with_path("--output-file", &output)).ok()?;
    read(&fs_err::read(output).ok()?, generation)
}

fn read(cubin: &[u8], generation: u32) -> Option<Vec<Routine>> {
    let file = File::parse(cubin).ok()?;
    let mut routines = Vec::new();
    for (section, lines) in line_tables(&file)? {
        let (words, _) = file.section_by_index(section).ok()?.data().ok()?.as_chunks::<BYTES>();
        // A kernel's section also holds what it calls.
        let symbols = file.symbols().filter(|it| it.section_index() == Some(section));
        let mut starts: Vec<(usize, &str)> = symbols
            .filter(|it| it.kind() == SymbolKind::Text)
            .map(|it| (it.address() as usize / BYTES, it.name().unwrap_or_default()))
            .collect();
        starts.push((words.len(), ""));
        starts.sort_unstable();
        for pair in starts.windows(2).filter(|pair| !is_helper(pair[0].1)) {
            let decoder = Decoder { generation, start: pair[0].0, end: pair[1].0, starts: &starts };
            let decode = |(index, word): (usize, &[u8; BYTES])| {
                let row = lines.partition_point(|&(from, _)| from <= index).checked_sub(1);
                decoder.decode(index, u128::from_le_bytes(*word), row.map_or(0, |it| lines[it].1))
            };
            routines.push(
                (decoder.start..).zip(words.get(pair[0].0..pair[1].0)?).map(decode).collect(),
            );
        }
    }
    (!routines.is_empty()).then_some(routines)
}

/// The assembler's own routines have no PTX.
fn is_helper(name: &str) -> bool {
    name.contains("__cuda_sm")
}

/// Each instruction at which the line changes, with the new line.
type LineTable = Vec<(usize, u32)>;

/// Each sequence of rows starts at an address that is relocated to its section.
fn line_tables(file: &File) -> Option<Vec<(SectionIndex, LineTable)>> {
    let section = file.section_by_name(".debug_line")?;
    let mut relocations: Vec<_> = section.relocations().collect();
    relocations.sort_by_key(|it| it.0);
    let mut owners = relocations.into_iter().map(|(_, relocation)| {
        let RelocationTarget::Symbol(index) = relocation.target() else { return None };
        file.symbol_by_index(index).ok()?.section_index()
    });
    let (data, mut offset) = (section.data().ok()?, 0);
    let (mut tables, mut table) = (Vec::new(), Vec::new());
    while offset < data.len() {
        let program = DebugLine::new(data, LittleEndian)
            .program(DebugLineOffset(offset), 8, None, None)
            .ok()?;
        offset += program.header().unit_length() + size_of::<u32>();
        let mut rows = program.rows();
        while let Some((_, row)) = rows.next_row().ok()? {
            table
                .push((row.address() as usize / BYTES, row.line().map_or(0, |it| it.get() as u32)));
            if row.end_sequence() {
                tables.push((owners.next()??, std::mem::take(&mut table)));
            }
        }
    }
    Some(tables)
}

/// For one routine. Its numbers are those of the section's instructions.
struct Decoder<'a> {
    generation: u32,
    start: usize,
    end: usize,
    starts: &'a [(usize, &'a str)],
}

impl Decoder<'_> {
    fn decode(&self, index: usize, word: u128, line: u32) -> Instruction {
        let bits = |from: u32, count: u32| (word >> from) & ((1 << count) - 1);
        let (opcode, is_predicated) = (bits(0, 9) as u16, bits(12, 4) != ALWAYS);
        // In units of four bytes, from the next instruction.
        let high = (word << 46) as i128 >> 80;
        let distance = if self.generation < 90 { high } else { high << 8 | bits(16, 8) as i128 };
        let target = (index as i128 + 1 + distance / 4) as usize;
        let to = (self.start..self.end).contains(&target).then(|| target - self.start);
        let is_conditional = is_predicated || bits(87, 4) != ALWAYS;
        let flow = match (opcode, bits(32, 2)) {
            (BRANCH, IF_DIVERGED) => Flow::Onward,
            (BRANCH, IF_CONVERGED) => Flow::Branch { to, is_conditional },
            (BRANCH, mode) => Flow::Branch { to, is_conditional: is_conditional || mode != 0 },
            // The end of a long loop calls the code after it.
            (CALL, _) if to.is_some_and(|it| it > 0) => Flow::Branch { to, is_conditional },
            (CALL, _) => self.call(target),
            (EXIT | RETURN, _) => Flow::Branch { to: None, is_conditional },
            (JOIN, _) => Flow::Join,
            (INDIRECT_BRANCH, _) => Flow::Table,
            _ => Flow::Onward,
        };
        Instruction { line, opcode, is_predicated, flow }
    }

    fn call(&self, target: usize) -> Flow {
        match self.starts.windows(2).find(|pair| pair[0].0 == target && is_helper(pair[0].1)) {
            Some(pair) if is_rarely_called(pair[0].1) => Flow::SlowPath,
            Some(pair) => Flow::Helper((pair[1].0 - pair[0].0) as u32),
            None => Flow::Onward,
        }
    }
}
