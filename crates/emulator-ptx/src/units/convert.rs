//! `cvt`.

use super::Table;
use super::float::{Finish, Singles};
use crate::decode::{Decoded, Decoder};
use crate::format::{Format, Rounding, to_odd};
use crate::read::Type::{self, F32, F64, S32, U32};

pub const TABLE: Table = &[("cvt", convert)];

fn convert(decoder: &mut Decoder) -> Decoded {
    let (to, from) = (decoder.next_type()?, decoder.next_type()?);
    match (to.format(), from.format()) {
        _ if decoder.has("pack") => pack(decoder, to),
        (None, None) if decoder.has("sat") => {
            decoder.scalar(from, move |[a, ..]| to.saturate(from.integer(a)))
        }
        (None, None) => {
            // Shifts by the same count in every lane, and an `xor` for the sign, can be vectorised.
            let extension = |of: Type| {
                (u64::MAX >> (64 - of.bits()), u64::from(of.is_signed()) << (of.bits() - 1))
            };
            let extend =
                |bits: u64, (mask, sign): (u64, u64)| (bits & mask ^ sign).wrapping_sub(sign);
            let (first, second) = (extension(from), extension(to));
            decoder.vector([from], move |[a]| extend(extend(a, first), second))
        }
        (None, Some(format)) => to_integer(decoder, to, from, format),
        (Some(format), None) => from_integer(decoder, to, from, format),
        (Some(into), Some(format)) => between_floats(decoder, (to, into), (from, format)),
    }
}

fn to_integer(decoder: &mut Decoder, to: Type, from: Type, format: Format) -> Decoded {
    let (rounding, finish) =
        (decoder.rounding("i").unwrap_or(Rounding::Zero), Finish::take(decoder));
    if (to, from, rounding) == (S32, F32, Rounding::Zero) {
        return decoder.vector([F32], |[a]| f32::from_bits(a as u32) as i32 as u64);
    }
    let for_nan = if from == F64 || to.bits() == 64 { to.extend(1 << (to.bits() - 1)) } else { 0 };
    decoder.scalar(from, move |[a, ..]| match rounding.to_integer(finish.read(format, a)) {
        value if value.is_nan() => for_nan,
        value if value.abs() < 9e18 => to.saturate((value as i64).into()),
        value => to.saturate(value as i128),
    })
}

fn from_integer(decoder: &mut Decoder, to: Type, from: Type, format: Format) -> Decoded {
    let finish = Finish::take(decoder);
    match (to, from) {
        (F32, S32) if finish.is_plain() => {
            decoder.vector([from], |[a]| (a as i32 as f32).to_bits().into())
        }
        (F32, U32) if finish.is_plain() => {
            decoder.vector([from], |[a]| (a as u32 as f32).to_bits().into())
        }
        (F64, S32) if finish.is_plain() => {
            decoder.vector([from], |[a]| f64::from(a as i32).to_bits())
        }
        _ if from.bits() < 64 => {
            decoder.scalar(from, move |[a, ..]| finish.write(format, from.extend(a) as i64 as f64))
        }
        _ => decoder.scalar(from, move |[a, ..]| {
            let (exact, nearest) = (from.integer(a), from.integer(a) as f64);
            let value = match to {
                F64 => finish.rounding.adjust(nearest, (nearest as i128).cmp(&exact)),
                _ => to_odd(nearest, (exact - nearest as i128) as f64),
            };
            finish.write(format, value)
        }),
    }
}

fn between_floats(
    decoder: &mut Decoder,
    (to, into): (Type, Format),
    (from, format): (Type, Format),
) -> Decoded {
    let (to_whole, finish, stays_finite) =
        (decoder.rounding("i"), Finish::take(decoder), decoder.has("satfinite"));
    let singles = Singles::new(finish.flushes);
    match (to, from) {
        _ if to_whole.is_some() || stays_finite || !finish.is_plain() => {}
        (F64, F32) => {
            return decoder.vector([from], move |[a]| f64::from(singles.read(a)).to_bits());
        }
        (F32, F64) => {
            return decoder.vector([from], move |[a]| singles.write(f64::from_bits(a) as f32));
        }
        _ => {}
    }
    let (into, shift) = if to == Type::Tf32 { (Format::TENSOR, 13) } else { (into, 0) };
    let one = move |bits: u64| {
        // These NaNs keep their sign and the top of their payload.
        if format.widen(bits).is_nan() {
            match (to, from) {
                (Type::Tf32, _) if finish.rounding == Rounding::Away && !stays_finite => {
                    return bits >> shift << shift;
                }
                (Type::F16, F64) => return (bits >> 48 & 0x8000) | 0x7e00 | (bits >> 42 & 0x3ff),
                (Type::Bf16, F64) => return (bits >> 48 & 0x8000) | 0x7fc0 | (bits >> 45 & 0x7f),
                _ => {}
            }
        }
        // `.ftz` is about singles alone.
        let value = if from == F32 { finish.read(format, bits) } else { format.widen(bits) };
        let value = to_whole.map_or(value, |rounding| rounding.to_integer(value));
        let value = if stays_finite { value.clamp(-into.largest(), into.largest()) } else { value };
        let mut finish = finish;
        finish.flushes &= to == F32;
        finish.write(into, value) << shift
    };
    match (to.halves(), from.halves()) {
        (Some(half), Some(part)) => {
            decoder.scalar(from, move |[a, ..]| one(a >> part.bits()) << half.bits() | one(a))
        }
        (Some(half), None) => {
            decoder.scalar(from, move |[a, b, ..]| one(a) << half.bits() | one(b))
        }
        (None, _) => decoder.scalar(from, move |[a, ..]| one(a)),
    }
}

fn pack(decoder: &mut Decoder, to: Type) -> Decoded {
    decoder.ignore(&["sat", "b32"]);
    let field = move |bits: u64| to.saturate(S32.integer(bits)) & !(u64::MAX << to.bits());
    decoder
        .scalar(S32, move |[a, b, rest, _]| (rest << to.bits() | field(a)) << to.bits() | field(b))
}
