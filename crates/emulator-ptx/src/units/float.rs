//! Floating-point arithmetic. Approximate instructions are more exact here than on the GPU.

use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float, Round};

use super::{Table, by_halves, lanewise};
use crate::decode::{Decoded, Decoder};
use crate::format::{Format, Rounding, odd_sum};
use crate::read::Type::{self, F32, F64};

pub const TABLE: Table = &[
    ("add", |it| arithmetic(it, Operation::Add)),
    ("sub", |it| arithmetic(it, Operation::Subtract)),
    ("mul", |it| arithmetic(it, Operation::Multiply)),
    ("fma", |it| arithmetic(it, Operation::MultiplyAdd)),
    ("mad", |it| arithmetic(it, Operation::MultiplyAdd)),
    ("div", |it| arithmetic(it, Operation::Divide)),
    ("rcp", |it| arithmetic(it, Operation::Reciprocal)),
    ("sqrt", |it| arithmetic(it, Operation::Root)),
    ("rsqrt", |it| approximate(it, |a| a.sqrt().recip())),
    ("sin", |it| approximate(it, f64::sin)),
    ("cos", |it| approximate(it, f64::cos)),
    ("lg2", |it| approximate(it, f64::log2)),
    ("ex2", |it| approximate(it, f64::exp2)),
    ("tanh", |it| approximate(it, f64::tanh)),
    ("neg", |it| change_sign(it, false)),
    ("abs", |it| change_sign(it, true)),
    ("copysign", copy_sign),
    ("min", |it| extreme(it, false)),
    ("max", |it| extreme(it, true)),
    ("testp", classify),
];

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Add,
    Subtract,
    Multiply,
    MultiplyAdd,
    Divide,
    Reciprocal,
    Root,
}

/// Reads and writes singles, which under `.ftz` lose their subnormal values.
#[derive(Clone, Copy)]
pub struct Singles {
    kept_if_tiny: u32,
}

impl Singles {
    pub fn new(flushes: bool) -> Self {
        Self { kept_if_tiny: if flushes { 1 << 31 } else { u32::MAX } }
    }

    #[inline(always)]
    pub fn read(self, bits: u64) -> f32 {
        let bits = bits as u32;
        f32::from_bits(if bits & 0x7f80_0000 == 0 { bits & self.kept_if_tiny } else { bits })
    }

    #[inline(always)]
    pub fn write(self, value: f32) -> u64 {
        if value.is_nan() {
            0x7fff_ffff
        } else {
            self.read(value.to_bits().into()).to_bits().into()
        }
    }
}

/// The modifiers that say what becomes of a result.
#[derive(Clone, Copy)]
pub struct Finish {
    pub rounding: Rounding,
    pub flushes: bool,
    saturates: bool,
    rectifies: bool,
}

impl Finish {
    pub fn take(decoder: &mut Decoder) -> Self {
        let rounding = decoder.rounding("").unwrap_or(Rounding::Nearest);
        Self {
            rounding,
            flushes: decoder.has("ftz"),
            saturates: decoder.has("sat"),
            rectifies: decoder.has("relu"),
        }
    }

    pub fn is_plain(self) -> bool {
        self.rounding == Rounding::Nearest && !self.saturates && !self.rectifies
    }

    pub fn read(self, format: Format, bits: u64) -> f64 {
        format.widen(if self.flushes { format.flush(bits) } else { bits })
    }

    /// `value` is exact, or rounded to odd.
    pub fn write(self, format: Format, value: f64) -> u64 {
        let value = match () {
            () if self.saturates => {
                if value > 0.0 {
                    value.min(1.0)
                } else {
                    0.0
                }
            }
            () if self.rectifies && value <= 0.0 => 0.0,
            () => value,
        };
        let bits = format.narrow(value, self.rounding);
        if self.flushes { format.flush(bits) } else { bits }
    }
}

/// For each number in the operands, whatever their type.
fn each_number(
    decoder: &mut Decoder,
    of: Type,
    finish: Finish,
    compute: impl Fn([f64; 3]) -> f64 + Send + Sync + 'static,
) -> Decoded {
    let Some(format) = of.format() else { return decoder.lacking() };
    let one = move |[a, b, c, _]: [u64; 4]| {
        finish.write(format, compute([a, b, c].map(|it| finish.read(format, it))))
    };
    decoder
        .scalar(of, move |all| if of.halves().is_some() { by_halves(all, &one) } else { one(all) })
}

