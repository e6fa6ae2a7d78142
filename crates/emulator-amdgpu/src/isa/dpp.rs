//! Data-parallel primitives: the first source of an instruction comes from another lane.

use std::array;

use super::syntax::Modifiers;

pub struct Dpp {
    /// The lane that each lane reads. `None` if that lies outside its row or the wave.
    sources: [Option<u8>; 64],
    /// The lanes that `row_mask` and `bank_mask` let write.
    enabled: u64,
    /// A lane with no source reads zero. Otherwise it does not write.
    zero_fill: bool,
    reads_inactive: bool,
}

/// From a lane and the modifier's value to the lane that is read.
type Pattern = fn(usize, usize) -> Option<usize>;

const PATTERNS: &[(&str, Pattern)] = &[
    ("row_shl", |lane, by| (lane % 16 + by < 16).then_some(lane + by)),
    ("row_shr", |lane, by| (lane % 16 >= by).then(|| lane - by)),
    ("row_ror", |lane, by| Some(lane & !15 | (lane + 16 - by) & 15)),
    ("wave_shl", |lane, _| (lane < 63).then_some(lane + 1)),
    ("wave_shr", |lane, _| lane.checked_sub(1)),
    ("wave_rol", |lane, _| Some((lane + 1) % 64)),
    ("wave_ror", |lane, _| Some((lane + 63) % 64)),
    ("row_mirror", |lane, _| Some(lane ^ 15)),
    ("row_half_mirror", |lane, _| Some(lane ^ 7)),
    ("row_bcast", |lane, last| (lane & !last).checked_sub(1)),
    ("row_share", |lane, index| Some(lane & !15 | index)),
    ("row_newbcast", |lane, index| Some(lane & !15 | index)),
    ("row_xmask", |lane, mask| Some(lane ^ mask)),
];

impl Dpp {
    pub(super) fn parse(modifiers: &mut Modifiers) -> Option<Self> {
        // `dpp8` has no `bound_ctrl`, and always reads zero from an inactive lane.
        let is_dpp8 = modifiers.0.iter().any(|token| token.starts_with("dpp8"));
        let sources = Self::parse_sources(modifiers)?.map(|lane| lane.map(|lane| lane as u8));
        let rows = modifiers.number("row_mask").unwrap_or(0xf);
        let banks = modifiers.number("bank_mask").unwrap_or(0xf);
        let enabled = (0..64).filter(|lane| rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1 == 1);
        Some(Self {
            sources,
            enabled: enabled.map(|lane| 1 << lane).sum(),
            zero_fill: modifiers.number("bound_ctrl").is_some() || is_dpp8,
            reads_inactive: modifiers.number("fi") == Some(1),
        })
    }

    fn parse_sources(modifiers: &mut Modifiers) -> Option<[Option<usize>; 64]> {
        if let Some(order) = modifiers.list("quad_perm").or_else(|| modifiers.list("dpp8")) {
            let group = order.len();
            return Some(array::from_fn(|lane| Some(lane / group * group + order[lane % group])));
        }
        let number = |value: &str| if value.is_empty() { Some(0) } else { value.parse().ok() };
        PATTERNS.iter().find_map(|(name, pattern)| {
            let value = modifiers.take(name, number)?;
            Some(array::from_fn(|lane| pattern(lane, value)))
        })
    }

    pub fn source(&self, lane: usize, exec: u64) -> Option<usize> {
        let source = usize::from(self.sources[lane]?);
        (self.reads_inactive || exec >> source & 1 == 1).then_some(source)
    }

    pub fn writing_lanes(&self, exec: u64) -> u64 {
        let writes = |&lane: &usize| self.zero_fill || self.source(lane, exec).is_some();
        exec & self.enabled & (0..64).filter(writes).map(|lane| 1 << lane).sum::<u64>()
    }
}
