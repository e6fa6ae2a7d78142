//! Prepares a module of OpenMP device code, fresh from the front end, for counters on its blocks.
//!
//! Clang's own coverage is wrong inside OpenMP's constructs: a loop's body gets the count of its
//! threads, and a construct that is not outlined gets no regions. Blocks are exact, but the code that
//! shares work out bears the lines of the directive and of the loop's header. That code loses its
//! lines here, so a loop's header counts its iterations, and a `target` directive its threads.

use std::collections::{HashMap, HashSet};

use lanecount_profile::device::{Count, FunctionMap, Position, Region, RegionKind, Shape, Term};

use crate::Result;
use crate::debug_info::DebugInfo;
use crate::syntax::{Callee, Edits, Function, Module, Statement};

/// Marks a module that is built in coverage mode, though its counters are on blocks.
pub(crate) const FOR_COVERAGE: &str = "@__lanecount_for_coverage";

/// Calls of the OpenMP runtime that lie exactly where their directive does, even in a macro.
const OPENERS: [&str; 3] = ["@__kmpc_target_init", "@__kmpc_parallel_", "_static_init_"];

/// Under `-g` a region's code is in a function with this name, behind a wrapper.
const BEHIND_WRAPPER: &str = "_debug__";
const OUTLINED: [&str; 2] = ["omp_outlined", BEHIND_WRAPPER];
/// Starts the name of a target region's function, also that of the host's copy.
const TARGET_REGION: &str = "__omp_offloading_";

type Line<'a> = (&'a str, u32);

/// `text` must have line tables, and its values' names. `source` reads a file.
pub fn prepare_openmp(
    text: &str,
    is_for_coverage: bool,
    source: impl Fn(&str) -> String,
) -> Result<String> {
    let mut module = Module::parse(text)?;
    let debug_info = DebugInfo::read(&module);
    let mut scaffolding = Scaffolding::default();
    module.functions().for_each(|function| scaffolding.note(function, &debug_info, &source));

    let generic = generic_environments(&module);
    let mut outlined = HashSet::new();
    for function in module.functions_mut() {
        let Some(scope) = function.header.after("!dbg").map(String::from) else {
            skip_counters(function);
            continue;
        };
        keep_generic(function, &scope, &generic);
        let has_lines = scaffolding.hide(function, &scope, &debug_info);
        if OUTLINED.iter().any(|part| function.name().contains(part)) && !function.is_kernel() {
            outlined.insert(scope);
            if !has_lines {
                skip_counters(function);
            }
        }
    }
    // An outlined function is declared on its directive's line.
    for node in module.statements_mut() {
        if node.defined().is_some_and(|name| outlined.contains(name)) {
            node.rewrite(|previous, _| (previous == "line:").then_some("0"));
        }
    }
    module.link(include_str!("../templates/openmp.ll"));
    if is_for_coverage {
        module.link(&format!("{FOR_COVERAGE} = weak hidden addrspace(1) constant i8 1"));
    }
    Ok(module.to_string())
}

#[derive(Default)]
struct Scaffolding<'a> {
    /// By file.
    directives: HashMap<&'a str, HashSet<u32>>,
    /// With their columns.
    openers: HashSet<(Line<'a>, u32)>,
    /// How many of OpenMP's loops each line is inside. A header is inside its own.
    depths: HashMap<Line<'a>, usize>,
}

impl<'a> Scaffolding<'a> {
    fn note(
        &mut self,
        function: &Function,
        debug_info: &'a DebugInfo,
        source: impl Fn(&str) -> String,
    ) {
        for (block, depth) in function.blocks.iter().zip(loop_depths(function)) {
            let is_header = block.name.contains("omp.inner.for.cond");
            for instruction in &block.instructions {
                let Some(at) = debug_info.locations(instruction).next() else { continue };
                let line = (at.path, at.position.line);
                self.directives.entry(at.path).or_insert_with(|| directives(&source(at.path)));
                if callee(instruction)
                    .is_some_and(|name| OPENERS.iter().any(|it| name.contains(it)))
                {
                    self.openers.insert((line, at.position.column));
                }
                let deepest = self.depths.entry(line).or_default();
                *deepest = (depth + usize::from(is_header)).max(*deepest);
            }
        }
    }

