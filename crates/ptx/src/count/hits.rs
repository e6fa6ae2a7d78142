//! Sets the bits of hit sites in memory, unless they are known to be there.

use lanecount_counting::Register;
use lanecount_counting::fill;

use super::emit::{Emitter, name};

impl Emitter<'_> {
    /// A short kernel would wait for its last load. So it looks at the start, if that takes few
    /// registers.
    pub(super) fn looks_early(&self) -> bool {
        self.is_kernel && self.placement.registers.len() <= 2
    }

    pub(super) fn declare_known_hits(&self) -> String {
        format!(".reg .b32 %lanecount_known<{}>;", self.placement.registers.len())
    }

    pub(super) fn look_at_hits(&self) -> String {
        let load = |index: usize| {
            format!("\tld.global.ca.u32 %lanecount_known{index}, [%copy+{}];\n", 8 * index)
        };
        let loads: String = (0..self.placement.registers.len()).map(load).collect();
        fill(
            include_str!("../../templates/look.ptx"),
            &[("find_copy", &self.counter.find_copy(self.bank)), ("loads", &loads)],
        )
    }

    pub(super) fn flush_hits(&self) -> String {
        let look = (!self.looks_early()).then(|| self.look_at_hits());
        let flush = |index: usize| {
            fill(
                include_str!("../../templates/flush_hits.ptx"),
                &[
                    ("known", &format!("%lanecount_known{index}")),
                    ("register", &name(Register(index))),
                    ("find_copy", &self.counter.find_copy(self.bank)),
                    ("offset", &(8 * index)),
                ],
            )
        };
        look.into_iter().chain((0..self.placement.registers.len()).map(flush)).collect()
    }
}
