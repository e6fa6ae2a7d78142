//! One module: which functions are measured, and where their counts go.

use std::collections::HashSet;
use std::path::Path;

use lanecount_lowering::{Banks, Definition, FileRole, MarkMap, never_compiled};
use lanecount_profile::device::{Detail, Manifest, Mode, NotMeasured, PackedMap, SourceMap};

use crate::blocks::Blocks;
use crate::calls::Calls;
use crate::count::{self, Counter};
use crate::map::{Mapper, Sources};
use crate::optimise::optimise;
use crate::syntax::Module;
use crate::target::{Target, WAVE_SIZE};
use crate::{Result, descriptor};

/// The raw version that the most releases of `llvm-profdata` read.
const RAW_VERSION: u32 = 10;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Unique among the units of a program, and the same for each target of a unit.
    pub unit_id: u64,
    /// [`Mode::Coverage`] is for nvcc's unoptimised PTX, and [`Mode::Profile`] for any other.
    pub mode: Mode,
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
    /// Inline calls and keep variables in registers, for PTX that was compiled without either.
    /// Debug information is dropped, except for lines.
    pub optimise: bool,
    /// Those of them that the module lacks are listed as never compiled.
    pub definitions: &'a [Definition],
    pub role_of: &'a dyn Fn(&Path) -> FileRole,
    /// Has the last word on the source map.
    pub revise: &'a dyn Fn(&mut SourceMap),
}

impl Default for Options<'_> {
    /// Suits a module that is compiled and loaded at run time.
    fn default() -> Self {
        Self {
            unit_id: 0,
            mode: Mode::Profile,
            detail: Detail::Waves,
            sample_bits: 0,
            survive_crash: false,
            naive: false,
            relocatable: false,
            stands_alone: true,
            optimise: false,
            definitions: &[],
            role_of: &|_| FileRole::Measured,
            revise: &|_| {},
        }
    }
}

/// A module that is ready for `ptxas` or the driver.
pub struct Instrumented {
    pub text: String,
    pub manifest: Manifest,
}

/// A function whose control flow is not understood stays as it is, and is listed as not measured.
pub fn instrument(text: &str, options: &Options) -> Result<Instrumented> {
    let mut module = Module::parse(text)?;
    let target = Target::of(&module)?;
    let calls = Calls::of(&module, options.relocatable);
    let mut map = empty_map(&target.name, options);
    let mut manifest = Manifest::of_map(&map, RAW_VERSION);

    let mut sources = Sources::of(&module, options);
    // A workgroup can cancel another's launch with this instruction.
    let whole_launches = options.sample_bits == 0 && !text.contains("clusterlaunchcontrol");
    let mut marks = options.survive_crash.then(MarkMap::default);
    let mut opaque = HashSet::new();
    for function in module.functions_mut() {
        let blocks = match Blocks::of(&function.body, &calls) {
            Ok(blocks) => blocks,
            Err(error) => {
                let (what, reason) = (function.name.into(), error.to_string());
                map.not_measured.push(NotMeasured { what, reason });
                opaque.insert(function.name);
                continue;
            }
        };
        let first_site = manifest.sites;
        let mapper = Mapper { options, function, blocks: &blocks, first_site, whole_launches };
        if let Some(mut mapped) = mapper.map(&mut sources) {
            if let Some(marks) = &mut marks {
                mapper.mark_stretches(&mut mapped, marks, &mut sources)?;
            }
            mapped.markers.apply(function);
            manifest.sites += mapped.record.counters;
            manifest.records.push(mapped.record);
            map.functions.push(mapped.map);
        }
    }
    let unused =
        never_compiled(options.definitions, &map.functions, &mut sources.files, options.detail);
    map.functions.extend(unused);
    map.files = sources.files.into_list();
    (options.revise)(&mut map);
    manifest.map = PackedMap::pack(&map);
    manifest.marks = marks.map(|marks| marks.finish(&map));

    if options.optimise {
        optimise(&mut module, &opaque, options.relocatable);
    }
    let marked: Vec<_> =
        module.functions_mut().filter(|it| count::markers(&it.body).next().is_some()).collect();
    let banks = Banks::new(marked.len(), &manifest.records);
    let mut counter = Counter { options, target: &target, calls: &calls, banks };
    marked.into_iter().try_for_each(|function| counter.lower(function))?;
    let words = counter.banks.words();
    manifest.arrays = vec![counter.banks.into_list()];

    descriptor::define(&mut module, options, &manifest, words);
    Ok(Instrumented { text: module.text(), manifest })
}

/// The manifest of a unit that was built without counters.
pub fn not_measured(target: &str, options: &Options, why: NotMeasured) -> Manifest {
    let map = SourceMap { not_measured: vec![why], sample_bits: 0, ..empty_map(target, options) };
    Manifest::of_map(&map, RAW_VERSION)
}

fn empty_map(target: &str, options: &Options) -> SourceMap {
    SourceMap {
        target: target.into(),
        wave_size: WAVE_SIZE,
        mode: options.mode,
        sample_bits: options.sample_bits,
        files: Vec::new(),
        functions: Vec::new(),
        not_measured: Vec::new(),
    }
}