    /// Returns whether any instruction keeps its line.
    fn hide(&self, function: &mut Function, scope: &str, debug_info: &DebugInfo) -> bool {
        let (depths, nowhere) =
            (loop_depths(function), format!("!DILocation(line: 0, scope: {scope})"));
        let has_loops = depths.iter().any(|&depth| depth > 0);
        let is_wrapper = function.instructions().filter_map(callee).any(|name| {
            name.trim_end_matches(|it: char| it == '.' || it.is_ascii_digit())
                .ends_with(BEHIND_WRAPPER)
        });
        let mut has_lines = false;
        for (block, depth) in function.blocks.iter_mut().zip(depths) {
            for instruction in &mut block.instructions {
                let Some(at) = debug_info.locations(instruction).next() else { continue };
                let line = (at.path, at.position.line);
                let is_scaffolding = is_wrapper
                    || callee(instruction).is_some_and(|it| it.starts_with("@__kmpc_"))
                    || self.directives[at.path].contains(&line.1)
                    || self.openers.contains(&(line, at.position.column))
                    || (has_loops && depth < self.depths[&line]);
                if is_scaffolding {
                    instruction.rewrite(|previous, _| (previous == "!dbg").then_some(&nowhere));
                } else {
                    has_lines |= !instruction.is_terminator();
                }
            }
        }
        has_lines
    }
}

fn callee(instruction: &Statement) -> Option<&str> {
    match instruction.call()?.callee {
        Callee::Named(name) => Some(name),
        _ => None,
    }
}

/// For each block. Clang lays a loop out as its test, its body, its step and its end.
fn loop_depths(function: &Function) -> Vec<usize> {
    let mut depth = 0_usize;
    let next = |name: &str| {
        if name.contains("omp.inner.for.body") {
            depth += 1;
        } else if name.contains("omp.inner.for.inc") {
            depth = depth.saturating_sub(1);
        }
        depth
    };
    function.blocks.iter().map(|block| &*block.name).map(next).collect()
}

/// The lines that OpenMP's directives take up.
fn directives(source: &str) -> HashSet<u32> {
    let (mut lines, mut continues) = (HashSet::new(), false);
    for (number, line) in (1..).zip(source.lines()) {
        let words = line.trim_start().strip_prefix('#').unwrap_or_default().split_whitespace();
        if continues || words.take(2).eq(["pragma", "omp"]) {
            lines.insert(number);
            continues = line.trim_end().ends_with('\\');
        }
    }
    lines
}

/// For the runtime's own functions, and those that the compiler made up.
fn skip_counters(function: &mut Function) {
    let group = function.header.tokens().map(|it| it.text).find(|it| it.starts_with('#'));
    if let Some(group) = group.map(String::from) {
        let with = format!("skipprofile {group}");
        function.header.rewrite(|_, token| (token == group).then_some(&with));
    }
}

/// The variables that describe generic kernels. Their first field says so.
fn generic_environments(module: &Module) -> HashSet<String> {
    let generic = module.statements().filter(|it| it.after("i8") == Some("1"));
    let names = generic.filter_map(Statement::defined);
    names.filter(|name| name.contains("_kernel_environment")).map(String::from).collect()
}

/// The optimiser may have all threads run a generic kernel's sequential code, and guard only its
/// stores. Each of them would then count. A call that it cannot see through rules that out.
fn keep_generic(kernel: &mut Function, scope: &str, generic: &HashSet<String>) {
    let starts = |it: &&Statement| callee(it) == Some(OPENERS[0]);
    let start = kernel.instructions().find(starts);
    if !start.is_some_and(|start| start.tokens().any(|it| generic.contains(it.text))) {
        return;
    }
    let Some(block) = kernel.blocks.iter().position(|it| it.name.contains("user_code.entry"))
    else {
        return;
    };
    let mut edits = Edits::default();
    let call = format!("call void @lanecount.opaque(), !dbg !DILocation(line: 0, scope: {scope})");
    edits.insert(kernel.body_start(block), call);
    edits.apply(kernel);
}

pub(crate) fn is_target_region(function: &str) -> bool {
    function.contains(TARGET_REGION)
}

/// Takes target regions out of the host's map. The host's copies run only if offloading fails, and
/// the function around a region would otherwise give its own count to the region's lines.
pub(crate) fn leave_to_device(functions: &mut Vec<FunctionMap>) {
    let copies: Vec<_> = functions.extract_if(.., |it| is_target_region(&it.name)).collect();
    for copy in copies {
        let Shape::Regions { files: own_files, regions } = &copy.shape else { continue };
        let Some(body) = regions.iter().find(|region| region.file == 0) else { continue };
        for function in functions.iter_mut() {
            let Shape::Regions { files, regions } = &mut function.shape else { continue };
            let holds = |it: &Region| it.file == 0 && it.start < body.start && body.end <= it.end;
            let is_skipped = |it: &Region| holds(it) && it.kind == RegionKind::Skipped;
            if files[0] == own_files[0]
                && regions.iter().any(holds)
                && !regions.iter().any(is_skipped)
            {
                let start = Position { column: 1, ..body.start };
                let count = Count { lanes: Term::Zero, waves: None };
                regions.push(Region {
                    file: 0,
                    start,
                    end: body.end,
                    kind: RegionKind::Skipped,
                    count,
                });
            }
        }
    }
}
