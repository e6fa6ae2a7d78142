//! Weighs the lines of an optimised module, by a guess of each instruction's machine code.
//!
//! Markers have left their loops and arms by then, so they cannot be the anchors. An instruction
//! that stays in its place serves instead: all its copies run as often as the original's region.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use lanecount_cfg::{Graph, Node};
use lanecount_counting::weights::{
    AnchorId, BlockCode, Code, Comparison, OwnFiles, Relation, is_rarely_called, weigh,
};
use lanecount_counting::with_callers;
use lanecount_profile::device::{
    self, Detail, FunctionMap, Manifest, PackedMap, Position, RegionKind, Shape, Site,
};

use crate::Result;
use crate::debug_info::DebugInfo;
use crate::syntax::{Block, Callee, Function, Module, Statement};
use crate::unit::Measured;

/// An operation at a position of a file, or a kernel's entry under its name.
type Key = (Position, &'static str, String);

const ENTRY: Position = Position { line: 0, column: 0 };

/// From those that the optimiser is least likely to merge, move or replace.
const ANCHORS: [&[&str]; 4] = [
    &["store", "atomicrmw"],
    &["fadd", "fsub", "fmul", "fdiv", "fcmp"],
    &["xor", "and", "or", "lshr", "ashr", "sdiv", "udiv", "srem", "urem", "mul", "shl"],
    &["icmp"],
];

/// The sites of the instructions before optimisation.
#[derive(Default)]
pub struct Originals {
    index_of: BTreeMap<Key, u32>,
    sites: Vec<Vec<u32>>,
}

fn key_of(instruction: &Statement, debug_info: &DebugInfo) -> Option<(Key, u8)> {
    let opcode = instruction.opcode();
    let mut ranked =
        ANCHORS.iter().zip(1..).flat_map(|(it, rank)| it.iter().map(move |it| (it, rank)));
    let (opcode, rank) = ranked.find(|it| *it.0 == opcode)?;
    let location = debug_info.own_location(instruction)?;
    Some(((location.position, *opcode, location.path.into()), rank))
}

/// Finds the site that has the waves of an instruction.
struct Sites<'a> {
    blocks: &'a [device::Block],
    /// Those of the function's own text, each after those around it.
    regions: Vec<(Range<Position>, Option<Site>)>,
}

impl<'a> Sites<'a> {
    fn of(map: &'a FunctionMap) -> Self {
        let regions = match &map.shape {
            Shape::Blocks { blocks, .. } => return Self { blocks, regions: Vec::new() },
            Shape::Regions { regions, .. } => &regions[..],
            Shape::NeverCompiled { .. } => &[],
        };
        // All of a macro's instructions are at its use, whatever its own branches do.
        let branches = regions.iter().filter(|it| matches!(it.kind, RegionKind::Branch { .. }));
        let branching: HashSet<u32> = branches.map(|it| it.file).collect();
        let own = regions.iter().filter(|it| it.file == 0).filter_map(|it| match it.kind {
            RegionKind::Code => Some((it.start..it.end, it.count.waves)),
            RegionKind::Expansion { file } if branching.contains(&file) => {
                Some((it.start..it.end, None))
            }
            _ => None,
        });
        let mut regions = Vec::from_iter(own);
        regions.sort_by_key(|(span, _)| (span.start, Reverse(span.end)));
        Self { blocks: &[], regions }
    }

    fn at(&self, block: usize, position: Position) -> Option<Site> {
        if let Some(block) = self.blocks.get(block) {
            return block.count.waves;
        }
        let started = self.regions.partition_point(|it| it.0.start <= position);
        self.regions[..started].iter().rfind(|it| it.0.contains(&position))?.1
    }
}

impl Originals {
    pub fn add(&mut self, Measured { function, map, debug_info, .. }: &Measured) {
        if map.detail != Detail::Waves {
            return;
        }
        let mut add = |key: Key, site: Option<Site>| {
            let Some(site) = site else { return };
            let index = *self.index_of.entry(key).or_insert_with(|| {
                self.sites.push(Vec::new());
                self.sites.len() as u32 - 1
            });
            self.sites[index as usize].push(map.first_site + site.0);
        };
        add((ENTRY, "", function.name().into()), map.entry.waves.filter(|_| map.kernel));
        let sites = Sites::of(map);
        for (place, instruction) in function.places() {
            if let Some((key, _)) = key_of(instruction, debug_info) {
                let site = sites.at(place.block, key.0);
                add(key, site);
            }
        }
    }

    pub fn weigh(&self, module: &Module, relocatable: bool, manifest: &mut Manifest) -> Result<()> {
        if self.sites.is_empty() {
            return Ok(());
        }
        let Ok(mut map) = manifest.map.unpack() else { return Ok(()) };
        let functions = callable(module, relocatable);
        let mut weigher = Weigher {
            originals: self,
            debug_info: DebugInfo::read(module),
            files: OwnFiles::of(&map.files),
            index_of: functions.iter().map(|it| it.name()).zip(0..).collect(),
        };
        let codes: Vec<Code> =
            functions.iter().map(|it| weigher.code(it)).collect::<Result<_>>()?;
        let weights = weigh(&codes, |anchor| self.sites[anchor.index as usize].clone());
        map.build.get_or_insert_default().weights = Some(weights);
        manifest.map = PackedMap::pack(&map);
        Ok(())
    }
}

