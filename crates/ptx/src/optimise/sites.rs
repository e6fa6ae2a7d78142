//! Which calls have the form that can be inlined, and which functions.

use std::collections::HashSet;

use crate::syntax::{Function, Kind, Statement, Tokens, is_name};

/// A call alone in a scope that declares its arguments and its result.
pub struct Site<'a> {
    pub open: usize,
    pub call: usize,
    pub close: usize,
    pub callee: &'a str,
    /// The result first.
    pub actuals: Vec<&'a str>,
}

pub fn sites<'a>(body: &'a [Statement]) -> Vec<Site<'a>> {
    let mut sites = Vec::new();
    let mut innermost = None;
    for (index, statement) in body.iter().enumerate() {
        match statement.kind {
            Kind::Open => innermost = Some(index),
            Kind::Close => sites.extend(innermost.take().and_then(|open| site(body, open, index))),
            _ => {}
        }
    }
    sites
}

fn site<'a>(body: &'a [Statement], open: usize, close: usize) -> Option<Site<'a>> {
    let mut calls = (open..close).filter_map(|index| Some((index, body[index].callee()?)));
    let (call, callee) = calls.next()?;
    let declared: HashSet<&str> = declared_in(&body[open..close], ".param").collect();
    let actuals: Vec<&str> = names(body[call].operands()).filter(|&name| name != callee).collect();
    let is_plain = calls.next().is_none()
        && body[call].guard().is_none()
        && actuals.iter().all(|actual| declared.contains(actual));
    is_plain.then_some(Site { open, call, close, callee, actuals })
}

/// The result's name and the parameters', unless a copy of the function would not act as it does.
pub fn formals<'a>(function: &Function<'a>) -> Option<Vec<&'a str>> {
    let is_ordinary = Tokens::new(function.header).all(|token| token != ".reg")
        && !function.header.contains("[]")
        && function.body.iter().all(|statement| {
            !matches!(statement.operation(), "alloca" | "stacksave")
                && !matches!(statement.first_word(), ".shared" | ".global" | ".const")
        });
    let formals = names(Tokens::new(function.header)).filter(|&name| name != function.name);
    (is_ordinary && !function.is_kernel).then(|| formals.collect())
}

/// The variables that these statements declare in a state space such as `.reg`.
pub fn declared_in<'a>(
    statements: impl IntoIterator<Item = &'a Statement<'a>>,
    space: &'a str,
) -> impl Iterator<Item = &'a str> {
    let declares =
        move |it: &&Statement| it.kind == Kind::Directive && it.first_word().starts_with(space);
    statements.into_iter().filter(declares).flat_map(|declaration| names(declaration.tokens()))
}

fn names(tokens: Tokens<'_>) -> impl Iterator<Item = &str> {
    tokens.filter(|token| is_name(token))
}
