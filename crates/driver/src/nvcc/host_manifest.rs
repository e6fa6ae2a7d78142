//! The manifest of a unit's marked host code, which travels in its object.

use std::collections::BTreeMap;

use lanecount_counting::fill;
use lanecount_profile::device::{Build, Detail, Manifest, Mode, NotMeasured, SourceMap};
use lanecount_source::{Form, Function, Instance, Mark, Marked, PathStep};
use object::{Object, ObjectSection};

use crate::host_unit::as_string;

const RAW_VERSION: u32 = 10;
const NO_FOLLOWING: &str = "static __inline__ __attribute__((always_inline)) void __lanecount_follow(int site) { (void)site; }";

/// The marks in the code of each function that has any.
type Found = BTreeMap<usize, Vec<(Mark, Form)>>;

/// The text that defines the counters of `marked`, and holds its manifest.
pub fn counters(marked: &Marked, build: Build) -> String {
    definitions(
        &manifest(marked, build, None),
        first_vectors(marked)[marked.functions.len()],
        &following(marked),
    )
}

/// The same for a unit that has no counters.
pub fn not_measured(why: NotMeasured, build: Build) -> String {
    definitions(
        &stored(&SourceMap { not_measured: vec![why], ..empty_map(build) }, 0),
        0,
        NO_FOLLOWING,
    )
}

/// Only the object tells which templates, arms and conditions the compiler has kept. One that holds
/// no machine code, as under `-flto`, keeps the manifest that it was given.
pub fn revise(object: &mut [u8], marked: &Marked, build: Build) -> Option<()> {
    let given = manifest(marked, build.clone(), None);
    let at = memchr::memmem::find(object, &given)?;
    let file = object::File::parse(&*object).ok()?;
    let mut found = Found::new();
    for section in file.sections().filter(|it| it.name() == Ok(".lanecount.marks")) {
        for &[mark, form] in section.data().ok()?.as_chunks().0.as_chunks().0 {
            let (mark, form) =
                (Mark(u32::from_le_bytes(mark)), Form::of_number(u32::from_le_bytes(form))?);
            found.entry(marked.owner(mark)?).or_default().push((mark, form));
        }
    }
    let revised = manifest(marked, build, Some(found));
    let place = object.get_mut(at..at + room(&given))?;
    place.get_mut(..revised.len())?.copy_from_slice(&revised);
    Some(())
}

fn empty_map(build: Build) -> SourceMap {
    SourceMap { build: Some(build), ..SourceMap::empty(SourceMap::HOST, 1, Mode::Coverage) }
}

/// Without `found`, every function is taken as compiled whole.
fn manifest(marked: &Marked, build: Build, mut found: Option<Found>) -> Vec<u8> {
    let first_vectors = first_vectors(marked);
    let instance = |(function, it): (usize, &Function)| {
        let found = match &mut found {
            Some(found) => Some(found.remove(&function)?.into_iter().collect()),
            None => it.has_marks().then_some(None)?,
        };
        Some(Instance {
            function,
            symbol: None,
            first_site: it.first_site,
            first_vector: first_vectors[function],
            found,
        })
    };
    let instances: Vec<Instance> =
        marked.functions.iter().enumerate().filter_map(instance).collect();
    let mut map = empty_map(build);
    marked.describe(&instances, Detail::Lanes, &mut map);
    stored(&map, first_vectors[marked.functions.len()])
}

/// The site of each function's first vector, and then the number of all sites.
fn first_vectors(marked: &Marked) -> Vec<u32> {
    let mut sites = vec![marked.sites()];
    for function in &marked.functions {
        sites.push(sites[sites.len() - 1] + function.vectors());
    }
    sites
}

/// The text that counts the vectors of decisions.
fn following(marked: &Marked) -> String {
    let mut rows = BTreeMap::new();
    for (function, first) in marked.functions.iter().zip(first_vectors(marked)) {
        for (Mark(mark), step) in function.path_steps() {
            let PathStep { first_vector, vectors, is_first, adds, ends } = step;
            // A mark's sites for false and for true follow its first.
            for value in 0..2 {
                let [is_first, is_last] = [is_first, ends[value]].map(u8::from);
                let row = format!(
                    "{{{},{vectors},{},{is_first},{is_last}}},",
                    first + first_vector,
                    adds[value]
                );
                rows.insert(mark + 1 + value as u32, row);
            }
        }
    }
    if rows.is_empty() {
        return NO_FOLLOWING.into();
    }
    let steps: String =
        (0..marked.sites()).map(|site| rows.get(&site).map_or("{0},", String::as_str)).collect();
    fill(include_str!("../../templates/host_vectors.h"), &[("steps", &steps)])
}

fn stored(map: &SourceMap, sites: u32) -> Vec<u8> {
    Manifest { sites, ..Manifest::of_map(map, RAW_VERSION) }.with_length()
}

/// A revised manifest mostly says less, but may compress worse.
fn room(manifest: &[u8]) -> usize {
    manifest.len() * 5 / 4 + 256
}

fn definitions(manifest: &[u8], sites: u32, following: &str) -> String {
    let values: [(_, &dyn std::fmt::Display); 4] = [
        ("following", &following),
        ("sites", &sites.max(1)),
        ("room", &room(manifest)),
        ("manifest", &as_string(manifest)),
    ];
    fill(include_str!("../../templates/host_counters.h"), &values)
}
