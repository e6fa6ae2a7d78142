//! Logic, shifts and fields of bits.

use super::{Table, with_integer};
use crate::decode::{Decoded, Decoder};
use crate::read::Type::{self, B32};

pub const TABLE: Table = &[
    ("and", |it| it.next_type().and_then(|of| it.vector([of; 2], |[a, b]| a & b))),
    ("or", |it| it.next_type().and_then(|of| it.vector([of; 2], |[a, b]| a | b))),
    ("xor", |it| it.next_type().and_then(|of| it.vector([of; 2], |[a, b]| a ^ b))),
    ("not", |it| it.next_type().and_then(|of| it.vector([of], |[a]| !a))),
    ("cnot", |it| unary(it, |a, _| (a == 0).into())),
    ("popc", |it| unary(it, |a, _| a.count_ones().into())),
    ("clz", |it| unary(it, |a, bits| (a.leading_zeros() + bits - 64).into())),
    ("brev", |it| unary(it, |a, bits| a.reverse_bits() >> (64 - bits))),
    ("shl", |it| {
        it.next_type().and_then(|of| it.vector([of, B32], |[a, by]| a.unbounded_shl(by as u32)))
    }),
    ("shr", shift_right),
    ("shf", funnel_shift),
    ("lop3", any_logic),
    ("bfind", find),
    ("fns", find_nth),
    ("bfe", extract),
    ("bfi", insert),
    ("szext", extend),
    ("bmsk", make_mask),
    ("prmt", permute),
];

fn ones(count: u64) -> u64 {
    !u64::MAX.unbounded_shl(count as u32)
}

fn unary(
    decoder: &mut Decoder,
    compute: impl Fn(u64, u32) -> u64 + Send + Sync + 'static,
) -> Decoded {
    let of = decoder.next_type()?;
    decoder.vector([of], move |[a]| compute(of.extend(a), of.bits()))
}

fn shift_right(decoder: &mut Decoder) -> Decoded {
    let of = decoder.next_type()?;
    with_integer!(decoder, of, T => decoder.vector([of, B32], |[a, by]| (a as T).unbounded_shr(by as u32) as _))
}

/// How a count is kept in range: by 32, or by its low five bits.
fn limiter(decoder: &mut Decoder) -> impl Fn(u64) -> u64 + Copy + use<> {
    let mask = if decoder.one_of(&["clamp", "wrap"]) == Some("wrap") { 31 } else { u32::MAX };
    move |count| (count as u32 & mask).min(32).into()
}

fn funnel_shift(decoder: &mut Decoder) -> Decoded {
    let (is_left, limit, of) =
        (decoder.one_of(&["l", "r"]) == Some("l"), limiter(decoder), decoder.next_type()?);
    decoder.vector([of; 3], move |[low, high, by]| {
        (high << 32 | low & ones(32)) >> if is_left { 32 - limit(by) } else { limit(by) }
    })
}

fn any_logic(decoder: &mut Decoder) -> Decoded {
    let of = decoder.next_type()?;
    decoder.vector([of; 4], |[a, b, c, table]| {
        let choose = |by: u64, yes: u64, no: u64| by & yes | !by & no;
        let entry = |index: u32| (table >> index & 1).wrapping_neg();
        let pair = |index: u32| choose(c, entry(index + 1), entry(index));
        choose(a, choose(b, pair(6), pair(4)), choose(b, pair(2), pair(0)))
    })
}

fn find(decoder: &mut Decoder) -> Decoded {
    let (wants_shift, of) = (decoder.has("shiftamt"), decoder.next_type()?);
    decoder.scalar(of, move |[a, ..]| {
        let value = of.integer(a);
        let highest = if value < 0 { !value } else { value }.checked_ilog2();
        highest.map_or(u32::MAX, |at| if wants_shift { of.bits() - 1 - at } else { at }).into()
    })
}

fn find_nth(decoder: &mut Decoder) -> Decoded {
    let of = decoder.next_type()?;
    decoder.scalar(of, |[mask, base, offset, _]| {
        let (base, offset, is_set) = (base & 31, offset as i32, |at: &u64| mask >> at & 1 == 1);
        let found = match offset.unsigned_abs().checked_sub(1) {
            None => Some(base).filter(is_set),
            Some(skipped) if offset > 0 => (base..32).filter(is_set).nth(skipped as usize),
            Some(skipped) => (0..=base).rev().filter(is_set).nth(skipped as usize),
        };
        found.unwrap_or(u64::MAX)
    })
}

fn extract(decoder: &mut Decoder) -> Decoded {
    let of = decoder.next_type()?;
    decoder.vector([of, B32, B32], move |[a, start, length]| {
        let (start, unused) = (start as u8 as u32, 64_u32.saturating_sub(length as u8 as u32));
        match of.is_signed() {
            true => (of.extend(a) as i64)
                .unbounded_shr(start)
                .unbounded_shl(unused)
                .unbounded_shr(unused) as u64,
            false => of.extend(a).unbounded_shr(start).unbounded_shl(unused).unbounded_shr(unused),
        }
    })
}

fn insert(decoder: &mut Decoder) -> Decoded {
    let of = decoder.next_type()?;
    decoder.vector([of; 4], |[field, base, start, length]| {
        let mask = ones(length & 0xff).unbounded_shl(start as u8 as u32);
        base & !mask | field.unbounded_shl(start as u8 as u32) & mask
    })
}

fn extend(decoder: &mut Decoder) -> Decoded {
    let (limit, of) = (limiter(decoder), decoder.next_type()?);
    decoder.scalar(of, move |[a, length, ..]| {
        let unused = 32 - limit(length);
        (of.integer(a << unused) >> unused) as u64
    })
}

fn make_mask(decoder: &mut Decoder) -> Decoded {
    let (limit, of) = (limiter(decoder), decoder.next_type()?);
    decoder.scalar(of, move |[start, length, ..]| ones(limit(length)) << limit(start))
}

fn permute(decoder: &mut Decoder) -> Decoded {
    // What the selector's low two bits stand for in each mode.
    let patterns: Option<[u64; 4]> = decoder.take(|mode| match mode {
        "f4e" => Some([0x3210, 0x4321, 0x5432, 0x6543]),
        "b4e" => Some([0x5670, 0x6701, 0x7012, 0x0123]),
        "rc8" => Some([0x0000, 0x1111, 0x2222, 0x3333]),
        "ecl" => Some([0x3210, 0x3211, 0x3222, 0x3333]),
        "ecr" => Some([0x0000, 0x1110, 0x2210, 0x3210]),
        "rc16" => Some([0x1010, 0x3232, 0x1010, 0x3232]),
        _ => None,
    });
    let pick = |[low, high, selector]: [u64; 3]| {
        let byte = |index: u64| {
            let choice = selector >> (4 * index);
            let byte = (high << 32 | low & ones(32)) >> (8 * (choice & 7)) & 0xff;
            if choice & 8 == 0 { byte } else { (byte >> 7) * 0xff }
        };
        byte(0) | byte(1) << 8 | byte(2) << 16 | byte(3) << 24
    };
    let of = decoder.next_type()?;
    match patterns {
        Some(patterns) => {
            decoder.scalar(of, move |[a, b, c, _]| pick([a, b, patterns[c as usize & 3]]))
        }
        None => decoder.vector([of; 3], pick),
    }
}
