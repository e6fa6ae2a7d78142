//! Puts a copy of a function in place of each call to it.
//!
//! The copy is a scope, which keeps its labels apart. Its registers and variables get new names,
//! and what was passed in `.param` space is passed in local variables.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::sites::{Site, declared_in, formals, sites};
use crate::syntax::{Function, Kind, Statement};

/// In instructions. They bound the time that `ptxas` takes.
const LARGEST_CALLEE: usize = 10_000;
pub const LARGEST_CALLER: usize = 60_000;
const DEEPEST: usize = 48;

/// What is decided once for each function.
struct Plan<'m> {
    inlined: Vec<Site<'m>>,
    instructions: usize,
    depth: usize,
    formals: Option<Vec<&'m str>>,
    /// Registers and local variables of the outermost scope. `%r` also stands for `%r7`.
    own_names: HashSet<&'m str>,
    /// The arguments and results of its own calls.
    passed: HashSet<&'m str>,
}

/// One copy of a function.
struct Copy<'m> {
    number: usize,
    actuals: HashMap<&'m str, String>,
}

pub struct Inliner<'m, 'a> {
    functions: &'m HashMap<&'a str, &'m Function<'a>>,
    opaque: &'m HashSet<&'m str>,
    /// `None` while it is being made, which is how recursion shows.
    plans: HashMap<&'m str, Option<Rc<Plan<'m>>>>,
    pub copies: usize,
}

impl<'m, 'a> Inliner<'m, 'a> {
    pub fn new(
        functions: &'m HashMap<&'a str, &'m Function<'a>>,
        opaque: &'m HashSet<&'m str>,
    ) -> Self {
        Self { functions, opaque, plans: HashMap::new(), copies: 0 }
    }

    pub fn body_of(&mut self, name: &'m str) -> Vec<Statement<'a>> {
        let mut body = Vec::new();
        self.expand(name, None, &mut body);
        body
    }

    fn plan(&mut self, name: &'m str, nesting: usize) -> Option<Rc<Plan<'m>>> {
        if let Some(known) = self.plans.get(name) {
            return known.clone();
        }
        let function: &'m Function = self.functions.get(name).filter(|_| nesting < DEEPEST)?;
        self.plans.insert(name, None);
        let body = &function.body;
        let mut depth = 0;
        let outermost = body.iter().filter(|statement| {
            depth += statement.nesting();
            depth == 0
        });
        let outermost: Vec<&Statement> = outermost.collect();
        let own_names =
            [".reg", ".local"].map(|space| declared_in(outermost.iter().copied(), space));
        let is_understood = !self.opaque.contains(name);
        let mut plan = Plan {
            inlined: Vec::new(),
            instructions: body.iter().filter(|it| it.kind == Kind::Instruction).count(),
            depth: 0,
            formals: formals(function).filter(|_| is_understood),
            own_names: own_names.into_iter().flatten().collect(),
            passed: declared_in(body, ".param").collect(),
        };
        for site in sites(body).into_iter().filter(|_| is_understood) {
            if let Some(callee) = self.plan(site.callee, nesting + 1)
                && callee.formals.as_ref().is_some_and(|it| it.len() == site.actuals.len())
                && callee.depth < DEEPEST
                && callee.instructions <= LARGEST_CALLEE
                && plan.instructions + callee.instructions <= LARGEST_CALLER
            {
                plan.instructions += callee.instructions;
                plan.depth = plan.depth.max(callee.depth + 1);
                plan.inlined.push(site);
            }
        }
        self.plans.entry(name).or_default().insert(Rc::new(plan)).clone().into()
    }

    fn expand(&mut self, name: &'m str, copy: Option<&Copy>, output: &mut Vec<Statement<'a>>) {
        let plan = self.plan(name, 0).expect("it is defined, and no plan is being made");
        let body = &self.functions[name].body;
        let own = |index: usize| match copy {
            Some(copy) => copy.adapt(&body[index], &plan),
            None => body[index].clone(),
        };
        let mut next = 0;
        for site in &plan.inlined {
            output.extend((next..site.open).map(own));
            next = site.close + 1;
            self.copies += 1;
            let number = self.copies;
            let local = |word: &str| site.actuals.contains(&word).then(|| renamed(word, number));
            let passing = |index: usize| {
                let statement = own(index);
                let passes = statement.tokens().any(|token| site.actuals.contains(&token));
                if passes {
                    statement.rewritten(|word| local(word).or_else(|| in_local_space(word)))
                } else {
                    statement
                }
            };
            let callee = self.plan(site.callee, 0).expect("it was planned with its caller");
            let actuals = site.actuals.iter().map(|actual| renamed(actual, number));
            let actuals = callee.formals.iter().flatten().copied().zip(actuals).collect();

            output.extend((site.open..site.call).map(passing));
            output.push(Statement::new(Kind::Open, "{"));
            self.expand(site.callee, Some(&Copy { number, actuals }), output);
            output.push(Statement::new(Kind::Label, "$lanecount_return:"));
            output.push(Statement::new(Kind::Close, "}"));
            output.extend((site.call + 1..next).map(passing));
        }
        output.extend((next..body.len()).map(own));
    }
}

impl Copy<'_> {
    fn adapt<'a>(&self, statement: &Statement<'a>, plan: &Plan) -> Statement<'a> {
        let is_own_call = statement.tokens().any(|token| plan.passed.contains(token));
        let opcode = statement.opcode();
        statement.rewritten(|word| {
            // A vector's element is written `%v.x`.
            let name = word.split('.').next().unwrap_or_default();
            let family = name.trim_end_matches(|c: char| c.is_ascii_digit());
            if word == opcode && name == "ret" {
                Some("bra $lanecount_return".into())
            } else if word == opcode {
                in_local_space(word).filter(|_| !is_own_call)
            } else if plan.own_names.contains(name) || plan.own_names.contains(family) {
                Some(renamed(word, self.number))
            } else {
                self.actuals.get(word).cloned()
            }
        })
    }
}

pub fn renamed(name: &str, copy: usize) -> String {
    match name.strip_prefix('%') {
        Some(register) => format!("%{copy}_{register}"),
        None => format!("$lanecount{copy}_{name}"),
    }
}

fn in_local_space(word: &str) -> Option<String> {
    word.contains(".param").then(|| word.replace("::func", "").replace(".param", ".local"))
}
