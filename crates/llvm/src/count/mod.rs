//! The fast lowering.
//!
//! Increments first become markers, which the optimiser inlines and unrolls with the code around
//! them. Only then does the counting pass plan the counters, which are emitted here.

mod amdgpu;
mod calls;
mod emit;
mod exits;
mod iterations;
mod markers;
mod marking;
mod nvptx;
mod speculation;
mod summary;
mod values;

use std::collections::BTreeSet;

use lanecount_counting::{Banks, fill};
use lanecount_profile::device::{Detail, Manifest};

use crate::syntax::Module;
use crate::target::Family;
use crate::unit::{self, Lowered, Options};
use crate::weights::Originals;
use crate::{Result, descriptor, purity};
use calls::Calls;
use emit::Emitter;
use marking::Marking;
use summary::Summed;

const COUNTERS: &str = "@lanecount.counters";

/// A unit whose module is with the optimiser.
pub struct Marked<'a> {
    options: Options<'a>,
    manifest: Manifest,
    originals: Originals,
}

impl<'a> Marked<'a> {
    /// Also returns the module with its markers, to be optimised and given to [`Marked::lower`].
    pub fn new(text: &str, options: &Options<'a>) -> Result<(Self, String)> {
        let mut module = Module::parse(text)?;
        let (family, calls) = (Family::of(&module)?, &Calls::of(&module, options.relocatable));
        let mut marking = Marking { family, calls, declarations: BTreeSet::new() };
        let mut originals = Originals::default();
        let manifest = unit::measure(&mut module, options, |measured| {
            originals.add(&measured);
            marking.mark(measured)
        })?;
        let counting = with_markers(&module);
        purity::withdraw(&mut module, counting);
        module.link(&String::from_iter(marking.declarations));
        Ok((Self { options: *options, manifest, originals }, module.to_string()))
    }

    pub fn lower(self, optimised: &str) -> Result<Lowered> {
        let Self { options, mut manifest, originals } = self;
        let mut module = Module::parse(optimised)?;
        originals.weigh(&module, options.relocatable, &mut manifest)?;
        let family = Family::of(&module)?;
        marking::reveal_zeros(&mut module);
        crate::mcdc::define_flags(&mut module, manifest.vector_flags, COUNTERS);
        let calls = Calls::of(&module, options.relocatable);
        let counting = with_markers(&module);
        let mut banks = Banks::new(counting.len(), &manifest.records).after(manifest.vector_bank());
        // The linker would not know a helper's wave size.
        let shares_flushes = counting.len() > amdgpu::MOST_WITH_OWN_FLUSHES && !options.relocatable;
        purity::withdraw(&mut module, counting);
        let (hardware, mut helpers) = (family.hardware(options.target), BTreeSet::new());
        for function in module.functions_mut().filter(|function| markers::any_in(function)) {
            iterations::separate(function)?;
            let mut summed = Summed::of(function, &calls)?;
            // A function that could not be mapped for hits needs lanes wherever it is inlined.
            let details = summed.places.markers.iter().map(|(_, it)| detail_of(&manifest, it.site));
            let detail = details.max().unwrap_or(options.detail);
            let plan = &lanecount_counting::plan(&mut summed, detail, hardware, &mut banks)?;
            log::debug!("the plan for {}:\n{plan}", summed.function.name());
            Emitter::new(family, &options, plan, &mut helpers, shares_flushes)
                .edits(&summed)
                .apply(function);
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
        module.link(&String::from_iter(helpers));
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

fn detail_of(Manifest { records, .. }: &Manifest, site: u32) -> Detail {
    records[records.partition_point(|record| record.first_site <= site) - 1].detail
}

/// The functions that counting and flushing call.
fn support(family: Family, options: &Options) -> String {
    let steps = match family {
        Family::Amdgpu => amdgpu::helpers::common(options),
        Family::Nvptx => String::new(),
    };
    fill(
        include_str!("../../templates/counting.ll"),
        &[("private", &family.private_pointer()), ("sample_bits", &options.sample_bits)],
    ) + &steps
        + &family.primitives()
}
