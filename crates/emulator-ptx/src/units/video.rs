//! The video instructions that CUDA's SIMD intrinsics are made of, without selectors.

use super::Table;
use crate::decode::{Decoded, Decoder};
use crate::read::Type;

pub const TABLE: Table = &[
    ("vadd2", |it| each_part(it, 16, |a, b| a + b)),
    ("vadd4", |it| each_part(it, 8, |a, b| a + b)),
    ("vsub2", |it| each_part(it, 16, |a, b| a - b)),
    ("vsub4", |it| each_part(it, 8, |a, b| a - b)),
    ("vabsdiff2", |it| each_part(it, 16, |a, b| (a - b).abs())),
    ("vabsdiff4", |it| each_part(it, 8, |a, b| (a - b).abs())),
    ("vavrg2", |it| each_part(it, 16, average)),
    ("vavrg4", |it| each_part(it, 8, average)),
    ("vmin2", |it| each_part(it, 16, i128::min)),
    ("vmin4", |it| each_part(it, 8, i128::min)),
    ("vmax2", |it| each_part(it, 16, i128::max)),
    ("vmax4", |it| each_part(it, 8, i128::max)),
    ("vset2", |it| compare(it, 16)),
    ("vset4", |it| compare(it, 8)),
];

fn average(a: i128, b: i128) -> i128 {
    (a + b + i128::from(a + b >= 0)) >> 1
}

fn part_type(decoder: &mut Decoder, width: u32) -> Decoded<Type> {
    Ok(match (decoder.next_type()?.is_signed(), width) {
        (true, 8) => Type::S8,
        (true, _) => Type::S16,
        (false, 8) => Type::U8,
        (false, _) => Type::U16,
    })
}

fn each_part(decoder: &mut Decoder, width: u32, compute: fn(i128, i128) -> i128) -> Decoded {
    let result = part_type(decoder, width)?;
    apply(decoder, result, compute)
}

fn compare(decoder: &mut Decoder, width: u32) -> Decoded {
    let compute: fn(i128, i128) -> i128 =
        match decoder.one_of(&["eq", "ne", "lt", "le", "gt", "ge"]) {
            Some("eq") => |a, b| (a == b).into(),
            Some("ne") => |a, b| (a != b).into(),
            Some("lt") => |a, b| (a < b).into(),
            Some("le") => |a, b| (a <= b).into(),
            Some("gt") => |a, b| (a > b).into(),
            _ => |a, b| (a >= b).into(),
        };
    apply(decoder, if width == 8 { Type::U8 } else { Type::U16 }, compute)
}

fn apply(decoder: &mut Decoder, result: Type, compute: fn(i128, i128) -> i128) -> Decoded {
    let width = result.bits();
    let (left, right) = (part_type(decoder, width)?, part_type(decoder, width)?);
    let (saturates, sums) = (decoder.has("sat"), decoder.has("add"));
    decoder.scalar(Type::U32, move |[a, b, c, _]| {
        let parts = (0..32)
            .step_by(width as usize)
            .map(|at| (at, compute(left.integer(a >> at), right.integer(b >> at))));
        parts.fold(if sums { c } else { 0 }, |all, (at, part)| {
            let part = if saturates { result.saturate(part) } else { part as u64 };
            if sums { all.wrapping_add(part) } else { all | (part & !(!0 << width)) << at }
        })
    })
}
