//! Finds the source's marks in a function, and which instance of a template each is from.
//!
//! A mark is a comment. Its instance is the function into which its helper was inlined, which the
//! `.loc` directives before it tell. They name that function only for the first copy of a mark.

use foldhash::{HashMap, HashSet};
use lanecount_source::{Form, Mark};

use crate::syntax::{Function, Kind, Statement};

const COMMENT: &str = "// lanecount ";

#[derive(Clone, Debug)]
pub struct Found {
    /// Of the statement after it.
    pub index: usize,
    pub mark: Mark,
    pub form: Form,
    pub value: Value,
    pub caller: Option<Caller>,
}

/// Of a mark's condition.
#[derive(Clone, Debug)]
pub enum Value {
    None,
    Known(bool),
    Register(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Caller {
    /// The function that holds the mark.
    Itself,
    /// An inlined one, by the label of its name.
    Inlined(String),
}

/// `preludes` are the numbers of the files that hold the marks' helpers.
pub fn find(function: &Function, preludes: &HashSet<&str>) -> Vec<Found> {
    let mut found = Vec::new();
    let mut callers = HashMap::<Mark, HashSet<Caller>>::default();
    // The last location of the user's if only locations have followed, and what the helper's said.
    let (mut outer, mut told, mut is_in_helper) = (None, None, false);
    let texts = function.body.iter().map(|it| &*it.text).chain([function.footer]);
    for (index, text) in texts.enumerate() {
        for (mark, form, register) in text.split(COMMENT).skip(1).filter_map(read_comment) {
            let seen = callers.entry(mark).or_default();
            let known = told.take().filter(|_| is_in_helper);
            seen.extend(known.clone());
            let only = seen.iter().next().filter(|_| is_in_helper && seen.len() == 1).cloned();
            let value = match (form, register) {
                (Form::False | Form::True, _) => Value::Known(form == Form::True),
                (_, Some(register)) => Value::Register(register.into()),
                (_, None) => Value::None,
            };
            found.push(Found { index, mark, form, value, caller: known.or(only) });
            outer = None;
        }
        let Some(statement) = function.body.get(index) else { break };
        if statement.kind != Kind::Location {
            outer = None;
            continue;
        }
        is_in_helper = statement.operands().next().is_some_and(|file| preludes.contains(file));
        if !is_in_helper {
            (outer, told) = (Some(statement), None);
        } else if let Some(outer) = outer.take() {
            told =
                (after(statement, "inlined_at").take(3).eq(outer.operands().take(3))).then(|| {
                    after(outer, "function_name")
                        .next()
                        .map_or(Caller::Itself, |it| Caller::Inlined(it.into()))
                });
        }
    }
    resolve_constants(&function.body, &mut found);
    found
}

fn after<'a>(location: &'a Statement, word: &'static str) -> impl Iterator<Item = &'a str> {
    location.operands().skip_while(move |&it| it != word).skip(1)
}

fn read_comment(rest: &str) -> Option<(Mark, Form, Option<&str>)> {
    let mut words = rest.lines().next()?.split_whitespace();
    let mut number = || words.next()?.parse().ok();
    Some((Mark(number()?), Form::of_number(number()?)?, words.next()))
}

/// Unrolling makes many conditions constant, and those need no counter of their own.
fn resolve_constants(body: &[Statement], found: &mut [Found]) {
    let registers = found.iter().filter_map(|it| match &it.value {
        Value::Register(name) => Some((name.clone(), Vec::new())),
        _ => None,
    });
    let mut writers: HashMap<String, Vec<&Statement>> = registers.collect();
    if writers.is_empty() {
        return;
    }
    for statement in body.iter().filter(|it| it.kind == Kind::Instruction) {
        for name in statement.written() {
            writers.get_mut(name).into_iter().for_each(|writers| writers.push(statement));
        }
    }
    for it in found {
        let Value::Register(name) = &it.value else { continue };
        let constant = match writers[name][..] {
            [] => Some(&**name),
            [only] if only.operation() == "mov" && only.guard().is_none() => only.operands().nth(2),
            _ => None,
        };
        if let Some(constant @ ("0" | "1")) = constant {
            it.value = Value::Known(constant == "1");
        }
    }
}
