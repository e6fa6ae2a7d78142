//! How a program was instrumented.

/// The high half of a profile's version word. With no flag set, the front end placed the counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Flags(u64);

impl Flags {
    pub const LOOP_ENTRIES: Self = Self(1 << 55);
    pub const IR: Self = Self(1 << 56);
    pub const CONTEXT_SENSITIVE: Self = Self(1 << 57);
    pub const ENTRY_FIRST: Self = Self(1 << 58);
    pub const DEBUG_CORRELATION: Self = Self(1 << 59);
    pub const SINGLE_BYTE: Self = Self(1 << 60);
    pub const ENTRY_ONLY: Self = Self(1 << 61);
    pub const MEMORY_PROFILE: Self = Self(1 << 62);
    pub const TEMPORAL: Self = Self(1 << 63);
    /// A text profile said `:fe`. The binary formats have no bit for it.
    pub const DECLARED_FRONT_END: Self = Self(1);

    pub const fn from_version_word(word: u64) -> Self {
        Self(word >> 32 << 32)
    }

    pub const fn version_word(self, version: u32) -> u64 {
        Self::from_version_word(self.0).0 | version as u64
    }

    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The bytes that a counter takes in a raw profile.
    pub(crate) const fn counter_size(self) -> usize {
        if self.contains(Self::SINGLE_BYTE) { 1 } else { 8 }
    }
}

impl std::ops::BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.with(other)
    }
}
