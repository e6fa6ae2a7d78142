//! One translation unit for one target: which functions are measured, and where their counts go.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use lanecount_counting::{FileRole, MarkMap, Need, fill, never_compiled};
use lanecount_profile::device::{
    Bank, Build, Detail, FunctionMap, Manifest, Measure, Mode, Reading, RecordLayout, SlotUse,
    SourceMap,
};
use lanecount_profile::{Flags, name_hash};

use crate::coverage_records::CoverageRecords;
use crate::debug_info::{self, DebugInfo};
use crate::increments::{self, Increment, Names};
use crate::map::{Mapper, Needs, Probe};
use crate::mcdc::Mcdc;
use crate::plain::Plain;
use crate::syntax::{Edits, Function, Module};
use crate::target::Family;
use crate::{Result, descriptor, sections};

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Unique among the units of a program, and the same for each target of a unit.
    pub unit_id: u64,
    /// Such as `sm_90` or `gfx90a`.
    pub target: &'a str,
    pub wave_size: u32,
    /// The raw version that the compiler's own tools read.
    pub raw_version: u32,
    pub detail: Detail,
    /// Every counter is to tell the lanes of full waves too, for an optimiser or for LLVM's tools.
    pub wants_uniform: bool,
    pub sample_bits: u32,
    pub survive_crash: bool,
    /// Calls may reach other units.
    pub relocatable: bool,
    /// No host object will carry the manifest.
    pub device_only: bool,
    /// The line tables are there for our sake alone.
    pub drop_debug_info: bool,
    /// The source's files and functions. Those that clang has not mapped were never compiled.
    pub outline: &'a SourceMap,
    /// Is asked once every file has been given its role.
    pub build: &'a dyn Fn() -> Build,
    pub role_of: &'a dyn Fn(&Path) -> FileRole,
}

/// A module that is ready for the compiler's back end.
pub struct Lowered {
    pub text: String,
    pub manifest: Manifest,
}

/// A function with the places at which it is counted.
pub(crate) struct Measured<'a> {
    pub function: &'a mut Function,
    pub increments: &'a [Increment],
    pub probes: &'a [Probe],
    pub map: &'a FunctionMap,
    /// For each counter, and then each probe.
    pub needs: &'a [Need],
    /// What else is to change in the function.
    pub edits: Edits,
    pub names: &'a Names,
    pub debug_info: &'a DebugInfo,
}

