//! What LLVM's tools look for in an image: the version word, the names and the table of bounds.

use std::collections::HashSet;

use lanecount_counting::fill;

use crate::increments::{Names, integer};
use crate::syntax::{Module, escape};
use crate::target::Family;

const VERSION: &str = "@__llvm_profile_raw_version";
const OLDEST_VERSION: u64 = 10;

/// Defines the version word, and returns it. Only IR instrumentation brings one of its own, which
/// wins over the weak default of other units.
pub fn define_version(module: &mut Module, family: Family, default: u32) -> u64 {
    let own = module.definition(VERSION).and_then(|word| integer(word.after("i64")?));
    module.remove_variables(&HashSet::from([VERSION.into()]));
    // Clang 18 says 9, which differs from what we write only in the host's records.
    let word = own.map_or(default.into(), |own| own.max(own >> 32 << 32 | OLDEST_VERSION));
    // PTX has no comdats, so only weak symbols can be defined by several units.
    module.link(&match (own, family) {
        (Some(_), Family::Amdgpu) => {
            fill(include_str!("../templates/own_version.ll"), &[("word", &word)])
        }
        _ => format!("{VERSION} = weak protected addrspace(1) constant i64 {word}, align 8"),
    });
    module.keep_variables([VERSION.into()]);
    word
}

/// Defines the names, without which `llvm-cov` fails, and on AMDGPU the bounds of the sections.
pub fn define_names_and_bounds(module: &mut Module, family: Family, names: &Names) {
    let joined = names.all().collect::<Vec<_>>().join(&1);
    let mut blob = uleb128(joined.len());
    // The compressed length, where 0 means stored as it is.
    blob.push(0);
    blob.extend(joined);

    let suffix = unit_id(module).map(|id| format!("_{id}"));
    let variable = format!("@__llvm_prf_nm{}", suffix.as_deref().unwrap_or_default());
    let linkage = if suffix.is_some() { "protected" } else { "private" };
    module.link(&format!(
        r#"{variable} = {linkage} addrspace(1) constant [{} x i8] c"{}", section "__llvm_prf_names", align 1"#,
        blob.len(),
        escape(&blob)
    ));
    let mut kept = vec![variable];

    if family == Family::Amdgpu {
        // The assembler refuses what LLVM prints for a private variable that is marked as used.
        for mapping in
            module.statements_mut().filter(|it| it.defined() == Some("@__llvm_coverage_mapping"))
        {
            mapping.rewrite(|_, token| (token == "private").then_some("internal"));
        }
        module.link(include_str!("../templates/sections.ll"));
        kept.extend(["cnts", "data", "ucnts"].map(|section| format!("@lanecount.empty_{section}")));
        for suffix in std::iter::once(String::new()).chain(suffix) {
            let name = format!("@__llvm_profile_sections{suffix}");
            module.link(&fill(include_str!("../templates/bounds.ll"), &[("name", &name)]));
            kept.push(name);
        }
    }
    module.keep_variables(kept);
}

/// Clang's id of a HIP unit, which ends the names of the unit's own symbols.
pub fn unit_id(module: &Module) -> Option<&str> {
    module.statements().find_map(|s| s.defined()?.strip_prefix("@__hip_cuid_"))
}

fn uleb128(mut value: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}