/// A function that was inlined into all its callers is still in the module, and never runs.
fn callable(module: &Module, relocatable: bool) -> Vec<&Function> {
    let is_indirect = |it: &Statement| it.call().is_some_and(|it| it.callee == Callee::Indirect);
    if relocatable || module.functions().flat_map(Function::instructions).any(is_indirect) {
        return module.functions().collect();
    }
    let kernels = module.functions().filter(|it| it.is_kernel()).map(Function::name);
    let reached = with_callers(kernels, module.calls().map(|(caller, callee)| (callee, caller)));
    module.functions().filter(|it| reached.contains(it.name())).collect()
}

struct Weigher<'a> {
    originals: &'a Originals,
    debug_info: DebugInfo,
    files: OwnFiles,
    index_of: HashMap<&'a str, usize>,
}

impl Weigher<'_> {
    fn code(&mut self, function: &Function) -> Result<Code> {
        let mut successors = function.targets()?;
        let mut line = self.line_of(&function.header);
        let mut blocks = Vec::with_capacity(successors.len());
        for (block, targets) in function.blocks.iter().zip(&mut successors) {
            let mut code = BlockCode::default();
            for instruction in &block.instructions {
                let (callee, cost) = (instruction.callee_name(), instructions(instruction));
                if cost == 0.0 {
                    continue;
                }
                line = self.line_of(instruction).or(line);
                code.costs.push((line, cost));
                code.calls.extend(callee.and_then(|it| Some((line, *self.index_of.get(it)?))));
                code.is_rare |= callee.is_some_and(is_rarely_called);
                let key = key_of(instruction, &self.debug_info);
                code.anchors.extend(key.and_then(|(key, rank)| self.anchor(&key, rank)));
            }
            code.is_rare |= block.terminator().opcode() == "unreachable";
            code.is_remainder = block.name.contains(".epil") || block.name.contains(".prol");
            code.unlikely = rare_outcome(block).map(|it| Node::new(targets[usize::from(!it)]));
            targets.sort_unstable();
            targets.dedup();
            blocks.push(code);
        }
        blocks[0].anchors.extend(self.anchor(&(ENTRY, "", function.name().into()), 0));
        Ok(Code { graph: Graph::new(&successors, |_| false), blocks: blocks.into() })
    }

    fn anchor(&self, key: &Key, rank: u8) -> Option<AnchorId> {
        Some(AnchorId { rank, index: *self.originals.index_of.get(key)? })
    }

    fn line_of(&mut self, statement: &Statement) -> Option<(u32, u32)> {
        let mut chain = self.debug_info.locations(statement);
        chain.find_map(|it| Some((self.files.index(it.path)?, it.position.line)))
    }
}

/// About how many machine instructions it becomes, on their usual path.
fn instructions(instruction: &Statement) -> f64 {
    const FREE: [&str; 6] = [
        "@lanecount.",
        "@llvm.lifetime.",
        "@llvm.assume",
        "@llvm.experimental.",
        "@llvm.dbg.",
        "@llvm.fabs.",
    ];
    // Our own values feed markers.
    if instruction.text.starts_with("%lanecount.") {
        return 0.0;
    }
    let has = |word: &str| instruction.has(word);
    match instruction.opcode() {
        "phi" | "alloca" | "bitcast" | "addrspacecast" | "trunc" | "freeze" | "fneg" => 0.0,
        "extractvalue" | "insertvalue" | "extractelement" | "insertelement" | "unreachable" => 0.0,
        "zext" | "sext" => 0.25,
        "getelementptr" => 0.75,
        "sdiv" | "udiv" | "srem" | "urem" => {
            let divisor = instruction.text.split(", ").nth(1).unwrap_or_default();
            if divisor.starts_with('%') { 22.0 } else { 4.0 }
        }
        "fdiv" if has("arcp") || has("fast") => 2.0,
        "fdiv" if has("double") => 16.0,
        "fdiv" => 10.0,
        // Most are fused with an addition.
        "fmul" if has("contract") || has("fast") => 0.4,
        "mul" if has("i64") => 3.0,
        "add" | "sub" | "shl" | "icmp" if has("i64") => 1.5,
        "br" if instruction.condition().is_some() => 1.5,
        "br" => 0.25,
        "call" => match instruction.callee_name().unwrap_or_default() {
            name if FREE.iter().any(|it| name.starts_with(it)) => 0.0,
            name if name.contains("sqrt") && !name.contains("approx") => 10.0,
            _ => 1.0,
        },
        _ => 1.0,
    }
}

/// For a block whose branch tests for a special value, the condition's value for that.
fn rare_outcome(block: &Block) -> Option<bool> {
    let condition = block.terminator().condition()?;
    let test = block.instructions.iter().rfind(|it| it.defined() == Some(condition))?;
    let is_float = test.opcode() == "fcmp";
    let relation = test.tokens().find_map(|it| match it.text {
        "eq" | "oeq" | "ueq" => Some(Relation::Equal),
        "ne" | "one" | "une" => Some(Relation::Unequal),
        "olt" | "ole" | "ult" | "ule" | "slt" | "sle" => Some(Relation::Less),
        "ogt" | "oge" | "ugt" | "uge" | "sgt" | "sge" => Some(Relation::Greater),
        "uno" => Some(Relation::NotANumber),
        _ => None,
    })?;
    let right = test.text.split(", ").nth(1)?;
    let constant = match right.strip_prefix("0x") {
        Some(bits) => u64::from_str_radix(bits, 16).ok().map(f64::from_bits),
        None => right.parse().ok(),
    };
    Comparison { relation, is_float, constant }.rare_outcome()
}
