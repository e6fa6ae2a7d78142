//! Integer arithmetic.

use super::{Table, by_halves, with_integer};
use crate::decode::{Decoded, Decoder};
use crate::machine::{LANES, each_lane};
use crate::read::Type;

pub const TABLE: Table = &[
    ("add", |it| add(it, false)),
    ("sub", |it| add(it, true)),
    ("addc", |it| with_carry(it, false)),
    ("subc", |it| with_carry(it, true)),
    ("madc", |it| with_carry(it, false)),
    ("mul", multiply),
    ("mad", multiply),
    ("mul24", multiply_24),
    ("mad24", multiply_24),
    ("sad", sum_of_difference),
    ("div", |it| divide(it, false)),
    ("rem", |it| divide(it, true)),
    ("neg", |it| it.next_type().and_then(|of| it.vector([of], |[a]| a.wrapping_neg()))),
    ("abs", |it| {
        it.next_type()
            .and_then(|of| it.vector([of], move |[a]| (of.extend(a) as i64).unsigned_abs()))
    }),
    ("min", |it| extreme(it, false)),
    ("max", |it| extreme(it, true)),
    ("dp4a", |it| dot(it, 8)),
    ("dp2a", |it| dot(it, 16)),
];

fn add(decoder: &mut Decoder, subtracts: bool) -> Decoded {
    if decoder.peek("cc") {
        return with_carry(decoder, subtracts);
    }
    let (of, sign) = (decoder.next_type()?, if subtracts { -1 } else { 1 });
    match () {
        () if decoder.has("sat") => {
            decoder.scalar(of, move |[a, b, ..]| of.saturate(of.integer(a) + sign * of.integer(b)))
        }
        () if of.halves().is_some() => decoder.scalar(of, |all| by_halves(all, |[a, b, ..]| a + b)),
        () if subtracts => decoder.vector([of; 2], |[a, b]| a.wrapping_sub(b)),
        () => decoder.vector([of; 2], |[a, b]| a.wrapping_add(b)),
    }
}

fn product(of: Type, a: u64, b: u64, is_high: bool) -> u64 {
    (of.integer(a).wrapping_mul(of.integer(b)) >> if is_high { of.bits() } else { 0 }) as u64
}

/// An addition, a subtraction or a `mad` that takes a carry, gives one, or both.
fn with_carry(decoder: &mut Decoder, subtracts: bool) -> Decoded {
    let (takes, gives) = (decoder.operation.ends_with('c'), decoder.has("cc"));
    let (is_high, of) = (decoder.one_of(&["hi", "lo"]) == Some("hi"), decoder.next_type()?);
    let ([a, b], target) = (decoder.sources([of; 2])?, decoder.target(0)?);
    let addend = decoder.operation.starts_with("mad").then(|| decoder.source(3, of)).transpose()?;
    let unsigned = if of.bits() == 32 { Type::U32 } else { Type::U64 };
    decoder.act(move |lanes| {
        let mut results = [0; LANES];
        for lane in each_lane(lanes.mask) {
            let (a, b) = (lanes.read(a)[lane], lanes.read(b)[lane]);
            let (a, b) =
                addend.map_or((a, b), |it| (product(of, a, b, is_high), lanes.read(it)[lane]));
            let b = unsigned.integer(b) + i128::from(takes && lanes.warp.carries >> lane & 1 == 1);
            let result = unsigned.integer(a) + if subtracts { -b } else { b };
            if gives {
                lanes.warp.carries =
                    lanes.warp.carries & !(1 << lane) | u32::from(result >> of.bits() != 0) << lane;
            }
            results[lane] = result as u64;
        }
        lanes.write(target, &results);
        Ok(())
    });
    Ok(())
}

