//! The counters, and the variable through which the runtime finds them.

use lanecount_counting::{descriptor_symbol, fill};
use lanecount_profile::device::{Manifest, Marks};
use lanecount_profile::name_hash;

use crate::Options;
use crate::syntax::{Item, Module, Statement};

pub fn counters_symbol(unit_id: u64) -> String {
    descriptor_symbol(unit_id) + "_counters"
}

pub fn mailbox_symbol(unit_id: u64) -> String {
    descriptor_symbol(unit_id) + "_mailbox"
}

/// Replaces any variable of the descriptor's name: the source declares one, so that the host's half
/// registers it.
pub fn define(module: &mut Module, options: &Options, manifest: &Manifest, words: u32) {
    let name = descriptor_symbol(options.unit_id);
    module.items.retain(|item| item.directive().is_none_or(|directive| !defines(directive, &name)));

    let mut bytes = manifest.encode();
    let (id, length) = (name_hash(&bytes), bytes.len());
    let mut template = include_str!("../templates/descriptor.ptx").to_owned();
    let (mut address, mut content) = ("0".to_owned(), String::new());
    if options.stands_alone {
        let [before, after] =
            [include_str!("../templates/manifest.ptx"), include_str!("../templates/unit_list.ptx")];
        template = [before, &template, after].concat();
        bytes.resize(length.next_multiple_of(8), 0);
        let words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word).to_string());
        content = words.collect::<Vec<_>>().join(", ");
        address = format!("generic({name}_manifest)");
    }
    let definitions = fill(
        &template,
        &[
            ("name", &name),
            ("counters", &counters_symbol(options.unit_id)),
            ("words", &words),
            ("mailbox", &mailbox_symbol(options.unit_id)),
            ("mailbox_words", &manifest.marks.as_ref().map_or(1, Marks::mailbox_words)),
            ("version", &manifest.version_word),
            ("manifest_id", &id),
            ("manifest", &address),
            ("manifest_bytes", &length),
            ("manifest_words", &length.div_ceil(8)),
            ("content", &content),
        ],
    );
    let is_last_of_head = |it: &Statement| it.first_word() == ".address_size";
    let head = module.items.iter().position(|item| item.directive().is_some_and(is_last_of_head));
    let after_head = head.expect("the target was checked") + 1;
    module.items.insert(after_head, Item::Directive(Statement::verbatim(definitions)));
}

fn defines(directive: &Statement, name: &str) -> bool {
    directive.tokens().find(|token| !token.starts_with(|c: char| c == '.' || c.is_ascii_digit()))
        == Some(name)
}
