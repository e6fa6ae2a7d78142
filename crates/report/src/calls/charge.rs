//! Charges the lanes that are idle when a function is called to what idled them in its callers.
//!
//! A function's counts are sums over all its callers. So its loss is shared among its calls by the
//! idle slots that each brings, and within a call by the causes of those. Callees go first, and what
//! a caller has inherited itself goes on up. A part that no known call explains stays where it is.

use std::collections::{BTreeMap, BTreeSet};

use super::{Id, all_functions, function, mentions};
use crate::model::{Cause, DivergenceSite, File, Idle, Loss, Report, Scope, Work};

/// A caller, and the scope in which it makes the call.
type Call = (Id, Scope);

pub fn charge_callers(report: &mut Report) {
    report.files.iter_mut().for_each(|file| file.device.own_sites = file.device.sites.clone());
    if report.files.iter().all(|file| file.device.scopes.is_empty()) {
        return;
    }
    let mut calls = BTreeMap::<Id, Vec<Call>>::new();
    let ran: BTreeSet<Id> =
        all_functions(&report.files).filter(|it| it.1.entry().ran()).map(|it| it.0).collect();
    for it in mentions(report).into_iter().filter(|it| it.is_call && ran.contains(&it.named)) {
        let scope = report.files[it.within.0].device.scope_at(it.at);
        calls.entry(it.named).or_default().extend(scope.map(|scope| (it.within, scope.clone())));
    }
    let mut called = BTreeMap::<Id, Work>::new();
    for callee in callees_first(&calls) {
        let Some(calls) = calls.get(&callee) else { continue };
        pass_on_loss(&mut report.files, callee, calls);
        pass_on_work(&report.files, callee, calls, &mut called);
    }
    report
        .files
        .iter_mut()
        .for_each(|file| file.device.sites.retain(|site| site.lost != Loss::default()));
    let kernels =
        Vec::from_iter(all_functions(&report.files).filter(|it| it.1.is_kernel()).map(|it| it.0));
    for id in kernels {
        report.files[id.0].device.functions[id.1].called = called.remove(&id).unwrap_or_default();
    }
}

/// Except around a recursion.
fn callees_first(calls: &BTreeMap<Id, Vec<Call>>) -> Vec<Id> {
    let (mut order, mut seen) = (Vec::new(), BTreeSet::new());
    let callers = |id| calls.get(&id).into_iter().flatten().map(|call: &Call| call.0);
    for &first in calls.keys() {
        let mut path = Vec::from_iter(seen.insert(first).then(|| (first, callers(first))));
        while let Some((id, rest)) = path.last_mut() {
            match rest.find(|&caller| seen.insert(caller)) {
                Some(caller) => path.push((caller, callers(caller))),
                None => {
                    order.push(*id);
                    path.pop();
                }
            }
        }
    }
    order.reverse();
    order
}

fn site(file: &mut File, line: u32, cause: Cause) -> Option<&mut DivergenceSite> {
    let sites = &mut file.device.sites;
    let index = sites.binary_search_by_key(&(line, cause), |it| (it.line, it.cause)).ok()?;
    Some(&mut sites[index])
}

fn pass_on_loss(files: &mut [File], callee: Id, calls: &[Call]) -> Option<()> {
    let (name, line) = (function(files, callee).name(), function(files, callee).start.line);
    let idle_on_entry = function(files, callee).entry().occupancy()?.lost as f64;
    let own = site(&mut files[callee.0], line, Cause::Caller)?.clone();
    // Where an operator is called is a guess, which a chain of calls would state as a fact.
    let is_certain = !name.rsplit("::").next().is_some_and(|it| it.starts_with("operator"));
    let path = [&[name][..], &own.through].concat();

    // A function's calls of itself inherit what its other calls have brought.
    let is_circle = |caller: Id, cause: Cause| caller == callee && cause == Cause::Caller;
    let causes =
        calls.iter().flat_map(|(caller, scope)| scope.idle.iter().map(|idle| (*caller, idle)));
    let (circling, causes): (Vec<_>, Vec<_>) =
        causes.partition(|(caller, it)| is_circle(*caller, it.cause));
    let slots = |causes: &[(Id, &Idle)]| causes.iter().map(|it| it.1.slots).sum::<f64>();
    let whole = slots(&causes).max(idle_on_entry - slots(&circling));

    let (mut so_far, mut given, mut moved) = (0.0, Loss::default(), Loss::default());
    for (caller, idle) in causes {
        // Rounding the running sum keeps the total exact.
        so_far += idle.slots;
        let due = own.lost.part(so_far / whole);
        let part = due - std::mem::replace(&mut given, due);
        let Some(cause) = site(&mut files[caller.0], idle.line, idle.cause) else { continue };
        cause.lost += part;
        moved += part;
        if is_certain && part > cause.through_lost {
            (cause.through, cause.through_lost) = (path.clone(), part);
        }
    }
    let own = site(&mut files[callee.0], line, Cause::Caller)?;
    own.lost = own.lost - moved;
    Some(())
}

fn pass_on_work(files: &[File], callee: Id, calls: &[Call], called: &mut BTreeMap<Id, Work>) {
    let own = function(files, callee);
    let work = Work::of(own.instances.iter().map(|it| it.work).sum())
        + called.get(&callee).copied().unwrap_or_default();
    let outer = || calls.iter().filter(|call| call.0 != callee);
    let all = outer().fold(Work::default(), |sum, call| sum + Work::of(call.1.tally));
    let entries = if outer().count() < calls.len() { all } else { Work::of(own.entry()) };
    for (caller, scope) in outer() {
        let share = |part: f64, all: f64, entries: f64| part / all.max(entries).max(1.0);
        let here = Work::of(scope.tally);
        let sum = called.entry(*caller).or_default();
        sum.lanes += work.lanes * share(here.lanes, all.lanes, entries.lanes);
        sum.slots += work.slots * share(here.slots, all.slots, entries.slots);
    }
}
