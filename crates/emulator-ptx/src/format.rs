//! Floating-point formats narrower than `f64`, and rounding into them in every mode.
//!
//! A result is first worked out as an `f64` that is *rounded to odd*: its last bit says whether
//! anything was lost. Rounding that again is exact (Boldo and Melquiond, 2008).

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    /// To the nearest, and ties away from zero.
    Away,
    Zero,
    Down,
    Up,
}

impl Rounding {
    pub fn to_integer(self, value: f64) -> f64 {
        match self {
            Self::Nearest => value.round_ties_even(),
            Self::Away => value.round(),
            Self::Zero => value.trunc(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
        }
    }

    /// Moves a result that was rounded to the nearest `f64`. `excess` is its order to the true value.
    pub fn adjust(self, nearest: f64, excess: std::cmp::Ordering) -> f64 {
        let goes_down = self == Self::Down || (self == Self::Zero && nearest > 0.0);
        let goes_up = self == Self::Up || (self == Self::Zero && nearest < 0.0);
        match excess {
            _ if excess.is_gt() && goes_down => nearest.next_down(),
            _ if excess.is_lt() && goes_up => nearest.next_up(),
            _ => nearest,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    exponent: u32,
    fraction: u32,
}

impl Format {
    pub const DOUBLE: Self = Self { exponent: 11, fraction: 52 };
    pub const SINGLE: Self = Self { exponent: 8, fraction: 23 };
    /// Stored as the high bits of a single.
    pub const TENSOR: Self = Self { exponent: 8, fraction: 10 };
    pub const BRAIN: Self = Self { exponent: 8, fraction: 7 };
    pub const HALF: Self = Self { exponent: 5, fraction: 10 };
    pub const E5M2: Self = Self { exponent: 5, fraction: 2 };
    /// It has no infinity, and one NaN.
    pub const E4M3: Self = Self { exponent: 4, fraction: 3 };

    pub fn sign(self) -> u64 {
        1 << (self.exponent + self.fraction)
    }

    fn bias(self) -> i32 {
        (1 << (self.exponent - 1)) - 1
    }

    /// Or for a format without one, what follows the largest number.
    fn infinity(self) -> u64 {
        if self == Self::E4M3 { 0x7f } else { ((1 << self.exponent) - 1) << self.fraction }
    }

    pub fn largest(self) -> f64 {
        self.widen(self.infinity() - 1)
    }

    pub fn is_subnormal(self, bits: u64) -> bool {
        (1..1 << self.fraction).contains(&(bits & (self.sign() - 1)))
    }

    /// Makes a zero of a subnormal number.
    pub fn flush(self, bits: u64) -> u64 {
        if self.is_subnormal(bits) { bits & self.sign() } else { bits }
    }

    pub fn widen(self, bits: u64) -> f64 {
        let magnitude = bits & (self.sign() - 1);
        let (field, fraction) =
            (magnitude >> self.fraction, magnitude & ((1 << self.fraction) - 1));
        let value = match magnitude {
            _ if self == Self::DOUBLE => return f64::from_bits(bits),
            _ if self == Self::SINGLE => return f32::from_bits(bits as u32).into(),
            _ if magnitude == self.infinity() && self != Self::E4M3 => f64::INFINITY,
            _ if magnitude >= self.infinity() => f64::NAN,
            _ => {
                let significand = fraction | u64::from(field > 0) << self.fraction;
                significand as f64 * power(field.max(1) as i32 - self.bias() - self.fraction as i32)
            }
        };
        if bits & self.sign() == 0 { value } else { -value }
    }

    pub fn narrow(self, value: f64, rounding: Rounding) -> u64 {
        if self == Self::DOUBLE {
            return value.to_bits();
        }
        if value.is_nan() {
            return self.sign() - 1;
        }
        let sign = if value.is_sign_negative() { self.sign() } else { 0 };
        if value.is_infinite() {
            return sign | self.infinity();
        }
        let exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1023;
        let exponent = exponent.clamp(1 - self.bias(), self.bias() + 2);
        let units = rounding.to_integer(value * power(self.fraction as i32 - exponent)).abs();
        // A carry out of the fraction goes into the exponent, as it should.
        let below = ((exponent + self.bias() - 1) as u64) << self.fraction;
        let magnitude = below.saturating_add(units as u64);
        let stays_finite = match rounding {
            Rounding::Nearest | Rounding::Away => false,
            Rounding::Zero => true,
            Rounding::Down => sign == 0,
            Rounding::Up => sign != 0,
        };
        sign | magnitude.min(self.infinity() - u64::from(stays_finite))
    }
}

fn power(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// `nearest` rounded to odd, given what it lacks of the true value.
pub fn to_odd(nearest: f64, lack: f64) -> f64 {
    if lack == 0.0 || !nearest.is_finite() || nearest.to_bits() & 1 == 1 {
        nearest
    } else if lack > 0.0 {
        nearest.next_up()
    } else {
        nearest.next_down()
    }
}

/// The sum, rounded to odd. `rounding` decides the sign of a zero.
pub fn odd_sum(a: f64, b: f64, rounding: Rounding) -> f64 {
    let sum = a + b;
    if sum == 0.0 && rounding == Rounding::Down {
        return -(-a - b);
    }
    let of_b = sum - a;
    to_odd(sum, (a - (sum - of_b)) + (b - of_b))
}
