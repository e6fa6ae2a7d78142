//! Reads LLVM IR text losslessly, and lowers the profile counters that clang placed in it.
//!
//! [`lower`] is LLVM's own lowering for GPUs. [`Marked`] is the fast one, whose two halves have the
//! optimiser between them. It and [`Lowered::plain`] also describe the unit for our runtime.

mod count;
mod coverage_records;
mod debug_info;
mod descriptor;
mod error;
pub mod fusion;
mod handles;
mod host;
pub mod increments;
mod map;
mod mcdc;
mod openmp;
mod plain;
mod purity;
mod sections;
pub mod syntax;
mod target;
mod unit;
mod weights;

pub use count::Marked;
pub use error::{Error, Result};
pub use handles::register_handles;
pub use host::count_host;
pub use lanecount_counting::{FileRole, descriptor_symbol};
pub use openmp::prepare_openmp;
pub use syntax::Module;
pub use target::Family;
pub use unit::{Lowered, Options};

use increments::Names;
use plain::Plain;

/// The layout of the records that [`lower`] emits.
const RAW_VERSION: u32 = 11;

/// Does what LLVM 23's `instrprof` pass does, and adds the bodies of the two functions that it
/// calls. `triple` replaces the module's own.
pub fn lower(text: &str, triple: Option<&str>, sample_bits: u32) -> Result<String> {
    let mut module = Module::parse(text)?;
    let family = triple.map_or_else(|| Family::of(&module), Family::of_triple)?;
    if let Some(triple) = triple {
        module.remove_statements(|statement| statement.after("target") == Some("triple"));
        module.prepend(format!(r#"target triple = "{}""#, syntax::escape(triple.as_bytes())));
    }
    let names = Names::take(&mut module);
    if names.all().next().is_some() {
        sections::define_version(&mut module, family, RAW_VERSION);
        sections::define_names_and_bounds(&mut module, family, &names);
    }
    let mut plain = Plain::new(family, sample_bits, "");
    for function in module.functions_mut() {
        let increments = increments::find(function)?;
        plain.lower(function, &increments, &names)?;
    }
    plain.finish(&mut module);
    Ok(module.to_string())
}

/// What the code that LLVM 23's own pass has lowered needs to be linked with.
pub fn device_runtime(triple: &str) -> Result<String> {
    let family = Family::of_triple(triple)?;
    let mut module = Module::parse(include_str!("../templates/device_runtime.ll"))?;
    let inner = [include_str!("../templates/plain.ll"), &family.primitives()].concat();
    module.link(&inner.replace("@__llvm_profile_", "@lanecount."));
    module.keep_variables(["@__lanecount_counts_all".into()]);
    sections::define_version(&mut module, family, RAW_VERSION);
    let no_names = Names::take(&mut module);
    sections::define_names_and_bounds(&mut module, family, &no_names);
    Ok(format!("target triple = \"{triple}\"\n{module}"))
}
