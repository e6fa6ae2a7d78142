//! Makes the counters that clang places in host code exact under threads, and gives them a map.
//!
//! LLVM's own are shared by all threads, which lose counts or wait for each other. Ours are each
//! thread's own. LLVM's stay for `llvm-cov`, and the runtime adds to them before they are written.

use std::collections::{HashMap, HashSet};

use lanecount_counting::{fill, never_compiled};
use lanecount_profile::device::{Build, Detail, Manifest, Mode, RecordLayout, SourceMap};
use lanecount_profile::name_hash;

use crate::coverage_records::CoverageRecords;
use crate::debug_info::DebugInfo;
use crate::increments::{self, Names};
use crate::map::Mapper;
use crate::mcdc::Mcdc;
use crate::syntax::{Block, Edits, Module, Statement, escape};
use crate::{Options, Result, openmp, purity};

/// A block's counts follow its link and its thread.
const HEAD_WORDS: u32 = 2;

/// `text` is what clang's front end wrote. Functions in ignored files lose their counters.
pub fn count_host(text: &str, options: &Options) -> Result<String> {
    let mut module = Module::parse(text)?;
    let mcdc = Mcdc::follow(&mut module, options)?;
    let (names, mut coverage) = (Names::read(&module), CoverageRecords::read(&module)?);
    let no_lines = DebugInfo::default();
    let mut mapper =
        Mapper::new(&Options { detail: Detail::Lanes, ..*options }, &no_lines, &coverage.paths);
    let (mut functions, mut records, mut unwanted) = (Vec::new(), Vec::new(), HashSet::new());
    let (mut sites, mut kept, mut counting) = (0, String::new(), Vec::new());
    for function in module.functions_mut() {
        let increments = increments::find(function)?;
        let Some(counters) = increments.first().map(|it| &it.counters) else { continue };
        if increments.iter().any(|increment| increment.counters != *counters) {
            return Err(function.header.error("this function holds another one's counters"));
        }
        let name = names.of(counters, function)?;
        let (variable, mapping) =
            coverage.functions.remove(&name_hash(name)).map(|it| (it.variable, it.mapping)).unzip();
        unwanted.extend(variable.clone().filter(|_| openmp::is_target_region(function.name())));
        let mapped =
            mapping.map(|it| mapper.regions(name, function, &increments, it)).transpose()?;
        let mut edits = Edits::default();
        increments.iter().for_each(|increment| edits.remove(increment.place));
        let Some((mut map, _)) = mapped.flatten() else {
            edits.apply(function);
            unwanted.extend(variable);
            continue;
        };
        for increment in &increments {
            let (word, step) =
                (HEAD_WORDS + sites + increment.index, increment.step.as_deref().unwrap_or("1"));
            edits.insert(
                increment.place,
                format!("call void @lanecount.count(i64 {word}, i64 {step})"),
            );
        }
        edits.apply(function);
        counting.push(function.name().into());

        // LLVM makes a function's record where it first meets an increment, also in dead code.
        let (variable, hash, length) = (&counters.variable, counters.hash, counters.length);
        let call = format!(
            "call void @llvm.instrprof.increment(ptr {variable}, i64 {hash}, i32 {length}, i32 0)"
        );
        kept += &format!("  {call}\n");
        function.blocks.push(Block::new(
            "lanecount.dead",
            [&call, "unreachable"].map(Statement::instruction).into(),
        ));
        let (name, detail) = (name.into(), Detail::Lanes);
        records.push(RecordLayout {
            name,
            hash,
            detail,
            has_uniform: false,
            first_site: sites,
            counters: length,
        });
        map.first_site = sites;
        functions.push(map);
        sites += length;
    }
    let name_of: HashMap<u64, &[u8]> = names.all().map(|name| (name_hash(name), name)).collect();
    for (hash, record) in coverage.functions {
        match name_of.get(&hash).and_then(|name| mapper.never_emitted(name, record.mapping)) {
            Some(map) => functions.push(map),
            None => unwanted.extend([record.variable]),
        }
    }
    openmp::leave_to_device(&mut functions);
    purity::withdraw(&mut module, counting);
    module.remove_variables(&unwanted);
    functions.extend(never_compiled(&options.outline.functions, &functions));
    if functions.is_empty() && options.outline.not_measured.is_empty() {
        return Ok(module.to_string());
    }

    let compile_time = options.outline.build.clone().unwrap_or_default().compile_time;
    let mut map = SourceMap {
        files: mapper.into_files().into_list(),
        functions,
        not_measured: options.outline.not_measured.clone(),
        build: Some(Build { compile_time, ..(options.build)() }),
        ..SourceMap::empty(SourceMap::HOST, 1, Mode::Coverage)
    };
    mcdc.describe(&mut map, sites);
    let (first_vector, sites) = (HEAD_WORDS + sites, sites + mcdc.vectors);
    let manifest =
        Manifest { sites, records, ..Manifest::of_map(&map, options.raw_version) }.with_length();
    module.link(&fill(
        include_str!("../templates/host.ll"),
        &[
            ("words", &(HEAD_WORDS + sites)),
            ("sites", &sites),
            ("length", &manifest.len()),
            ("manifest", &escape(&manifest)),
            ("increments", &kept),
        ],
    ));
    module.keep_in_link("@lanecount.unit");
    Ok(mcdc.finish_host(module, first_vector))
}
