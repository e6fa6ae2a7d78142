//! The GPUs that can be emulated, and how they differ.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arch {
    Gfx90a,
    Gfx942,
    Gfx1030,
}

impl Arch {
    pub const SUPPORTED: &str = "gfx90a, gfx942 and gfx1030";
    const ALL: [Self; 3] = [Self::Gfx90a, Self::Gfx942, Self::Gfx1030];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|arch| arch.name() == name)
    }

    pub fn from_elf_flags(flags: u32) -> Option<Self> {
        match flags & 0xff {
            0x3f => Some(Self::Gfx90a),
            0x4c => Some(Self::Gfx942),
            0x36 => Some(Self::Gfx1030),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Gfx90a => "gfx90a",
            Self::Gfx942 => "gfx942",
            Self::Gfx1030 => "gfx1030",
        }
    }

    /// What HIP calls the compute capability.
    pub fn version(self) -> (i32, i32) {
        match self {
            Self::Gfx90a => (9, 0),
            Self::Gfx942 => (9, 4),
            Self::Gfx1030 => (10, 3),
        }
    }

    pub fn is_rdna(self) -> bool {
        self == Self::Gfx1030
    }

    pub fn wave_size(self) -> usize {
        if self.is_rdna() { 32 } else { 64 }
    }
}