/// Maps each wanted function and hands it to `lower`, and strips the others of their increments.
/// The manifest still lacks its arrays.
pub(crate) fn measure(
    module: &mut Module,
    options: &Options,
    mut lower: impl FnMut(Measured) -> Result<()>,
) -> Result<Manifest> {
    let family = Family::of(module)?;
    let mcdc = Mcdc::follow(module, options)?;
    let names = Names::take(module);
    let version_word = sections::define_version(module, family, options.raw_version);
    let mut coverage = CoverageRecords::read(module)?;
    let debug_info = DebugInfo::read(module);
    let mut mapper = Mapper::new(options, &debug_info, &coverage.paths);
    let mut functions = Vec::new();
    let mut records = Vec::new();
    let mut unwanted = HashSet::new();
    let mut sites = 0;
    let mut mark_map = options.survive_crash.then(MarkMap::default);

    for function in module.functions_mut() {
        let increments = increments::find(function)?;
        let Some(counters) = increments.first().map(|increment| &increment.counters) else {
            continue;
        };
        if increments.iter().any(|increment| increment.counters != *counters) {
            return Err(function.header.error("this function holds another one's counters"));
        }
        let name = names.of(counters, function)?;
        let (variable, mapping) =
            coverage.functions.remove(&name_hash(name)).map(|r| (r.variable, r.mapping)).unzip();
        let mapped = match mapping {
            Some(mapping) => mapper.regions(name, function, &increments, mapping)?,
            // Clang maps no code that has no source, such as an implicit constructor.
            None if !coverage.paths.is_empty() => None,
            None => mapper.blocks(name, function, &increments)?,
        };
        let Some((mut map, probes)) = mapped else {
            let mut edits = Edits::default();
            increments.iter().for_each(|increment| edits.remove(increment.place));
            edits.apply(function);
            unwanted.extend(variable);
            continue;
        };
        map.first_site = sites;
        let needs = Needs::of(&map, &increments, probes.len(), options.wants_uniform);
        records.push(RecordLayout {
            name: name.into(),
            hash: counters.hash,
            detail: map.detail,
            has_uniform: needs.has_uniform,
            first_site: sites,
            counters: counters.length,
        });
        let mut edits = Edits::default();
        if let Some(mark_map) = &mut mark_map {
            let (starts, lines) = mapper.stretches(function);
            let first = mark_map.add(&map, starts.len() as u32, lines);
            for (start, mark) in starts.into_iter().zip(first..) {
                edits.insert(start, format!("call void @lanecount.reach(i64 {mark})"));
            }
        }
        lower(Measured {
            function,
            increments: &increments,
            probes: &probes,
            map: &map,
            needs: &needs.of_sites,
            edits,
            names: &names,
            debug_info: &debug_info,
        })?;
        functions.push(map);
        sites += counters.length + probes.len() as u32;
    }

    let name_of: HashMap<u64, &[u8]> = names.all().map(|name| (name_hash(name), name)).collect();
    for (hash, record) in coverage.functions {
        match name_of.get(&hash).and_then(|name| mapper.never_emitted(name, record.mapping)) {
            Some(map) => functions.push(map),
            None => unwanted.extend([record.variable]),
        }
    }

    let files = mapper.into_files();
    functions.extend(never_compiled(&options.outline.functions, &functions));

    match family {
        Family::Amdgpu => sections::define_names_and_bounds(module, family, &names),
        // PTX has no sections, so there the mapping would only take up device memory.
        Family::Nvptx => unwanted.extend(CoverageRecords::variables(module)),
    }
    module.remove_variables(&unwanted);
    if options.drop_debug_info {
        debug_info::silence(module);
    }

    let is_ir = Flags::from_version_word(version_word).contains(Flags::IR);
    let compile_time = options.outline.build.clone().unwrap_or_default().compile_time;
    let mut map = SourceMap {
        target: options.target.into(),
        wave_size: options.wave_size,
        mode: if is_ir && module.definition(crate::openmp::FOR_COVERAGE).is_none() {
            Mode::Profile
        } else {
            Mode::Coverage
        },
        sample_bits: options.sample_bits,
        files: files.into_list(),
        functions,
        not_measured: options.outline.not_measured.clone(),
        build: Some(Build { compile_time, ..(options.build)() }),
    };
    let marks = mark_map.map(|mark_map| mark_map.finish(&map));
    mcdc.describe(&mut map, sites);
    if let Some(marks) = &marks {
        module.link(&fill(
            include_str!("../templates/marks.ll"),
            &[("words", &marks.mailbox_words())],
        ));
        module.keep_variables([descriptor::MAILBOX.into()]);
    }
    Ok(Manifest {
        marks,
        version_word: Flags::from_version_word(version_word).version_word(options.raw_version),
        sites: sites + mcdc.vectors,
        vector_flags: mcdc.vectors,
        has_bitmaps: mcdc.is_wanted,
        records,
        ..Manifest::of_map(&map, options.raw_version)
    })
}

impl Lowered {
    /// LLVM's lowering, described for our runtime. It measures lanes, whatever the detail asked for.
    pub fn plain(text: &str, options: &Options) -> Result<Self> {
        let options = &Options { detail: Detail::Lanes, survive_crash: false, ..*options };
        let mut module = Module::parse(text)?;
        let family = Family::of(&module)?;
        let suffix = format!("_{:x}", options.unit_id);
        let mut plain = Plain::new(family, options.sample_bits, &suffix);
        let (mut symbols, mut arrays) = (Vec::new(), Vec::new());
        let mut manifest = measure(&mut module, options, |measured| {
            if !measured.probes.is_empty() {
                return Err(measured
                    .function
                    .header
                    .error("its counters leave some blocks unknown"));
            }
            plain.lower(measured.function, measured.increments, measured.names)?;
            let counters = &measured.increments[0].counters;
            symbols.extend(plain.arrays(counters));
            arrays.extend([Measure::Lanes, Measure::FullLanes].map(|measure| {
                let site = |slot| measured.map.first_site + slot;
                let usage =
                    |slot| SlotUse { slot, reading: Reading::Times(1), site: site(slot), measure };
                vec![Bank {
                    slots: counters.length,
                    copies: 1,
                    uses: (0..counters.length).map(usage).collect(),
                }]
            }));
            Ok(())
        })?;
        manifest.arrays = arrays;
        manifest.records.iter_mut().for_each(|record| record.has_uniform = true);
        plain.finish(&mut module);
        descriptor::define(&mut module, family, options, &manifest, &symbols);
        Ok(Self { text: module.to_string(), manifest })
    }
}
