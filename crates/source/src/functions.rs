//! Finds the definitions of functions among declarations.

use std::ops::Range;

use foldhash::HashSet;

use crate::tokens::{Origin, Tokens};

/// Of classes and namespaces. Functions below that depth are not found.
const DEEPEST_SCOPE: usize = 256;
/// In tokens. It keeps the search for lambdas linear.
const LONGEST_LAMBDA_HEAD: usize = 128;

/// A parenthesis after one of these holds no parameters.
const NOT_NAMES: &[&str] = &[
    "__attribute__",
    "__attribute",
    "__declspec",
    "__launch_bounds__",
    "__align__",
    "alignas",
    "_Alignas",
    "asm",
    "__asm",
    "__asm__",
    "decltype",
    "__decltype",
    "typeof",
    "__typeof",
    "__typeof__",
    "explicit",
    "noexcept",
    "throw",
    "requires",
    "sizeof",
    "static_assert",
    "_Pragma",
    "if",
    "for",
    "while",
    "switch",
    "catch",
];
/// What may stand between a function's parameters and its body.
const QUALIFIERS: &[&str] = &[
    ")",
    "]",
    "&",
    "&&",
    "const",
    "volatile",
    "noexcept",
    "override",
    "final",
    "try",
    "__restrict__",
];

#[derive(Clone, Copy, Debug, Default)]
pub struct Specifiers {
    pub host: bool,
    pub device: bool,
    pub kernel: bool,
    pub constexpr: bool,
    pub consteval: bool,
    pub template: bool,
    /// It may hold nothing but assembly, or asks for no counters.
    pub untouchable: bool,
}

#[derive(Clone, Debug)]
pub struct Definition {
    /// With its namespaces and classes.
    pub name: String,
    pub specifiers: Specifiers,
    pub is_lambda: bool,
    /// The first token of its declaration.
    pub head: usize,
    /// A constructor's, without the colon.
    pub initialisers: Range<usize>,
    /// The brace that opens its body, and the last token of that or of its handlers.
    pub open: usize,
    pub last: usize,
    /// The function that holds it.
    pub parent: Option<usize>,
}

pub struct Finder<'a> {
    pub tokens: &'a Tokens<'a>,
    pub found: Vec<Definition>,
    /// The function whose body is being read.
    pub parent: Option<usize>,
    pub scopes: Vec<String>,
    /// A definition need not repeat that it is for the device.
    declared_for_device: HashSet<(String, bool)>,
}

/// A declaration, as far as it has been read.
#[derive(Default)]
struct Head {
    name: Option<String>,
    /// The name of a class or a namespace, once its keyword has come.
    scope: Option<String>,
    has_bases: bool,
    initialisers: Option<usize>,
    /// A trailing return type or a `requires` clause has begun.
    is_past_parameters: bool,
}

impl<'a> Finder<'a> {
    pub fn new(tokens: &'a Tokens<'a>) -> Self {
        let (found, scopes, declared_for_device) = Default::default();
        Self { tokens, found, parent: None, scopes, declared_for_device }
    }

    pub fn declarations(&mut self, range: Range<usize>) {
        let mut at = range.start;
        while at < range.end && self.scopes.len() < DEEPEST_SCOPE {
            at = self.declaration(at..range.end);
        }
    }

    /// Reads the first declaration in `range`, and returns where the next starts.
    pub fn declaration(&mut self, range: Range<usize>) -> usize {
        let (tokens, first) = (self.tokens, range.start);
        let mut head = Head::default();
        let mut at = first;
        while at < range.end {
            let is_settled = head.initialisers.is_some() || head.is_past_parameters;
            match tokens.at(at) {
                ";" | "}" => break,
                "=" => {
                    at = tokens.find(at..range.end, ";").unwrap_or(range.end);
                    break;
                }
                ":" if matches!(tokens.before(at), "public" | "protected" | "private") => break,
                ":" if head.name.is_some() && head.scope.is_none() => {
                    head.initialisers = Some(at + 1)
                }
                ":" => head.has_bases = true,
                "," if !is_settled && !head.has_bases => head.name = None,
                "->" => head.is_past_parameters = head.name.is_some(),
                "requires" => {
                    head.is_past_parameters = head.name.is_some();
                    // As an expression, it has braces that are no body.
                    if matches!(tokens.before(at), "requires" | "&&" | "||") {
                        at = if tokens.at(at + 1) == "(" { tokens.after(at + 1) } else { at + 1 };
                    }
                }
                "operator" if !is_settled => at = self.operator(at..range.end, &mut head),
                "namespace" | "class" | "struct" | "union" if head.name.is_none() => {
                    head.scope = Some(String::new());
                }
                "(" if !is_settled && !head.has_bases => {
                    head.name = self.name_before(first..at).or(head.name);
                }
                "{" => {
                    if let Some(next) = self.braces(first..at, &head) {
                        return next;
                    }
                }
                word if tokens.is_word(at) && !head.has_bases && word != "final" => {
                    if let Some(scope) = head.scope.as_mut().filter(|_| tokens.at(at + 1) != "(") {
                        *scope = word.into();
                    }
                }
                _ => {}
            }
            at = tokens.after(at);
        }
        let at = at.min(range.end);
        let specifiers = specifiers(tokens, first..at);
        if let Some(name) = head.name.filter(|_| specifiers.device || specifiers.kernel) {
            self.declared_for_device.insert((unscoped(&self.qualified(&name)), specifiers.host));
        }
        self.lambdas(first..at);
        at + 1
    }

