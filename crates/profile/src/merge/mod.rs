//! Adding up profiles. The result depends neither on the threads nor on merging in stages.

mod arithmetic;
mod inputs;
mod outcome;
mod table;
mod vectors;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard};
use std::thread;

pub use inputs::{Input, InputError};
pub use outcome::{Failure, FailureMode, Merged, Warning};

use self::table::Table;
use self::vectors::{OpenSums, VectorSum};
use crate::read::FileBytes;
use crate::read::raw::{self, Module, Run};
use crate::{Cause, Flags, Origin, Overlap, Profile, ReadError, repeats};

/// LLVM takes a larger count in a raw profile for a sign of damage.
const MAX_PLAUSIBLE_COUNT: u64 = 1 << 56;

/// More threads than this only wait for memory, and each holds one file.
const MAX_DEFAULT_THREADS: usize = 16;

/// Adds up `inputs`, which are files, and calls `on_input_done` after each. Empty files are passed
/// over. Without `threads`, there is one for each core.
pub fn merge(
    inputs: &[Input],
    threads: Option<NonZeroUsize>,
    on_input_done: impl Fn() + Sync,
) -> Merged {
    let cores = || thread::available_parallelism().map_or(1, usize::from).min(MAX_DEFAULT_THREADS);
    let threads = threads.map_or_else(cores, usize::from).min(inputs.len()).max(1);
    let merger = Merger {
        inputs,
        threads,
        open_sums: OpenSums::default(),
        groups: Mutex::default(),
        failures: Mutex::default(),
        origins: Mutex::new(vec![Origin::default(); inputs.len()]),
    };
    let queue = Mutex::new(0..inputs.len());
    let next_input = || lock(&queue).next();
    let work = || {
        while let Some(input) = next_input() {
            if let Err(cause) = merger.add_file(input) {
                merger.fail(input, ReadError { path: inputs[input].path.clone(), cause }.into());
            }
            on_input_done();
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            // If the system has no thread to spare, the others do its share.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    merger.finish()
}

/// As [`merge`], but first takes out of `inputs` those whose counts the others hold too. The ones
/// that `is_kept` picks stay in any case.
pub fn merge_each_once(
    inputs: &mut Vec<Input>,
    is_kept: impl Fn(&Input) -> bool,
    threads: Option<NonZeroUsize>,
    on_input_done: impl Fn() + Sync,
) -> Result<Merged, Overlap> {
    // Repeats are rare, and only reading the files shows them.
    let merged = merge(inputs, threads, &on_input_done);
    if inputs.iter().all(&is_kept) {
        return Ok(merged);
    }
    let files: Vec<_> = inputs.iter().map(|it| it.path.as_path()).zip(&merged.origins).collect();
    let (repeats, mut position) = (repeats(&files)?, 0..);
    inputs
        .retain(|input| !position.next().is_some_and(|it| repeats.contains(&it)) || is_kept(input));
    Ok(if inputs.len() == merged.origins.len() { merged } else { merge(inputs, threads, || ()) })
}

impl Merged {
    /// Lets the sum say which writes it holds. `inputs` are the ones that it was made of.
    pub fn record_origin(&mut self, inputs: &[Input], writer: crate::Writer) {
        let left_out: Vec<&std::path::Path> =
            self.failures.iter().filter_map(Failure::left_out).collect();
        let added =
            inputs.iter().zip(&self.origins).filter(|(it, _)| !left_out.contains(&&*it.path));
        let writes = added.flat_map(|(input, origin)| origin.writes_of(&input.path)).collect();
        self.profile.origin = Origin { writes, writer };
    }
}

impl Profile {
    /// Drops the functions that never ran, as `--sparse` does. The records must be sorted by name.
    pub fn drop_unexecuted(&mut self) {
        let mut is_kept = Vec::with_capacity(self.records.len());
        // Like LLVM, this keeps all records of a name if one of them ran.
        for records in self.records.chunk_by(|a, b| a.name == b.name) {
            let ran = records.iter().any(|record| {
                record.counts.iter().any(|&count| count != 0)
                    || record.bitmap.iter().any(|&byte| byte != 0)
            });
            is_kept.extend(std::iter::repeat_n(ran, records.len()));
        }
        let mut is_kept = is_kept.into_iter();
        self.records.retain(|_| is_kept.next() == Some(true));
    }
}

/// Inputs are known by their positions in `inputs`.
struct Merger<'a> {
    inputs: &'a [Input],
    threads: usize,
    open_sums: OpenSums,
    /// Whether two sets of flags go together is decided at the end, in the order of the inputs.
    groups: Mutex<BTreeMap<Flags, Group>>,
    failures: Mutex<BTreeMap<usize, Failure>>,
    origins: Mutex<Vec<Origin>>,
}

/// One profile among the inputs, in the order that one thread would read them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Source {
    input: usize,
    /// Its position in a file of several.
    module: usize,
}

/// The inputs that have the same flags.
#[derive(Default)]
struct Group {
    table: Table,
    inputs: Vec<usize>,
}

