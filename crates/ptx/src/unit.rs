//! One module: which functions are measured, and where their counts go.

use std::path::Path;

use lanecount_counting::{Banks, FileRole, MarkMap};
use lanecount_profile::device::{
    Bank, Build, Detail, Manifest, Mode, NotMeasured, PackedMap, SourceMap,
};
use lanecount_source::Marked;

use crate::blocks::Blocks;
use crate::calls::Calls;
use crate::count::{self, Counter};
use crate::map::{Mapper, Sources};
use crate::syntax::Module;
use crate::target::{Target, WAVE_SIZE};
use crate::{Error, Result, descriptor, marks, weights};

/// The raw version that the most releases of `llvm-profdata` read.
const RAW_VERSION: u32 = 10;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Unique among the units of a program, and the same for each target of a unit.
    pub unit_id: u64,
    /// The marks of its source, which are then all that is counted. Without them, its blocks are.
    pub marked: Option<&'a Marked>,
    /// Line information was only asked for to tell the marks' functions apart.
    pub drops_lines: bool,
    pub detail: Detail,
    pub sample_bits: u32,
    /// Also mark what runs in the host's memory, where that outlives a crash.
    pub survive_crash: bool,
    /// An atomic add by every lane in every block: the reference that tests compare with.
    pub naive: bool,
    /// Calls may reach other units.
    pub relocatable: bool,
    /// No host object will carry the manifest, so the module does, behind `__lanecount_units`.
    pub stands_alone: bool,
    pub role_of: &'a dyn Fn(&Path) -> FileRole,
    /// Whether the blocks on the line of this number are to count waves, if `detail` has them.
    pub has_waves: &'a dyn Fn(u32) -> bool,
    /// Counters that the text adds to by itself, at the start of [`crate::counters_symbol`]. Their
    /// sites are numbered from 0 here, and follow all others in the unit. Not together with MC/DC.
    pub own_counters: Option<&'a Bank>,
    /// Has the last word on the source map. It is told where the sites of `own_counters` start.
    pub revise: &'a dyn Fn(&mut SourceMap, u32),
    /// Turns PTX into machine code, whose instructions then weigh the lines.
    pub assemble: &'a dyn Fn(&str) -> Option<Vec<weights::Routine>>,
}

impl Default for Options<'_> {
    /// Suits a module that is compiled and loaded at run time.
    fn default() -> Self {
        Self {
            unit_id: 0,
            marked: None,
            drops_lines: false,
            detail: Detail::Waves,
            sample_bits: 0,
            survive_crash: false,
            naive: false,
            relocatable: false,
            stands_alone: true,
            role_of: &|_| FileRole::Measured,
            has_waves: &|_| true,
            own_counters: None,
            revise: &|_, _| {},
            assemble: &|_| None,
        }
    }
}

/// A module that is ready for `ptxas` or the driver.
pub struct Instrumented {
    pub text: String,
    pub manifest: Manifest,
}

pub fn instrument(text: &str, options: &Options) -> Result<Instrumented> {
    let mut module = Module::parse(text)?;
    let target = Target::of(&module)?;
    if options.survive_crash && !target.has_independent_threads {
        return Err(Error::Unsupported("at least sm_70 to survive a crash"));
    }
    let calls = Calls::of(&module, options.relocatable);
    let mode = if options.marked.is_some() { Mode::Coverage } else { Mode::Profile };
    let map = SourceMap::empty(&target.name, WAVE_SIZE, mode);
    let mut mapping = Mapping {
        manifest: Manifest::of_map(&map, RAW_VERSION),
        map: SourceMap { sample_bits: options.sample_bits, ..map },
        crash_marks: options.survive_crash.then(MarkMap::default),
    };
    match options.marked {
        Some(marked) => marks::map(&mut module, marked, options, &mut mapping)?,
        None => {
            // A workgroup can cancel another's launch with this instruction.
            let whole_launches = options.sample_bits == 0 && !text.contains("clusterlaunchcontrol");
            map_blocks(&mut module, options, &calls, whole_launches, &mut mapping)?;
        }
    }
    let Mapping { mut map, mut manifest, crash_marks } = mapping;
    (options.revise)(&mut map, manifest.sites);
    let own_counters = options.own_counters.map(|bank| with_last_sites(bank, &mut manifest));
    weights::add(&module, &calls, options, &mut map);
    if options.marked.is_some() {
        marks::remove_lines(&mut module, options);
    }
    manifest.map = PackedMap::pack(&map);
    manifest.marks = crash_marks.map(|marks| marks.finish(&map));

    let marked: Vec<_> =
        module.functions_mut().filter(|it| count::markers(&it.body).next().is_some()).collect();
    let first = own_counters.or(manifest.vector_bank());
    let banks = Banks::new(marked.len(), &manifest.records).after(first);
    let mut counter = Counter { options, target: &target, calls: &calls, banks };
    marked.into_iter().try_for_each(|function| counter.lower(function))?;
    let words = counter.banks.words();
    manifest.arrays = vec![counter.banks.into_list()];

    descriptor::define(&mut module, options, &manifest, words);
    Ok(Instrumented { text: module.text(), manifest })
}

fn with_last_sites(bank: &Bank, manifest: &mut Manifest) -> Bank {
    let mut bank = bank.clone();
    bank.uses.iter_mut().for_each(|usage| usage.site += manifest.sites);
    manifest.sites = bank.uses.iter().map(|usage| usage.site + 1).fold(manifest.sites, u32::max);
    bank
}

/// What the step that places markers says of them.
pub(crate) struct Mapping {
    pub map: SourceMap,
    pub manifest: Manifest,
    pub crash_marks: Option<MarkMap>,
}

/// A function whose control flow is not understood stays as it is, and is listed as not measured.
fn map_blocks(
    module: &mut Module,
    options: &Options,
    calls: &Calls,
    whole_launches: bool,
    Mapping { map, manifest, crash_marks }: &mut Mapping,
) -> Result<()> {
    let mut sources = Sources::of(module, options);
    for function in module.functions_mut() {
        let blocks = match Blocks::of(&function.body, calls) {
            Ok(blocks) => blocks,
            Err(error) => {
                let (what, reason) = (function.name.into(), error.to_string());
                map.not_measured.push(NotMeasured { what, reason });
                continue;
            }
        };
        let first_site = manifest.sites;
        let mapper = Mapper { options, function, blocks: &blocks, first_site, whole_launches };
        if let Some(mut mapped) = mapper.map(&mut sources) {
            if let Some(marks) = crash_marks {
                mapper.mark_stretches(&mut mapped, marks, &mut sources)?;
            }
            mapped.markers.apply(function);
            manifest.sites += mapped.record.counters;
            manifest.records.push(mapped.record);
            map.functions.push(mapped.map);
        }
    }
    map.files = sources.files.into_list();
    Ok(())
}

/// The manifest of a unit that was built without counters.
pub fn not_measured(target: &str, mode: Mode, build: Build, why: NotMeasured) -> Manifest {
    let map = SourceMap::empty(target, WAVE_SIZE, mode);
    Manifest::of_map(&SourceMap { not_measured: vec![why], build: Some(build), ..map }, RAW_VERSION)
}