fn multiply(decoder: &mut Decoder) -> Decoded {
    if decoder.peek("cc") {
        return with_carry(decoder, false);
    }
    let (part, of) = (decoder.one_of(&["lo", "hi", "wide"]), decoder.next_type()?);
    let addend = if decoder.operation == "mad" {
        decoder.source(3, Type::U64)?
    } else {
        decoder.constant(0)
    };
    let ([a, b], target) = (decoder.sources([of; 2])?, decoder.target(0)?);
    let (sources, saturates) = ([a, b, addend], decoder.has("sat"));
    let shift = if part == Some("hi") { of.bits() } else { 0 };
    let kind = match (part, of) {
        (Some("lo"), Type::U64 | Type::S64) => {
            super::lanewise(target, sources, |[a, b, c]| a.wrapping_mul(b).wrapping_add(c))
        }
        (Some("lo"), _) | (_, Type::U32) => super::lanewise(target, sources, move |[a, b, c]| {
            ((u64::from(a as u32) * u64::from(b as u32)) >> shift).wrapping_add(c)
        }),
        (_, Type::S32) if !saturates => super::lanewise(target, sources, move |[a, b, c]| {
            ((i64::from(a as i32) * i64::from(b as i32)) as u64 >> shift).wrapping_add(c)
        }),
        _ => super::scalar(
            target,
            sources.into(),
            Box::new(move |[a, b, c, _]| {
                let product = product(of, a, b, shift > 0);
                if saturates {
                    of.saturate(of.integer(product) + of.integer(c))
                } else {
                    product.wrapping_add(c)
                }
            }),
        ),
    };
    decoder.emit(kind);
    Ok(())
}

fn multiply_24(decoder: &mut Decoder) -> Decoded {
    let shift = if decoder.one_of(&["lo", "hi"]) == Some("hi") { 16 } else { 0 };
    let (saturates, of) = (decoder.has("sat"), decoder.next_type()?);
    decoder.scalar(of, move |[a, b, c, _]| {
        let sum = of
            .integer((((of.integer(a << 8) >> 8) * (of.integer(b << 8) >> 8)) >> shift) as u64)
            + of.integer(c);
        if saturates { of.saturate(sum) } else { sum as u64 }
    })
}

fn sum_of_difference(decoder: &mut Decoder) -> Decoded {
    let of = decoder.next_type()?;
    decoder.scalar(of, move |[a, b, c, _]| {
        c.wrapping_add(of.integer(a).abs_diff(of.integer(b)) as u64)
    })
}

/// By zero, both give all ones, as the hardware's routine does.
fn divide(decoder: &mut Decoder, wants_rest: bool) -> Decoded {
    let of = decoder.next_type()?;
    with_integer!(decoder, of, T => decoder.vector([of; 2], move |[a, b]| match (a as T, b as T) {
        (_, 0) => u64::MAX,
        (a, b) if wants_rest => a.wrapping_rem(b) as _,
        (a, b) => a.wrapping_div(b) as _,
    }))
}

fn extreme(decoder: &mut Decoder, is_max: bool) -> Decoded {
    let (floor, of) = (if decoder.has("relu") { 0 } else { i128::MIN }, decoder.next_type()?);
    if floor == i128::MIN && of.halves().is_none() {
        return with_integer!(decoder, of, T => decoder.vector([of; 2], move |[a, b]| {
            if ((a as T) < b as T) == is_max { b } else { a }
        }));
    }
    let element = of.halves().unwrap_or(of);
    let pick = move |[a, b, ..]: [u64; 4]| {
        let (a, b) = (element.integer(a), element.integer(b));
        if is_max { a.max(b) } else { a.min(b) }.max(floor) as u64
    };
    decoder.scalar(of, move |all| if element == of { pick(all) } else { by_halves(all, pick) })
}

/// `width` is that of the first operand's elements. The second's are bytes.
fn dot(decoder: &mut Decoder, width: u32) -> Decoded {
    let skipped = if decoder.one_of(&["lo", "hi"]) == Some("hi") { 2 } else { 0 };
    let (left, right) = (decoder.next_type()?, decoder.next_type()?);
    let element = |of: Type, bits: u64, width: u32, index: u32| {
        of.integer(bits << (32 - width * (index + 1))) >> (32 - width)
    };
    decoder.scalar(Type::U32, move |[a, b, c, _]| {
        let term = |index| element(left, a, width, index) * element(right, b, 8, index + skipped);
        c.wrapping_add((0..32 / width).map(term).sum::<i128>() as u64)
    })
}