fn arithmetic(decoder: &mut Decoder, operation: Operation) -> Decoded {
    let (finish, of) = (Finish::take(decoder), decoder.next_type()?);
    let is_rough = decoder.one_of(&["approx", "full"]) == Some("approx");
    let singles = Singles::new(finish.flushes);
    macro_rules! plain {
        ($of:ident, $read:expr, $write:expr) => {{
            let (read, write) = ($read, $write);
            match operation {
                Operation::Add => decoder.vector([$of; 2], move |[a, b]| write(read(a) + read(b))),
                Operation::Subtract => {
                    decoder.vector([$of; 2], move |[a, b]| write(read(a) - read(b)))
                }
                Operation::Multiply => {
                    decoder.vector([$of; 2], move |[a, b]| write(read(a) * read(b)))
                }
                Operation::MultiplyAdd => decoder
                    .vector([$of; 3], move |[a, b, c]| write(read(a).mul_add(read(b), read(c)))),
                Operation::Divide => {
                    decoder.vector([$of; 2], move |[a, b]| write(read(a) / read(b)))
                }
                Operation::Reciprocal => decoder.vector([$of], move |[a]| write(1.0 / read(a))),
                Operation::Root => decoder.vector([$of], move |[a]| write(read(a).sqrt())),
            }
        }};
    }
    match of {
        F32 if is_rough && operation == Operation::Divide => {
            decoder.vector([F32; 2], move |[a, b]| {
                let reciprocal = Singles::new(true).write(1.0 / singles.read(b));
                singles.write(singles.read(a) * singles.read(reciprocal))
            })
        }
        F64 if is_rough => high_word_only(decoder, f64::recip),
        F32 if finish.is_plain() => {
            plain!(F32, move |it| singles.read(it), move |it| singles.write(it))
        }
        F64 if finish.is_plain() => plain!(F64, f64::from_bits, f64::to_bits),
        F64 => each_number(decoder, of, finish, move |values| {
            directed(operation, values, finish.rounding)
        }),
        // Products are exact as doubles, and a quotient or a root is never close enough to mislead.
        _ => each_number(decoder, of, finish, move |[a, b, c]| match operation {
            Operation::Add => odd_sum(a, b, finish.rounding),
            Operation::Subtract => odd_sum(a, -b, finish.rounding),
            Operation::Multiply => a * b,
            Operation::MultiplyAdd => odd_sum(a * b, c, finish.rounding),
            Operation::Divide => a / b,
            Operation::Reciprocal => a.recip(),
            Operation::Root => a.sqrt(),
        }),
    }
}

/// Doubles that are rounded in one direction.
fn directed(operation: Operation, values: [f64; 3], rounding: Rounding) -> f64 {
    let soft = |value: f64| Double::from_bits(value.to_bits().into());
    let [a, b, c] = values.map(soft);
    let round = match rounding {
        Rounding::Down => Round::TowardNegative,
        Rounding::Up => Round::TowardPositive,
        _ => Round::TowardZero,
    };
    let result = match operation {
        Operation::Add => a.add_r(b, round),
        Operation::Subtract => a.sub_r(b, round),
        Operation::Multiply => a.mul_r(b, round),
        Operation::MultiplyAdd => a.mul_add_r(b, c, round),
        Operation::Divide => a.div_r(b, round),
        Operation::Reciprocal => soft(1.0).div_r(a, round),
        Operation::Root => {
            // Scaled, so that the root's error does not underflow.
            let (root, scale) =
                (values[0].sqrt(), if values[0] < 1.0 { 2_f64.powi(300) } else { 1.0 });
            let excess = (root * scale).mul_add(root * scale, -values[0] * scale * scale);
            return excess.partial_cmp(&0.0).map_or(root, |excess| rounding.adjust(root, excess));
        }
    };
    f64::from_bits(result.value.to_bits() as u64)
}

/// The first guess for a double, which the hardware makes from and into 32 bits.
fn high_word_only(decoder: &mut Decoder, compute: fn(f64) -> f64) -> Decoded {
    let high = |bits: u64| Format::DOUBLE.flush(bits & !0 << 32);
    decoder.scalar(F64, move |[a, ..]| high(compute(f64::from_bits(high(a))).to_bits()))
}

