//! The variable through which the runtime finds a unit's counters.

use lanecount_counting::{descriptor_symbol, fill};
use lanecount_profile::device::Manifest;
use lanecount_profile::name_hash;

use crate::Options;
use crate::syntax::{Module, escape};
use crate::target::Family;

pub const MAILBOX: &str = "@lanecount.mailbox";

/// `arrays` are the symbols of [`Manifest::arrays`].
pub fn define(
    module: &mut Module,
    family: Family,
    options: &Options,
    manifest: &Manifest,
    arrays: &[String],
) {
    let name = format!("@{}", descriptor_symbol(options.unit_id));
    let bytes = manifest.encode();
    let mut kept = vec![name.clone()];
    // The variables that the runtime reads, with their sizes in words.
    let sizes = manifest.arrays.iter().map(|banks| Manifest::words(banks));
    let mut parts: Vec<(&str, usize)> = arrays.iter().map(String::as_str).zip(sizes).collect();
    parts.extend(manifest.marks.iter().map(|marks| (MAILBOX, marks.mailbox_words())));
    parts.extend([("@lanecount.arrays", arrays.len() + 1), ("@lanecount.listed", 1)]);
    parts.push(("@lanecount.manifest", bytes.len().div_ceil(8)));

    // Any AMDGPU image can be taken out of its program and loaded as a module.
    let stands_alone = options.device_only || family == Family::Amdgpu;
    if stands_alone {
        let mut padded = bytes.clone();
        padded.resize(bytes.len().next_multiple_of(8), 0);
        module.link(&format!(
            r#"@lanecount.manifest = private addrspace(1) constant [{} x i8] c"{}", align 8"#,
            padded.len(),
            escape(&padded)
        ));
        let list = match family {
            Family::Nvptx => include_str!("../templates/unit_list_nvptx.ll"),
            Family::Amdgpu => include_str!("../templates/unit_list_amdgpu.ll"),
        };
        module.link(&fill(list, &[("name", &name)]));
        kept.extend(["@lanecount.listed".into(), "@__lanecount_units".into()]);
    }

    let mailbox = if manifest.marks.is_some() { MAILBOX } else { "null" };
    let pointers = arrays.iter().map(String::as_str).chain([mailbox]);
    let pointers: Vec<String> = pointers.map(|array| format!("ptr addrspace(1) {array}")).collect();
    module.link(&fill(
        include_str!("../templates/descriptor.ll"),
        &[
            ("name", &name),
            ("array_count", &pointers.len()),
            ("arrays", &pointers.join(", ")),
            ("manifest_id", &name_hash(&bytes).cast_signed()),
            ("manifest", &if stands_alone { "@lanecount.manifest" } else { "null" }),
            ("manifest_bytes", &bytes.len()),
        ],
    ));
    if family == Family::Amdgpu {
        kept.extend(export(module, &name, parts));
    }
    module.keep_variables(kept);
}

/// Gives each private part a symbol, since HIP on Windows copies from nothing else.
fn export(module: &mut Module, descriptor: &str, mut parts: Vec<(&str, usize)>) -> Vec<String> {
    parts.retain(|&(part, words)| words > 0 && part.starts_with("@lanecount."));
    let alias = |(part, words): (&str, usize)| {
        let alias = part.replacen("@lanecount", descriptor, 1);
        module.link(&format!("{alias} = protected alias [{words} x i64], ptr addrspace(1) {part}"));
        alias
    };
    parts.into_iter().map(alias).collect()
}
