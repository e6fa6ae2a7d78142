//! Sets the bits of hit sites in memory, unless they are known to be there.

use lanecount_counting::Register;

use super::emit::Emitter;
use crate::target::Family;

impl Emitter<'_> {
    /// A short kernel would wait for its last load. So it looks at the start, if that takes few
    /// registers.
    pub(super) fn looks_early(&self) -> bool {
        self.is_kernel && self.family == Family::Nvptx && self.placement.registers.len() <= 2
    }

    pub(super) fn look_at_hits(&self, tag: &str) -> Vec<String> {
        let copy = format!(
            "%lanecount.copy{tag} = call ptr addrspace(1) @lanecount.copy({})",
            self.bank_operands()
        );
        let look = |index: usize| {
            format!(
                "%lanecount.known{tag}.{index} = call i32 @lanecount.known_hits(ptr addrspace(1) %lanecount.copy{tag}, i32 {index})"
            )
        };
        std::iter::once(copy).chain((0..self.placement.registers.len()).map(look)).collect()
    }

    /// `tag` names the look that it compares with.
    pub(super) fn flush_hits(&self, tag: &str) -> Vec<String> {
        let flush = |index: usize| {
            let (register, bank) = (self.operand(Register(index)), self.bank_operands());
            format!(
                "call void @lanecount.flush_hits({register}, i32 %lanecount.known{tag}.{index}, i32 {index}, {bank})"
            )
        };
        (0..self.placement.registers.len()).map(flush).collect()
    }
}