fn approximate(decoder: &mut Decoder, compute: fn(f64) -> f64) -> Decoded {
    decoder.ignore(&["approx"]);
    match (Finish::take(decoder), decoder.next_type()?) {
        (finish, F64) if finish.flushes => high_word_only(decoder, compute),
        (finish, F32) => {
            let singles = Singles::new(finish.flushes);
            decoder
                .scalar(F32, move |[a, ..]| singles.write(compute(singles.read(a).into()) as f32))
        }
        (finish, of) => each_number(decoder, of, finish, move |[a, ..]| compute(a)),
    }
}

fn change_sign(decoder: &mut Decoder, clears: bool) -> Decoded {
    match (Finish::take(decoder), decoder.next_type()?) {
        (finish, F32) => {
            let (singles, kept, flipped) = (
                Singles::new(finish.flushes),
                u32::MAX >> u32::from(clears),
                u32::from(!clears) << 31,
            );
            decoder.vector([F32], move |[a]| (singles.read(a).to_bits() & kept ^ flipped).into())
        }
        (_, F64) => {
            decoder.vector([F64], move |[a]| if clears { a << 1 >> 1 } else { a ^ 1 << 63 })
        }
        (finish, of) => {
            each_number(decoder, of, finish, move |[a, ..]| if clears { a.abs() } else { -a })
        }
    }
}

fn copy_sign(decoder: &mut Decoder) -> Decoded {
    let of = decoder.next_type()?;
    let sign = 1 << (of.bits() - 1);
    decoder.vector([of; 2], move |[from, to]| from & sign | to & !sign)
}

/// A NaN loses, and -0 is below +0.
#[inline(always)]
pub fn pick(a: f64, b: f64, is_max: bool) -> f64 {
    let is_below = a < b || (a == b && a.is_sign_negative());
    if a.is_nan() || (!b.is_nan() && is_below == is_max) { b } else { a }
}

fn extreme(decoder: &mut Decoder, is_max: bool) -> Decoded {
    let (spreads_nan, by_magnitude) =
        (decoder.has("NaN"), decoder.has("xorsign") & decoder.has("abs"));
    let (finish, of) = (Finish::take(decoder), decoder.next_type()?);
    let (singles, is_plain) = (Singles::new(finish.flushes), !spreads_nan && !by_magnitude);
    let (target, sources) = (decoder.target(0)?, decoder.sources([of; 2])?);
    let kind = match of {
        _ if decoder.operands().len() != 3 => return decoder.lacking(),
        F32 if is_plain => lanewise(target, sources, move |[a, b]| {
            singles.write(pick(singles.read(a).into(), singles.read(b).into(), is_max) as f32)
        }),
        F64 => lanewise(target, sources, move |[a, b]| {
            pick(f64::from_bits(a), f64::from_bits(b), is_max).to_bits()
        }),
        _ => {
            return each_number(decoder, of, finish, move |[a, b, _]| match () {
                () if spreads_nan && (a.is_nan() || b.is_nan()) => f64::NAN,
                () if by_magnitude => {
                    let sign =
                        if a.is_sign_negative() == b.is_sign_negative() { 1.0 } else { -1.0 };
                    pick(a.abs(), b.abs(), is_max).copysign(sign)
                }
                () => pick(a, b, is_max),
            });
        }
    };
    decoder.emit(kind);
    Ok(())
}

fn classify(decoder: &mut Decoder) -> Decoded {
    let test = decoder.take(|name| -> Option<fn(f64, bool) -> bool> {
        Some(match name {
            "finite" => |value, _| value.is_finite(),
            "infinite" => |value, _| value.is_infinite(),
            "number" => |value, _| !value.is_nan(),
            "notanumber" => |value, _| value.is_nan(),
            "normal" => |value, is_subnormal| value.is_finite() && !is_subnormal,
            "subnormal" => |_, is_subnormal| is_subnormal,
            _ => return None,
        })
    });
    let of = decoder.next_type()?;
    let Some((test, format)) = test.zip(of.format()) else { return decoder.lacking() };
    decoder.scalar(of, move |[a, ..]| test(format.widen(a), format.is_subnormal(a)).into())
}
