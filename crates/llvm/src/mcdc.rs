//! MC/DC, from the vector numbers that clang's front end works out under `-fcoverage-mcdc`.
//!
//! This runs before counters are placed, and changes no control flow. On the device, a decision
//! whose vectors follow from its branches' counts loses its code. Any other passes its number to a
//! function that stays opaque while the optimiser works.

use std::collections::BTreeMap;

use lanecount_counting::fill;
use lanecount_profile::coverage::{Mapping, Sources, Unclear};
use lanecount_profile::device::{Decision, NotMeasured, Shape, SourceMap, Term};
use lanecount_profile::name_hash;

use crate::coverage_records::CoverageRecords;
use crate::increments::Names;
use crate::syntax::{Callee, Edits, Function, Kind, Module, Statement, value_of};
use crate::{FileRole, Options, Result};

const VECTOR: &str = "@lanecount.vector";
const DECLARATION: &str = r#"declare void @lanecount.vector(i32) nocallback nofree nosync nounwind willreturn inaccessiblememonly "call-inline-cost"="0""#;
const INTRINSICS: &str = "@llvm.instrprof.mcdc.";
const UPDATE: &str = "@llvm.instrprof.mcdc.tvbitmap.update";
/// The host keeps LLVM's bitmaps for `llvm-cov`. Under this name, counting leaves their calls alone.
const KEPT: &str = "@lanecount.kept.mcdc.";

#[derive(Default)]
pub struct Mcdc {
    pub is_wanted: bool,
    paths: Vec<String>,
    /// By the hash of the function's name.
    functions: BTreeMap<u64, Followed>,
    /// How many vectors have a site.
    pub vectors: u32,
}

struct Followed {
    mapping: Mapping,
    /// For each decision with sites, by its first bit, the first of them among [`Mcdc::vectors`].
    first_vectors: BTreeMap<u32, u32>,
}

impl Mcdc {
    /// It does nothing unless the outline asks for decisions.
    pub fn follow(module: &mut Module, options: &Options) -> Result<Self> {
        if options.outline.build.as_ref().is_none_or(|build| build.decisions.is_none()) {
            return Ok(Self::default());
        }
        let is_host = options.target == SourceMap::HOST;
        let (names, mut coverage) = (Names::read(module), CoverageRecords::read(module)?);
        let mut mcdc = Self { is_wanted: true, paths: coverage.paths.clone(), ..Self::default() };
        let mut sources = Sources::new(&coverage.paths);
        let is_measured = |mapping: &Mapping| {
            let path = mapping.files.first().and_then(|&file| coverage.paths.get(file as usize));
            path.is_some_and(|path| (options.role_of)(path.as_ref()) != FileRole::Ignored)
        };
        for function in module.functions_mut() {
            let name = function.instructions().find_map(|call| names.get(name_variable(call)?));
            let Some(hash) = name.map(name_hash) else { continue };
            let record = coverage.functions.remove(&hash);
            let Some(mapping) = record.map(|it| it.mapping).filter(is_measured) else { continue };
            let mut first_vectors = BTreeMap::new();
            for decision in mapping.decisions(&mapping.regions, &mut sources).iter().flatten() {
                let Some((first_bit, paths)) = decision.first_bit.zip(decision.paths()) else {
                    continue;
                };
                // On the host an exception may leave a condition, which clang then counts as false.
                // Before 20, it gives a constant no counts at all.
                let has_counts = decision.conditions.iter().all(|it| it.arms != [Term::Zero; 2]);
                if is_host || !has_counts || !paths.is_tree() {
                    first_vectors.insert(first_bit, mcdc.vectors);
                    mcdc.vectors += paths.vectors;
                }
            }
            pass_on_numbers(function, &first_vectors, is_host);
            mcdc.functions.insert(hash, Followed { mapping, first_vectors });
        }
        if mcdc.vectors > 0 {
            module.link(DECLARATION);
        }
        Ok(mcdc)
    }

