//! Changes to modules and functions.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::lex::Lexer;
use super::module::Item;
use super::{Function, Module, Statement};

/// An instruction of a function, or the gap before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub block: usize,
    pub index: usize,
}

/// Changes that are gathered first, so that the places of the unchanged function stay valid.
#[derive(Debug, Default)]
pub struct Edits {
    inserted: BTreeMap<Place, Vec<String>>,
    removed: BTreeSet<Place>,
}

impl Edits {
    /// Instructions for one place keep the order in which they were given.
    pub fn insert(&mut self, place: Place, instruction: String) {
        self.inserted.entry(place).or_default().push(instruction);
    }

    pub fn insert_phi(&mut self, block: usize, phi: String) {
        self.inserted.entry(Place { block, index: 0 }).or_default().insert(0, phi);
    }

    pub fn remove(&mut self, place: Place) {
        self.removed.insert(place);
    }

    pub fn apply(mut self, function: &mut Function) {
        for (block, contents) in function.blocks.iter_mut().enumerate() {
            for (index, old) in std::mem::take(&mut contents.instructions).into_iter().enumerate() {
                let place = Place { block, index };
                let new = self.inserted.remove(&place).unwrap_or_default();
                contents.instructions.extend(new.into_iter().map(Statement::instruction));
                if !self.removed.contains(&place) {
                    contents.instructions.push(old);
                }
            }
        }
    }
}

impl Function {
    pub fn places(&self) -> impl Iterator<Item = (Place, &Statement)> {
        self.blocks.iter().enumerate().flat_map(|(block, contents)| {
            let instructions = contents.instructions.iter().enumerate();
            instructions.map(move |(index, instruction)| (Place { block, index }, instruction))
        })
    }

    pub fn body_start(&self, block: usize) -> Place {
        Place { block, index: self.blocks[block].body_start() }
    }

    pub fn terminator_place(&self, block: usize) -> Place {
        Place { block, index: self.blocks[block].instructions.len() - 1 }
    }
}

impl Module {
    pub fn remove_statements(&mut self, unwanted: impl Fn(&Statement) -> bool) {
        self.items
            .retain(|item| !matches!(item, Item::Statement(statement) if unwanted(statement)));
    }

    pub fn prepend(&mut self, text: String) {
        self.items.insert(0, Item::Statement(Statement::unindented(text + "\n")));
    }

    /// Adds code of our own: variables before the first function, and the rest at the end.
    /// Declarations that the module has already are left out.
    pub fn link(&mut self, text: &str) {
        let mut declared: HashSet<String> =
            self.declarations().map(|(name, _)| name.into()).collect();
        let mut variables = Vec::new();
        for mut item in Self::parse(text).expect("our templates are well formed").items {
            match &mut item {
                Item::Function(function) => function.header.lead = "\n\n".into(),
                Item::Statement(statement) => {
                    statement.lead = "\n".into();
                    match statement.declared() {
                        Some(name) if declared.insert(name.into()) => {}
                        Some(_) => continue,
                        None => {
                            variables.push(item);
                            continue;
                        }
                    }
                }
            }
            self.items.push(item);
        }
        let first_function = self.items.iter().position(|item| matches!(item, Item::Function(_)));
        let at = first_function.unwrap_or(self.items.len());
        if let (0, Some(Item::Function(function))) = (at, self.items.first_mut()) {
            function.header.lead.insert(0, '\n');
        }
        self.items.splice(at..at, variables);
    }

    /// Removes variables, with their comdats and their entries in the lists of what is used.
    pub fn remove_variables(&mut self, names: &HashSet<String>) {
        let is_removed = |name: &str| {
            names.contains(&name.replacen('$', "@", usize::from(name.starts_with('$'))))
        };
        self.remove_statements(|statement| statement.defined().is_some_and(is_removed));
        for list in ["@llvm.used", "@llvm.compiler.used"] {
            self.edit_list(list, |items| {
                items.retain(|item| {
                    !Lexer::new(item).flatten().any(|token| names.contains(token.text))
                });
            });
        }
    }

    /// Keeps the optimiser from dropping these variables of the global address space.
    pub fn keep_variables(&mut self, names: impl IntoIterator<Item = String>) {
        let generic = |name| format!("ptr addrspacecast (ptr addrspace(1) {name} to ptr)");
        self.edit_list("@llvm.compiler.used", |items| items.extend(names.into_iter().map(generic)));
    }

    /// Keeps the optimiser and the linker from dropping a variable of the host's.
    pub fn keep_in_link(&mut self, name: &str) {
        self.edit_list("@llvm.used", |items| items.push(format!("ptr {name}")));
    }

    fn edit_list(&mut self, list: &str, edit: impl FnOnce(&mut Vec<String>)) {
        let old = self.definition(list).map_or_else(Vec::new, Statement::array_items);
        let mut items: Vec<String> = old.iter().map(|&item| item.into()).collect();
        edit(&mut items);
        if items == old {
            return;
        }
        self.remove_statements(|statement| statement.defined() == Some(list));
        if !items.is_empty() {
            let (length, items) = (items.len(), items.join(", "));
            self.link(&format!(
                r#"{list} = appending addrspace(1) global [{length} x ptr] [{items}], section "llvm.metadata""#
            ));
        }
    }
}