    /// Names the function, and returns the parenthesis of its parameters.
    fn operator(&self, range: Range<usize>, head: &mut Head) -> usize {
        let tokens = self.tokens;
        let is_end = |&at: &usize| matches!(tokens.at(at), "(" | ";" | "{");
        let end = tokens.outermost(tokens.after(range.start + 1)..range.end).find(is_end);
        let end = end.unwrap_or(range.end);
        let mut name = self.scope_before(range.start) + "operator";
        for at in range.start + 1..end {
            name.extend([if tokens.is_word(at) { " " } else { "" }, tokens.at(at)]);
        }
        head.name = Some(name);
        if tokens.at(end) == "(" { end } else { end - 1 }
    }

    /// The name that `range` ends with, if parameters can follow it.
    fn name_before(&self, range: Range<usize>) -> Option<String> {
        let tokens = self.tokens;
        let last = range.end.checked_sub(1).filter(|&last| last >= range.start)?;
        let at = self.before_arguments(last);
        if tokens.at(at) == ")" {
            // It is in parentheses, as `(max)` is to keep a macro away.
            let name = at.checked_sub(1).filter(|&name| tokens.before(name) == "(")?;
            return tokens.is_word(name).then(|| tokens.at(name).into());
        }
        if !tokens.is_word(at) || NOT_NAMES.contains(&tokens.at(at)) {
            return None;
        }
        let tilde = if tokens.before(at) == "~" { "~" } else { "" };
        Some(self.scope_before(at - tilde.len()) + tilde + tokens.at(at))
    }

    /// The token before a template's arguments, if they end at `last`.
    fn before_arguments(&self, last: usize) -> usize {
        if self.tokens.at(last) != ">" {
            return last;
        }
        let mut earlier = (1..last).rev().take(LONGEST_LAMBDA_HEAD);
        earlier.find(|&at| self.tokens.closer(at) == Some(last)).unwrap_or(last).saturating_sub(1)
    }

    /// The `Class::` before a name.
    fn scope_before(&self, name: usize) -> String {
        let class = name.checked_sub(2).filter(|_| self.tokens.before(name) == "::");
        let class = class.filter(|&at| at > 0).map(|at| self.before_arguments(at));
        class
            .filter(|&at| self.tokens.is_word(at))
            .map_or_else(String::new, |at| format!("{}::", self.tokens.at(at)))
    }

    fn qualified(&self, name: &str) -> String {
        let scopes = self.scopes.iter().map(String::as_str).filter(|scope| !scope.is_empty());
        scopes.chain([name]).collect::<Vec<_>>().join("::")
    }

    /// Reads the braces after `before`. If they end the declaration, returns where the next starts.
    fn braces(&mut self, before: Range<usize>, head: &Head) -> Option<usize> {
        let (tokens, open) = (self.tokens, before.end);
        // A namespace that is closed in a file of its own has no closing brace here.
        let Some(close) = tokens.closer(open) else { return Some(open + 1) };
        let previous = tokens.before(open);
        let follows_parameters = match head.initialisers {
            Some(_) => matches!(previous, ")" | "}" | "..."),
            None => head.is_past_parameters || QUALIFIERS.contains(&previous),
        };
        if let Some(name) = head.name.as_ref().filter(|_| follows_parameters) {
            return self.define(name, before, head.initialisers, close);
        }
        let is_linkage = previous.starts_with('"');
        if (head.scope.is_none() && !is_linkage) || head.initialisers.is_some() {
            return None;
        }
        self.scopes.push(head.scope.clone().unwrap_or_default());
        self.declarations(open + 1..close);
        self.scopes.pop();
        Some(close + 1)
    }

