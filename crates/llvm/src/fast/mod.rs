//! The fast lowering.
//!
//! Increments first become markers, which the optimiser inlines and unrolls with the code around
//! them. Only then are counters chosen: one for all the markers that provably run together, kept
//! in a register, and added to memory once a wave.

mod calls;
mod emit;
mod exits;
mod flush;
mod function;
mod hits;
mod iterations;
mod markers;
mod meeting;
mod rounds;
mod segments;
mod tallies;
mod uniformity;

use lanecount_counting::WIDE_SUM_LIMIT;
use lanecount_counting::{Banks, fill};
use lanecount_profile::device::Manifest;

use crate::syntax::Module;
use crate::target::Family;
use crate::unit::{self, Lowered, Options};
use crate::{Result, descriptor, purity};
use calls::Calls;
use function::FunctionLowering;

const COUNTERS: &str = "@lanecount.counters";

/// A unit whose module is with the optimiser.
pub struct Marked<'a> {
    options: Options<'a>,
    manifest: Manifest,
}

impl<'a> Marked<'a> {
    /// Also returns the module with its markers, to be optimised and given to [`Marked::lower`].
    pub fn new(text: &str, options: &Options<'a>) -> Result<(Self, String)> {
        let mut module = Module::parse(text)?;
        let mut declarations = String::new();
        let manifest = unit::measure(&mut module, options, |measured| {
            markers::insert(measured, options.detail, &mut declarations)
        })?;
        let counting = with_markers(&module);
        purity::withdraw(&mut module, counting);
        module.link(&declarations);
        Ok((Self { options: *options, manifest }, module.to_string()))
    }

    pub fn lower(self, optimised: &str) -> Result<Lowered> {
        let Self { options, mut manifest } = self;
        let mut module = Module::parse(optimised)?;
        let family = Family::of(&module)?;
        crate::mcdc::define_flags(&mut module, manifest.vector_flags, COUNTERS);
        let calls = Calls::of(&module, options.relocatable);
        let counting = with_markers(&module);
        let mut banks = Banks::new(counting.len(), &manifest.records).after(manifest.vector_bank());
        purity::withdraw(&mut module, counting);
        let mut helpers = String::new();

        for (number, function) in module.functions_mut().filter(|f| markers::any_in(f)).enumerate()
        {
            helpers += &FunctionLowering {
                number,
                family,
                options: &options,
                manifest: &manifest,
                calls: &calls,
            }
            .lower(function, &mut banks)?;
        }

        module.remove_statements(|statement| statement.declared().is_some_and(markers::is_marker));
        // The optimiser may have found that a function has no use for what a flush now reads.
        for group in
            module.statements_mut().filter(|statement| statement.text.starts_with("attributes"))
        {
            group.rewrite(|_, token| token.starts_with("\"amdgpu-no-workgroup-id-").then_some(""));
        }
        module.link(&format!(
            "{COUNTERS} = internal addrspace(1) global [{} x i64] zeroinitializer, align 256",
            banks.words()
        ));
        module.link(&helpers);
        module.link(&support(family, &options));
        if crate::plain::calls_entry_point(&module) {
            crate::plain::define_entry_point(&mut module);
        }
        manifest.arrays = vec![banks.into_list()];
        descriptor::define(&mut module, family, &options, &manifest, &[COUNTERS.into()]);
        Ok(Lowered { text: module.to_string(), manifest })
    }
}

fn with_markers(module: &Module) -> Vec<String> {
    module.functions().filter(|it| markers::any_in(it)).map(|it| it.name().into()).collect()
}

/// The functions that counting and flushing call.
fn support(family: Family, options: &Options) -> String {
    let capability =
        options.target.strip_prefix("sm_").map(|rest| rest.trim_end_matches(char::is_alphabetic));
    let sum = match capability.and_then(|digits| digits.parse::<u32>().ok()) {
        Some(80..) => include_str!("../../templates/sum_redux.ll"),
        _ => include_str!("../../templates/sum_portable.ll"),
    };
    let common = [
        include_str!("../../templates/registers.ll"),
        include_str!("../../templates/rounds_unlike.ll"),
        sum,
    ];
    fill(
        &common.concat(),
        &[
            ("private", &family.private_pointer()),
            ("sample_bits", &options.sample_bits),
            ("largest_part", &(WIDE_SUM_LIMIT - 1)),
        ],
    ) + &family.primitives()
}
