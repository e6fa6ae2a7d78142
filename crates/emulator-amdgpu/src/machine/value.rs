//! The types that operations compute with, and how they lie in 32-bit registers.

/// What decides how an operand is read and a result is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Short,
    Word,
    Wide,
    SignedWide,
    Half,
    Single,
    Double,
    /// One bit a lane of a scalar register; in the scalar unit, SCC.
    Flag,
}

impl Kind {
    pub const fn is_wide(self) -> bool {
        matches!(self, Self::Wide | Self::SignedWide | Self::Double)
    }
}

pub trait Value: Copy {
    const KIND: Kind;
    fn from_words(low: u32, high: u32) -> Self;
    fn to_words(self) -> [u32; 2];
}

/// What an operation returns: a value, a flag, or both.
pub trait Output: Copy {
    const VALUE: Kind;
    const HAS_FLAG: bool;
    /// The low word, the high word and the flag.
    fn split(self) -> [u32; 3];
}

/// A closure of one to three values. Its types say how the instruction's operands are read.
pub trait Operation<Sources>: Copy {
    const SOURCES: &[Kind];
    type Output: Output;
    fn call(self, words: [[u32; 2]; 3]) -> Self::Output;
}

/// A half-precision number, held exactly. It is rounded once, when it is written.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Half(pub f64);

/// A half-precision operand as it lies in the register.
#[derive(Clone, Copy)]
pub struct HalfBits(pub u16);

impl Half {
    pub fn from_bits(bits: u16) -> Self {
        let exponent = u64::from(bits >> 10 & 31);
        let fraction = u64::from(bits & 0x3ff);
        let magnitude = match exponent {
            0 => fraction as f64 / (1 << 24) as f64,
            31 => f64::from_bits(0x7ff << 52 | fraction << 42),
            _ => f64::from_bits((exponent + 1023 - 15) << 52 | fraction << 42),
        };
        Self(if bits >> 15 == 1 { -magnitude } else { magnitude })
    }

    pub fn to_bits(self) -> u16 {
        self.round(f64::round_ties_even, 0x7c00)
    }

    pub fn to_bits_toward_zero(self) -> u16 {
        self.round(f64::trunc, if self.0.is_finite() { 0x7bff } else { 0x7c00 })
    }

    fn round(self, to_integer: fn(f64) -> f64, largest: u16) -> u16 {
        let sign = u16::from(self.0.is_sign_negative()) << 15;
        if self.0.is_nan() {
            return sign | 0x7e00;
        }
        let magnitude = self.0.abs();
        let exponent = ((magnitude.to_bits() >> 52) as i64 - 1023).clamp(-14, 16);
        let units = to_integer(magnitude * f64::from_bits(((1023 + 10 - exponent) as u64) << 52));
        // The hidden bit of `units`, and a carry out of it, add to the exponent.
        sign | (((exponent + 14) << 10) as f64 + units).min(largest.into()) as u16
    }
}

macro_rules! values {
    ($($type:ty: $kind:ident, $from:expr, $to:expr;)*) => {$(
        impl Value for $type {
            const KIND: Kind = Kind::$kind;
            #[inline(always)]
            fn from_words(low: u32, high: u32) -> Self {
                let from: fn(u32, u64) -> Self = $from;
                from(low, u64::from(high) << 32 | u64::from(low))
            }
            #[inline(always)]
            fn to_words(self) -> [u32; 2] {
                let to: fn(Self) -> u64 = $to;
                let bits = to(self);
                [bits as u32, (bits >> 32) as u32]
            }
        }
    )*};
}

values! {
    u16: Short, |word, _| word as u16, |value| value.into();
    i16: Short, |word, _| word as i16, |value| (value as u16).into();
    u32: Word, |word, _| word, |value| value.into();
    i32: Word, |word, _| word as i32, |value| (value as u32).into();
    u64: Wide, |_, wide| wide, |value| value;
    i64: SignedWide, |_, wide| wide as i64, |value| value as u64;
    f32: Single, |word, _| f32::from_bits(word), |value| value.to_bits().into();
    f64: Double, |_, wide| f64::from_bits(wide), |value| value.to_bits();
    Half: Half, |word, _| Half::from_bits(word as u16), |value| value.to_bits().into();
    HalfBits: Half, |word, _| HalfBits(word as u16), |value| value.0.into();
    bool: Flag, |word, _| word != 0, |value| value.into();
}

impl<T: Value> Output for T {
    const VALUE: Kind = T::KIND;
    const HAS_FLAG: bool = matches!(T::KIND, Kind::Flag);
    #[inline(always)]
    fn split(self) -> [u32; 3] {
        let [low, high] = self.to_words();
        [low, high, low]
    }
}

impl<T: Value> Output for (T, bool) {
    const VALUE: Kind = T::KIND;
    const HAS_FLAG: bool = true;
    #[inline(always)]
    fn split(self) -> [u32; 3] {
        let [low, high] = self.0.to_words();
        [low, high, self.1.into()]
    }
}

macro_rules! operation {
    ($($source:ident $index:literal),*) => {
        impl<F, R, $($source: Value),*> Operation<($($source,)*)> for F
        where
            F: Fn($($source),*) -> R + Copy,
            R: Output,
        {
            const SOURCES: &[Kind] = &[$($source::KIND),*];
            type Output = R;
            #[inline(always)]
            fn call(self, words: [[u32; 2]; 3]) -> R {
                self($($source::from_words(words[$index][0], words[$index][1])),*)
            }
        }
    };
}

operation!(A 0);
operation!(A 0, B 1);
operation!(A 0, B 1, C 2);
