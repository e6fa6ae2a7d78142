//! Registers and constants, with the modifiers that apply to one operand.

use super::syntax::{enclosed, integer};
use crate::machine::{Half, Kind, PRIVATE_APERTURE, SHARED_APERTURE};

// Named registers, by their place in the scalar file.
pub const VCC: usize = 106;
const FLAT_SCRATCH: usize = 108;
pub const TRAP_TEMPORARIES: usize = 110;
pub const M0: usize = 124;
pub const EXEC: usize = 126;

/// Accumulation registers follow the ordinary ones in the vector file.
const FIRST_ACCUMULATOR: usize = 256;

#[derive(Clone, Copy, Default)]
pub struct Operand {
    pub place: Place,
    /// The bits of the register that are read, if not all.
    pub part: Option<Part>,
    pub sign_extend: bool,
    pub absolute: bool,
    pub negate: bool,
    /// The register holds half precision, and the instruction wants single.
    pub widen: bool,
}

#[derive(Clone, Copy, Default)]
pub enum Place {
    /// Reads as zero, and discards what is written.
    #[default]
    Null,
    Vector(usize),
    Scalar(usize),
    Scc,
    Constant(Constant),
}

/// A byte or a 16-bit word of a register.
#[derive(Clone, Copy, PartialEq)]
pub struct Part {
    pub shift: u8,
    pub bits: u8,
}

/// A constant's bits depend on the type that the instruction reads it as.
#[derive(Clone, Copy)]
pub struct Constant {
    word: u32,
    half: u32,
    wide: u64,
    double: u64,
}

impl Part {
    pub const LOW: Self = Self { shift: 0, bits: 16 };
    pub const HIGH: Self = Self { shift: 16, bits: 16 };

    pub fn half(high: bool) -> Self {
        if high { Self::HIGH } else { Self::LOW }
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let (bits, index) = match text.split_once('_') {
            Some(("BYTE", index)) => (8, index.parse().ok()?),
            Some(("WORD", index)) => (16, index.parse().ok()?),
            _ => (text == "DWORD").then_some((32, 0u8))?,
        };
        Some(Self { shift: bits * index, bits })
    }

    pub fn extract(self, word: u32, signed: bool) -> u32 {
        let top = word << (32 - self.shift - self.bits);
        if signed { (top as i32 >> (32 - self.bits)) as u32 } else { top >> (32 - self.bits) }
    }

    pub fn mask(self) -> u32 {
        u32::MAX >> (32 - self.bits) << self.shift
    }
}

impl Constant {
    #[inline(always)]
    pub fn bits(&self, kind: Kind) -> u64 {
        match kind {
            Kind::Short | Kind::Word | Kind::Single => self.word.into(),
            Kind::Half => self.half.into(),
            Kind::SignedWide if self.wide >> 32 == 0 => self.word as i32 as u64,
            Kind::Wide | Kind::SignedWide | Kind::Flag => self.wide,
            Kind::Double => self.double,
        }
    }

    fn integer(value: u64) -> Self {
        Self { word: value as u32, half: value as u32, wide: value, double: value }
    }

    fn parse(text: &str) -> Option<Self> {
        let text = enclosed(text, "lit(", ")").unwrap_or(text);
        if let Some(value) = integer(text) {
            let mut constant = Self::integer(value as u64);
            // A 32-bit literal is the high half of a double.
            if text.starts_with("0x") && value >> 32 == 0 {
                constant.double <<= 32;
            }
            return Some(constant);
        }
        let value = match text {
            "src_shared_base" => return Some(Self::integer(SHARED_APERTURE)),
            "src_private_base" => return Some(Self::integer(PRIVATE_APERTURE)),
            // The hardware's 1/(2 pi), which is printed to the precision of the operand.
            _ if text.starts_with("0.1591") => f64::from_bits(0x3fc4_5f30_6dc9_c882),
            _ => text.parse().ok()?,
        };
        Some(Self {
            word: (value as f32).to_bits(),
            half: Half(value).to_bits().into(),
            wide: value.to_bits(),
            double: value.to_bits(),
        })
    }
}

impl Place {
    fn parse(text: &str) -> Option<Self> {
        Some(match text {
            "off" | "null" => Self::Null,
            "vcc" | "vcc_lo" => Self::Scalar(VCC),
            "vcc_hi" => Self::Scalar(VCC + 1),
            "exec" | "exec_lo" => Self::Scalar(EXEC),
            "exec_hi" => Self::Scalar(EXEC + 1),
            "flat_scratch" | "flat_scratch_lo" => Self::Scalar(FLAT_SCRATCH),
            "flat_scratch_hi" => Self::Scalar(FLAT_SCRATCH + 1),
            "m0" => Self::Scalar(M0),
            "src_scc" => Self::Scc,
            _ => Self::register(text).or_else(|| Constant::parse(text).map(Self::Constant))?,
        })
    }

    /// `v7`, or `s[4:5]`, which stands for its first register.
    fn register(text: &str) -> Option<Self> {
        let (file, number) = text.split_at_checked(if text.starts_with("ttmp") { 4 } else { 1 })?;
        let first = enclosed(number, "[", "]").unwrap_or(number).split(':').next()?;
        let index = first.parse().ok()?;
        match file {
            "v" => Some(Self::Vector(index)),
            "a" => Some(Self::Vector(FIRST_ACCUMULATOR + index)),
            "s" => Some(Self::Scalar(index)),
            "ttmp" if index < 14 => Some(Self::Scalar(TRAP_TEMPORARIES + index)),
            _ => None,
        }
    }
}

impl Operand {
    pub(super) fn parse(text: &str) -> Option<Self> {
        if let Some(place) = Place::parse(text) {
            return Some(Self { place, ..Self::default() });
        }
        if let Some((register, half @ ("l" | "h"))) = text.rsplit_once('.') {
            return Some(Self {
                part: (half == "h").then_some(Part::HIGH),
                ..Self::parse(register)?
            });
        }
        if let Some(inner) = text.strip_prefix('-').or(enclosed(text, "neg(", ")")) {
            return Some(Self { negate: true, ..Self::parse(inner)? });
        }
        if let Some(inner) = enclosed(text, "|", "|") {
            return Some(Self { absolute: true, ..Self::parse(inner)? });
        }
        Some(Self { sign_extend: true, ..Self::parse(enclosed(text, "sext(", ")")?)? })
    }

    pub fn is_modified(&self) -> bool {
        self.part.is_some() | self.absolute | self.negate | self.widen
    }

    pub fn is_null(&self) -> bool {
        matches!(self.place, Place::Null)
    }

    /// The operand that lies `count` registers further on.
    pub fn plus(mut self, count: usize) -> Self {
        match &mut self.place {
            Place::Vector(index) | Place::Scalar(index) => *index += count,
            // Only an integer has bits of its own above the first 32: those of its sign.
            Place::Constant(constant) if count > 0 => {
                let negative = constant.wide as i64 == i64::from(constant.word as i32)
                    && (constant.word as i32) < 0;
                *constant = Constant::integer(if negative { u64::MAX } else { 0 });
            }
            _ => {}
        }
        self
    }

    /// The row of the vector file, for an operand that can only be a vector register.
    pub fn row(&self) -> usize {
        match self.place {
            Place::Vector(row) => row,
            _ => unreachable!("the encoding only allows a vector register here"),
        }
    }
}
