//! Puts a marker wherever the compiler has left one of the source's marks.
//!
//! Each copy of a mark adds to the site of the original, so it does not matter what the optimiser
//! inlined, unrolled or duplicated. Code without marks gets no counters.

mod cells;
mod find;
mod lines;
mod vectors;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use lanecount_profile::device::RecordLayout;
use lanecount_source::{Instance, Marked, Outcome};

use crate::syntax::{Edits, Kind, Marker, Module, Statement, Wanted};
use crate::unit::Mapping;
use crate::{Error, Options, Result, descriptor};
use cells::Carriers;
use find::{Caller, Choice, Found};
use vectors::Vectors;

/// The file that the marks' helpers must claim to be in.
pub const PRELUDE_FILE: &str = "<lanecount>";

/// A mark in a function of the module, with the index of the source's function and its symbol.
type Located = (Found, usize, Option<String>);

pub fn map(
    module: &mut Module,
    marked: &Marked,
    options: &Options,
    mapping: &mut Mapping,
) -> Result<()> {
    let preludes = lines::preludes(module);
    let preludes: HashSet<&str> = preludes.iter().map(String::as_str).collect();
    let carriers: Vec<Carriers> = module.functions().map(Carriers::of).collect::<Result<_>>()?;
    let copies = find_copies(module, &carriers, marked, &preludes)?;

    let mut instances = BTreeMap::<(usize, &Option<String>), Instance>::new();
    for (found, function, symbol) in copies.iter().flatten() {
        let new =
            || Instance { function: *function, symbol: symbol.clone(), ..Instance::default() };
        let instance = instances.entry((*function, symbol)).or_insert_with(new);
        instance.found.get_or_insert_default().insert((found.cell.mark, found.cell.form));
    }
    let manifest = &mut mapping.manifest;
    for instance in instances.values_mut() {
        instance.first_site = manifest.sites;
        manifest.sites += marked.functions[instance.function].sites();
    }
    let first_flag = manifest.sites;
    for instance in instances.values_mut() {
        instance.first_vector = manifest.sites;
        manifest.sites += marked.functions[instance.function].vectors();
    }
    manifest.vector_flags = manifest.sites - first_flag;
    let flags = descriptor::counters_symbol(options.unit_id);
    let steps: BTreeMap<_, _> = marked.functions.iter().flat_map(|it| it.path_steps()).collect();
    for ((function, copies), carriers) in module.functions_mut().zip(&copies).zip(&carriers) {
        for statement in &mut function.body {
            if let Some(renumbered) = carriers.renumbered(statement) {
                *statement = renumbered;
            }
        }
        let mut edits = Edits::default();
        edits
            .insert(0, Statement::verbatim(format!(".reg .pred %lanecount_is<{}>;", copies.len())));
        let mut vectors = Vectors::new(&flags, first_flag);
        for (found, function, symbol) in copies {
            if let Some(step) = steps.get(&found.cell.mark) {
                vectors.declare(&mut edits, step, &instances[&(*function, symbol)]);
            }
        }
        for (number, (found, function, symbol)) in copies.iter().enumerate() {
            let (predicate, instance) =
                (format!("%lanecount_is{number}"), &instances[&(*function, symbol)]);
            put_markers(&mut edits, found, &predicate, instance, marked, options);
            if let Some(step) = steps.get(&found.cell.mark) {
                vectors.put(&mut edits, found, &predicate, step, instance);
            }
        }
        if !copies.is_empty() {
            edits.apply(function);
        }
    }
    cells::remove(module);

    let instances: Vec<Instance> = instances.into_values().collect();
    marked.describe(&instances, options.detail, &mut mapping.map);
    for (instance, function) in instances.iter().zip(&mapping.map.functions) {
        let counters = marked.functions[instance.function].sites();
        manifest.records.push(RecordLayout {
            name: function.name.clone().into(),
            hash: function.hash,
            detail: options.detail,
            has_uniform: false,
            first_site: instance.first_site,
            counters,
        });
        mapping.crash_marks.iter_mut().for_each(|marks| marks.add_sites(function, counters));
    }
    Ok(())
}

pub fn remove_lines(module: &mut Module, options: &Options) {
    let preludes = lines::preludes(module);
    lines::remove(module, &preludes.iter().map(String::as_str).collect(), options.drops_lines);
}

/// For each of the module's functions.
fn find_copies(
    module: &Module,
    carriers: &[Carriers],
    marked: &Marked,
    preludes: &HashSet<&str>,
) -> Result<Vec<Vec<Located>>> {
    let found: Vec<Vec<Found>> = module
        .functions()
        .zip(carriers)
        .map(|(it, carriers)| find::find(it, carriers, preludes))
        .collect();
    let labels = found.iter().flatten().filter_map(|it| match &it.caller {
        Some(Caller::Inlined(label)) => Some(label.as_str()),
        _ => None,
    });
    let names = lines::names(module, &labels.collect());

    let mut symbols = BTreeMap::<usize, BTreeSet<Option<String>>>::new();
    let mut all = Vec::new();
    for (holder, found) in module.functions().zip(found) {
        let copy = |found: Found| {
            let symbol = match &found.caller {
                Some(Caller::Itself) => Some(holder.name.to_owned()),
                Some(Caller::Inlined(label)) => names.get(label).cloned(),
                None => None,
            };
            let function = marked
                .owner(found.cell.mark)
                .ok_or(Error::Unsupported("the source of its marks"))?;
            symbols.entry(function).or_default().insert(symbol.clone());
            Ok((found, function, symbol))
        };
        all.push(found.into_iter().map(copy).collect::<Result<Vec<Located>>>()?);
    }
    // Counts may be subtracted within an instance. So if one mark's is unknown, all are one.
    for (_, function, symbol) in all.iter_mut().flatten() {
        let all = &symbols[function];
        if all.contains(&None) {
            *symbol = all.last().filter(|_| all.len() == 2).cloned().flatten();
        }
    }
    Ok(all)
}

/// `predicate` is this copy's own.
fn put_markers(
    edits: &mut Edits,
    found: &Found,
    predicate: &str,
    instance: &Instance,
    marked: &Marked,
    options: &Options,
) {
    edits.remove(found.index);
    if let Choice::OfValue(register) | Choice::OfMark(register) = &found.choice {
        let test = format!("setp.eq.b64 {predicate}, {register}, {};", found.cell.number());
        edits.insert(found.index, Statement::new(Kind::Instruction, test));
    }
    let function = &marked.functions[instance.function];
    for (outcome, site, has_waves) in marked.probes(function, found.cell.mark, options.detail) {
        let applies =
            outcome == Outcome::Reached || found.cell.value == Some(outcome == Outcome::True);
        let guard = match (&found.choice, outcome) {
            (Choice::OfValue(_), Outcome::Reached) => String::new(),
            (Choice::OfValue(_), Outcome::False) => format!("@!{predicate}"),
            _ if !applies => continue,
            (Choice::None, _) => String::new(),
            (Choice::OfValue(_) | Choice::OfMark(_), _) => format!("@{predicate}"),
        };
        let waves = has_waves.then_some(Wanted::Waves);
        let reach = options.survive_crash.then_some(Wanted::Reach);
        for wanted in [Wanted::Lanes].into_iter().chain(waves).chain(reach) {
            let marker = Marker { site: instance.first_site + site, wanted };
            edits.insert(found.index, Statement::new(Kind::Marker(marker), &guard));
        }
    }
}
