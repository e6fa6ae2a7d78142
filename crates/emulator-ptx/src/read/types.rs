//! PTX's scalar and packed types.

use crate::format::Format;

macro_rules! types {
    ($($variant:ident $name:literal $bits:literal,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Type {
            $($variant),*
        }

        impl Type {
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub fn bits(self) -> u32 {
                match self {
                    $(Self::$variant => $bits),*
                }
            }
        }
    };
}

types! {
    Pred "pred" 1,
    B8 "b8" 8, B16 "b16" 16, B32 "b32" 32, B64 "b64" 64, B128 "b128" 128,
    U8 "u8" 8, U16 "u16" 16, U32 "u32" 32, U64 "u64" 64,
    S8 "s8" 8, S16 "s16" 16, S32 "s32" 32, S64 "s64" 64,
    B1 "b1" 1, U4 "u4" 4, S4 "s4" 4, U16x2 "u16x2" 32, S16x2 "s16x2" 32,
    F16 "f16" 16, F16x2 "f16x2" 32, Bf16 "bf16" 16, Bf16x2 "bf16x2" 32,
    F32 "f32" 32, F64 "f64" 64, Tf32 "tf32" 32,
    E4m3 "e4m3" 8, E4m3x2 "e4m3x2" 16, E5m2 "e5m2" 8, E5m2x2 "e5m2x2" 16,
}

impl Type {
    pub fn bytes(self) -> u64 {
        self.bits().div_ceil(8).into()
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::S4 | Self::S8 | Self::S16 | Self::S32 | Self::S64)
    }

    /// Of each of its elements, if they are floating-point numbers.
    pub fn format(self) -> Option<Format> {
        Some(match self {
            Self::F16 | Self::F16x2 => Format::HALF,
            Self::Bf16 | Self::Bf16x2 => Format::BRAIN,
            Self::F32 | Self::Tf32 => Format::SINGLE,
            Self::F64 => Format::DOUBLE,
            Self::E4m3 | Self::E4m3x2 => Format::E4M3,
            Self::E5m2 | Self::E5m2x2 => Format::E5M2,
            _ => return None,
        })
    }

    /// The type of each half, if it holds two numbers.
    pub fn halves(self) -> Option<Self> {
        Some(match self {
            Self::F16x2 => Self::F16,
            Self::Bf16x2 => Self::Bf16,
            Self::E4m3x2 => Self::E4m3,
            Self::E5m2x2 => Self::E5m2,
            Self::U16x2 => Self::U16,
            Self::S16x2 => Self::S16,
            _ => return None,
        })
    }

    /// A register's bits past its type's are arbitrary. This gives them the value's sign, or zeros.
    #[inline(always)]
    pub fn extend(self, bits: u64) -> u64 {
        let unused = 64_u32.saturating_sub(self.bits());
        if self.is_signed() {
            ((bits << unused) as i64 >> unused) as u64
        } else {
            bits << unused >> unused
        }
    }

    pub fn integer(self, bits: u64) -> i128 {
        let bits = self.extend(bits);
        if self.is_signed() { (bits as i64).into() } else { bits.into() }
    }

    pub fn saturate(self, value: i128) -> u64 {
        let end = 1 << (self.bits() - u32::from(self.is_signed()));
        value.clamp(if self.is_signed() { -end } else { 0 }, end - 1) as u64
    }
}
