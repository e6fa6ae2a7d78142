//! The GPUs that can be emulated, and how they differ.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arch {
    name: &'static str,
    /// `EF_AMDGPU_MACH`, in a code object's flags.
    machine: u32,
    /// What HIP calls the compute capability.
    version: (i32, i32),
}

impl Arch {
    /// What a device is if nothing says otherwise.
    pub const DEFAULT: Self = Self::ALL[0];
    const ALL: [Self; 6] = [
        Self { name: "gfx90a", machine: 0x3f, version: (9, 0) },
        Self { name: "gfx942", machine: 0x4c, version: (9, 4) },
        Self { name: "gfx950", machine: 0x4f, version: (9, 5) },
        Self { name: "gfx1030", machine: 0x36, version: (10, 3) },
        Self { name: "gfx1100", machine: 0x41, version: (11, 0) },
        Self { name: "gfx1201", machine: 0x4e, version: (12, 0) },
    ];

    pub fn all_names() -> String {
        Self::ALL.map(Self::name).join(", ")
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|arch| arch.name == name)
    }

    pub fn from_elf_flags(flags: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|arch| arch.machine == flags & 0xff)
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn version(self) -> (i32, i32) {
        self.version
    }

    pub fn generation(self) -> i32 {
        self.version.0
    }

    pub fn is_rdna(self) -> bool {
        self.generation() >= 10
    }

    pub fn wave_size(self) -> usize {
        if self.is_rdna() { 32 } else { 64 }
    }

    /// The most that one workgroup can have.
    pub fn shared_memory(self) -> usize {
        if self.version == (9, 5) { 160 << 10 } else { 64 << 10 }
    }
}