    /// Gives the finished map its decisions. The vectors' sites start at `first_site`.
    pub fn describe(&self, map: &mut SourceMap, first_site: u32) {
        let (mut sources, mut all) = (Sources::new(&self.paths), Vec::new());
        for (function, index) in map.functions.iter().zip(0..) {
            let followed = self.functions.get(&name_hash(function.name.as_bytes()));
            let (Some(followed), Shape::Regions { files, regions }) = (followed, &function.shape)
            else {
                continue;
            };
            for decision in followed.mapping.decisions(regions, &mut sources) {
                match decision {
                    Ok(mut decision) => {
                        let first =
                            decision.first_bit.and_then(|bit| followed.first_vectors.get(&bit));
                        decision.first_vector = first.map(|first| first_site + first);
                        decision.span.file = files[decision.span.file as usize];
                        all.push(Decision { function: index, ..decision });
                    }
                    Err(Unclear(span)) => {
                        let path = &map.files[files[span.file as usize] as usize].path;
                        map.not_measured.push(NotMeasured::of_decision(
                            path,
                            span.start.line,
                            Unclear::WHY,
                        ));
                    }
                }
            }
        }
        map.build
            .iter_mut()
            .for_each(|build| build.decisions = self.is_wanted.then(|| all.clone()));
    }

    /// Ends a module of the host's. The vectors' counts start at `first_word` of a thread's block.
    pub fn finish_host(&self, mut module: Module, first_word: u32) -> String {
        let template = include_str!("../templates/vector_host.ll");
        define(
            &mut module,
            self.vectors,
            &fill(template, &[("vectors", &self.vectors), ("first_word", &first_word)]),
        );
        let text = module.to_string();
        if self.is_wanted { text.replace(KEPT, INTRINSICS) } else { text }
    }
}

/// For the optimised module of a device. The variable `flags` starts with a byte for each vector.
pub fn define_flags(module: &mut Module, vectors: u32, flags: &str) {
    let template = include_str!("../templates/vector_device.ll");
    define(module, vectors, &fill(template, &[("vectors", &vectors), ("flags", &flags)]));
}

fn define(module: &mut Module, vectors: u32, definition: &str) {
    if vectors > 0 {
        module.remove_statements(|statement| statement.declared() == Some(VECTOR));
        module.link(definition);
    }
}

/// The variable with the function's profile name, if this is a call for MC/DC.
fn name_variable(call: &Statement) -> Option<&str> {
    let mut globals =
        call.text.contains(INTRINSICS).then(|| call.tokens())?.filter(|it| it.kind == Kind::Global);
    globals.next().filter(|callee| callee.text.starts_with(INTRINSICS))?;
    Some(globals.next()?.text)
}

fn pass_on_numbers(
    function: &mut Function,
    first_vectors: &BTreeMap<u32, u32>,
    keeps_bitmap: bool,
) {
    let mut edits = Edits::default();
    for (at, (place, statement)) in function.places().enumerate() {
        let Some(call) = name_variable(statement).and_then(|_| statement.call()) else { continue };
        if let (Callee::Named(UPDATE), [_, _, first_bit, number]) =
            (call.callee, &call.arguments[..])
            && let Some(first) =
                value_of(first_bit).parse().ok().and_then(|bit| first_vectors.get(&bit))
        {
            let (own, of_unit) =
                (format!("%lanecount.path.{at}"), format!("%lanecount.vector.{at}"));
            edits.insert(place, format!("{own} = load i32, {number}, align 4"));
            edits.insert(place, format!("{of_unit} = add i32 {own}, {first}"));
            edits.insert(place, format!("call void {VECTOR}(i32 {of_unit})"));
        }
        if keeps_bitmap {
            edits.insert(place, statement.text.replacen(INTRINSICS, KEPT, 1));
        }
        edits.remove(place);
    }
    edits.apply(function);
}
