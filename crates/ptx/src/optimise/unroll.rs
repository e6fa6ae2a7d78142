//! Unrolls short loops wholly. Their arrays can then live in registers, and one counter serves all
//! their rounds.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::inline::{LARGEST_CALLER, renamed};
use super::sites::declared_in;
use super::trips::{Counted, Uses};
use crate::blocks::targets;
use crate::syntax::{Edits, Function, Kind, Statement};

/// In statements, of which unoptimised code has about eight for each machine instruction.
const LARGEST_UNROLLED: usize = 12_000;
/// A pass unrolls the innermost loops.
const PASSES: usize = 4;

/// `copies` numbers the copies of code, whose names must differ.
pub fn unroll(function: &mut Function, copies: &mut usize) {
    for _ in 0..PASSES {
        let Some(edits) = pass(&function.body, copies) else { return };
        edits.apply(function);
    }
}

fn pass(body: &[Statement], copies: &mut usize) -> Option<Edits<'static>> {
    let uses = Uses::of(body, targets(body).ok()?);
    let loops = uses.sources.iter().filter_map(|(&header, from)| Some((header, *from.last()?)));
    let mut loops: Vec<(usize, usize)> = loops.filter(|(header, latch)| header < latch).collect();
    loops.sort_unstable_by_key(|&(header, latch)| (latch - header, header));

    let types = register_types(body);
    let mut room = (2 * LARGEST_CALLER).saturating_sub(body.len());
    let mut unrolled = BTreeMap::new();
    let mut edits = Edits::default();
    for (header, latch) in
        loops.into_iter().filter(|(header, latch)| latch - header < LARGEST_UNROLLED)
    {
        let overlaps = unrolled.range(..latch).next_back().is_some_and(|(_, &end)| end > header);
        let Some(counted) =
            Some(()).filter(|()| !overlaps).and_then(|()| uses.counted(header, latch))
        else {
            continue;
        };
        let size = (counted.values.len() - 1) * (latch - header);
        if size <= LARGEST_UNROLLED.min(room) {
            room -= size;
            unrolled.insert(header, latch);
            replace(&counted, &uses, &types, copies, &mut edits);
        }
    }
    (!unrolled.is_empty()).then_some(edits)
}

/// Each round is a scope, with its own names for what no other round or later code reads.
fn replace(
    counted: &Counted,
    uses: &Uses,
    types: &HashMap<&str, &str>,
    copies: &mut usize,
    edits: &mut Edits<'static>,
) {
    let Counted { header, test, latch, counter, ref values } = *counted;
    let body = uses.body;
    let is_temporary = |name: &&str| {
        let mentions = &uses.mentions[name];
        uses.writes.get(name).is_some_and(|writes| writes[..] == mentions[..1])
            && mentions[0] > header
            && mentions[mentions.len() - 1] <= latch
    };
    let type_of = |name: &str| {
        types.get(name).or(types.get(name.trim_end_matches(|c: char| c.is_ascii_digit())))
    };
    let names = body[header..latch]
        .iter()
        .flat_map(Statement::tokens)
        .filter(|it| uses.mentions.contains_key(it));
    let temporaries: BTreeMap<&str, &str> =
        names.filter(is_temporary).filter_map(|name| Some((name, *type_of(name)?))).collect();
    let frames: BTreeSet<&str> = declared_in(&body[header..latch], ".local").collect();
    let taken = body[test].guard();
    let is_marker = |index: &usize| matches!(body[*index].kind, Kind::Marker(_));
    let first_marker = test - (header..test).rev().take_while(is_marker).count();

    (header + 1..=latch).for_each(|index| edits.remove(index));
    for (round, value) in values.iter().enumerate() {
        *copies += 1;
        let is_last = round + 1 == values.len();
        let mut add = |statement| edits.insert(latch, statement);
        add(Statement::new(Kind::Open, "{"));
        for (name, kind) in &temporaries {
            add(Statement::new(
                Kind::Directive,
                format!(".reg {kind} {};", renamed(name, *copies)),
            ));
        }
        for (index, statement) in
            (header + 1..).zip(&body[header + 1..if is_last { test + 1 } else { latch }])
        {
            // The test, and the markers of its two edges, no longer depend on anything.
            if (first_marker..=test).contains(&index) && statement.guard().is_some() {
                let is_taken = is_last != (test == latch);
                if index < latch && (statement.guard() == taken) == is_taken {
                    add(statement.unguarded());
                }
                continue;
            }
            add(statement
                .rewritten(|word| {
                    let is_own = temporaries.contains_key(word) || frames.contains(word);
                    let is_counter = word == counter && !uses.writes[counter].contains(&index);
                    if is_counter {
                        Some(value.to_string())
                    } else {
                        is_own.then(|| renamed(word, *copies))
                    }
                })
                .into_owned());
        }
        add(Statement::new(Kind::Close, "}"));
    }
}

/// By a register's name or its family's. One that has two types is left out.
fn register_types<'a>(body: &'a [Statement]) -> HashMap<&'a str, &'a str> {
    let mut types = HashMap::new();
    for declaration in body.iter().filter(|statement| statement.first_word() == ".reg") {
        let kind = declaration.operands().next().filter(|kind| !kind.starts_with(".v"));
        for name in declared_in([declaration], ".reg") {
            let known = types.entry(name).or_insert(kind);
            *known = known.filter(|_| *known == kind);
        }
    }
    types.into_iter().filter_map(|(name, kind)| Some((name, kind?))).collect()
}