impl Merger<'_> {
    fn add_file(&self, input: usize) -> Result<(), Cause> {
        let file = &FileBytes::open(&self.inputs[input].path)?;
        if raw::has_magic(file) {
            self.add_raw(input, file)?;
        } else if !file.is_empty() {
            let profile = Profile::parse(file)?;
            lock(&self.origins)[input].add(&profile.origin);
            self.join_group(profile.flags, input);
            self.add_profile(profile, self.inputs[input].weight.get(), Source { input, module: 0 });
        }
        Ok(())
    }

    fn add_raw(&self, input: usize, file: &[u8]) -> Result<(), Cause> {
        // Everything is checked before anything is added, so that a damaged file leaves no trace.
        let modules = raw::modules(file)?;
        let mut runs = Vec::new();
        for module in &modules {
            let sum = self.open_sums.sum_for(module)?;
            // Each thread may be at work on the sums of a file like this one.
            let excess = self.open_sums.take_excess(file.len() * self.threads);
            excess.iter().for_each(|sum| self.close(sum));
            runs.push((Run::read(module, &sum.layout)?, sum));
        }
        let weight = self.inputs[input].weight.get();
        for (module, (run, sum)) in runs.into_iter().enumerate() {
            let source = Source { input, module };
            lock(&self.origins)[input].add(&run.extension.origin);
            self.join_group(run.module.flags, input);
            let ceiling = run.module.ceiling();
            if ceiling > MAX_PLAUSIBLE_COUNT {
                self.check_plausible(run.module, input);
            }
            if let Some(run) = sum.try_add(run, ceiling, weight, source) {
                self.add_profile(sum.layout.profile(run.into()), weight, source);
            }
        }
        Ok(())
    }

    fn check_plausible(&self, module: &Module, input: usize) {
        let counters = module.counters.data;
        let mut counts = counters.words().enumerate();
        if !module.flags.contains(Flags::SINGLE_BYTE)
            && let Some((index, count)) = counts.find(|&(_, count)| count > MAX_PLAUSIBLE_COUNT)
        {
            let (path, offset) = (self.inputs[input].path.clone(), counters.offset + 8 * index);
            self.fail(input, Failure::Implausible { path, offset, count });
        }
    }

    fn join_group(&self, flags: Flags, input: usize) {
        lock(&self.groups).entry(flags).or_default().inputs.push(input);
    }

    fn add_profile(&self, profile: Profile, weight: u64, source: Source) {
        lock(&self.groups).entry(profile.flags).or_default().table.add(profile, weight, source);
    }

    fn close(&self, sum: &VectorSum) {
        if let Some((profile, source)) = sum.close() {
            self.add_profile(profile, 1, source);
        }
    }

    fn fail(&self, input: usize, failure: Failure) {
        lock(&self.failures).insert(input, failure);
    }

    fn finish(self) -> Merged {
        self.open_sums.take_all().into_iter().for_each(|sum| self.close(&sum));
        let mut groups: Vec<_> = std::mem::take(&mut *lock(&self.groups)).into_iter().collect();
        groups.iter_mut().for_each(|(_, group)| group.inputs.sort_unstable());
        groups.sort_by_key(|(_, group)| group.inputs[0]);

        let mut groups = groups.into_iter();
        let (first_flags, mut whole) = groups.next().unwrap_or_default();
        let path = |input: usize| self.inputs[input].path.clone();
        let mut flags = first_flags;
        let mut warnings = Vec::new();
        for (other_flags, group) in groups {
            if let Some(reason) = conflict(flags, other_flags).or(conflict(other_flags, flags)) {
                for input in group.inputs {
                    self.fail(input, Failure::Incompatible { path: path(input), reason });
                }
                continue;
            }
            if placement(other_flags) != placement(first_flags) {
                let (first, second) = (path(whole.inputs[0]), path(group.inputs[0]));
                warnings.push(Warning::MixedLayouts { first, second });
            }
            flags = flags.with(other_flags);
            whole.table.absorb(group.table);
        }
        let profile = whole.table.finish(self.inputs, &mut warnings);
        let failures = std::mem::take(&mut *lock(&self.failures)).into_values().collect();
        let origins = std::mem::take(&mut *lock(&self.origins));
        Merged { profile, failures, warnings, origins }
    }
}

/// Why llvm-profdata refuses to merge profiles with these flags, if it does.
fn conflict(one: Flags, other: Flags) -> Option<&'static str> {
    let counts_blocks = other.contains(Flags::ENTRY_FIRST) || other.contains(Flags::LOOP_ENTRIES);
    if one.contains(Flags::DECLARED_FRONT_END) && other.contains(Flags::IR) {
        Some("one is from the front end and one from IR instrumentation")
    } else if one.contains(Flags::ENTRY_ONLY) && counts_blocks {
        Some("one counts only function entries and one counts blocks")
    } else {
        None
    }
}

/// The flags by which a compiler works out which block a counter belongs to.
fn placement(flags: Flags) -> Flags {
    flags.without(Flags::CONTEXT_SENSITIVE).without(Flags::DECLARED_FRONT_END)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no thread panics while it merges")
}