    fn define(
        &mut self,
        name: &str,
        head: Range<usize>,
        initialisers: Option<usize>,
        mut last: usize,
    ) -> Option<usize> {
        let (tokens, open) = (self.tokens, head.end);
        if tokens.macros.is_none() && !holds_statements(tokens, last) {
            return None;
        }
        while tokens.at(last + 1) == "catch" {
            last = tokens.closer(tokens.after(last + 2))?;
        }
        let name = self.qualified(name);
        let mut specifiers = specifiers(tokens, head.start..initialisers.unwrap_or(open));
        if !(specifiers.host || specifiers.device || specifiers.kernel) {
            let was_declared = |host| self.declared_for_device.contains(&(unscoped(&name), host));
            specifiers.host = was_declared(true);
            specifiers.device = specifiers.host || was_declared(false);
        }
        let initialisers = initialisers.unwrap_or(open)..open;
        self.lambdas(head.start..initialisers.start);
        let (head, parent) = (head.start, self.parent);
        let is_lambda = false;
        self.found.push(Definition {
            name,
            specifiers,
            is_lambda,
            head,
            initialisers,
            open,
            last,
            parent,
        });
        Some(last + 1)
    }

    /// Finds the lambdas in code that takes no marks itself.
    pub fn lambdas(&mut self, range: Range<usize>) {
        let mut at = range.start;
        while at < range.end {
            at = self.lambda(at..range.end).unwrap_or(at + 1);
        }
    }

    /// If a lambda starts `range`, adds it and returns where it ends.
    pub fn lambda(&mut self, range: Range<usize>) -> Option<usize> {
        let (tokens, head) = (self.tokens, range.start);
        let is_subscript = tokens.is_word(head.wrapping_sub(1))
            && !matches!(
                tokens.before(head),
                "return" | "else" | "do" | "throw" | "co_return" | "co_yield"
            );
        if tokens.at(head) != "[" || tokens.at(head + 1) == "[" || is_subscript {
            return None;
        }
        let is_in_head = |&at: &usize| {
            tokens.is_word(at)
                || tokens.closer(at).is_some()
                || matches!(tokens.at(at), "->" | "::" | "*" | "&" | "&&")
        };
        let rest = tokens.outermost(tokens.after(head)..range.end).take(LONGEST_LAMBDA_HEAD);
        let open = rest.take_while(is_in_head).find(|&at| tokens.at(at) == "{")?;
        let last = tokens.closer(open).filter(|&close| holds_statements(tokens, close))?;
        // `new int *[2]{}` is none.
        if last == open + 1 && matches!(tokens.before(head), ")" | "]" | ">" | "*") {
            return None;
        }
        self.add_lambda(head, open..last);
        Some(last + 1)
    }

    pub fn add_lambda(&mut self, head: usize, braces: Range<usize>) {
        // One that a macro makes has no lines of its own, and its marks would add to its parent's.
        let is_made = matches!(self.tokens.list[braces.start].origin, Origin::Macro { .. })
            && self.tokens.list[braces.start].start == self.tokens.list[braces.end].start;
        if !is_made {
            return self.found.push(Definition {
                name: self.qualified("(lambda)"),
                specifiers: specifiers(self.tokens, head..braces.start),
                is_lambda: true,
                head,
                initialisers: braces.start..braces.start,
                open: braces.start,
                last: braces.end,
                parent: self.parent,
            });
        }
        // It may hold what the user wrote in the macro's arguments.
        let mut at = braces.start + 1;
        while at < braces.end {
            match self
                .tokens
                .closer(at)
                .filter(|_| self.tokens.at(at) == "{" && self.tokens.is_written(at))
            {
                Some(close) => {
                    self.add_lambda(at, at..close);
                    at = close + 1;
                }
                None => at += 1,
            }
        }
    }
}

/// Whether the braces that end at `close` are no initialiser.
fn holds_statements(tokens: &Tokens, close: usize) -> bool {
    matches!(tokens.before(close), ";" | "{" | "}" | ":")
}

/// A declaration and its definition may differ in how many namespaces they name.
fn unscoped(name: &str) -> String {
    name.rsplit("::").take(2).collect()
}

fn specifiers(tokens: &Tokens, head: Range<usize>) -> Specifiers {
    let mut found = Specifiers::default();
    for at in tokens.outermost(head) {
        let is_attribute = tokens.at(at) == "[" || tokens.before(at).starts_with("__attribute");
        let words = if is_attribute { at..tokens.after(at) } else { at..at + 1 };
        for word in words.map(|at| tokens.at(at)) {
            match (word, is_attribute) {
                ("host", true) | ("__host__", _) => found.host = true,
                ("device", true) | ("__device__", _) => found.device = true,
                ("global", true) | ("__global__", _) => found.kernel = true,
                ("constexpr", _) => found.constexpr = true,
                ("consteval", _) => found.consteval = true,
                ("template", _) => found.template = true,
                ("naked" | "__naked__" | "no_profile_instrument_function", true) => {
                    found.untouchable = true;
                }
                _ => {}
            }
        }
    }
    found
}
