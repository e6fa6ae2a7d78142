//! What each instruction does, grouped by unit. Each unit is a table of small functions.

mod atomic;
mod bits;
mod compare;
mod control;
mod convert;
mod copy;
mod float;
mod integer;
mod library;
mod load_store;
mod matrix;
mod mbarrier;
mod moves;
mod special;
mod video;
mod warp;

use std::sync::LazyLock;

use foldhash::HashMap;
use lanecount_emulator_core::system::vectorised;
pub use special::special;

use crate::decode::{Decoded, Decoder};
use crate::machine::{Kind, LANES, Register, Source, each_lane};
use crate::read::Type;

type Table = &'static [(&'static str, fn(&mut Decoder) -> Decoded)];

pub fn decode(decoder: &mut Decoder) -> Decoded {
    type Index = HashMap<&'static str, fn(&mut Decoder) -> Decoded>;
    static FLOATS: LazyLock<Index> = LazyLock::new(|| float::TABLE.iter().copied().collect());
    static OTHERS: LazyLock<Index> = LazyLock::new(|| {
        let tables = [
            atomic::TABLE,
            bits::TABLE,
            compare::TABLE,
            control::TABLE,
            convert::TABLE,
            copy::TABLE,
            integer::TABLE,
            load_store::TABLE,
            matrix::TABLE,
            mbarrier::TABLE,
            moves::TABLE,
            video::TABLE,
            warp::TABLE,
        ];
        tables.into_iter().flatten().copied().collect()
    });
    let is_float = decoder.peek_type().is_some_and(|it| it.format().is_some());
    let as_float = FLOATS.get(decoder.operation).filter(|_| is_float);
    match as_float.or_else(|| OTHERS.get(decoder.operation)) {
        Some(unit) => unit(decoder),
        None => decoder.lacking(),
    }
}

/// For common instructions. `compute` is vectorised, and so also gets the inactive lanes' values.
pub fn lanewise<const N: usize>(
    target: Register,
    sources: [Source; N],
    compute: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
) -> Kind {
    Kind::Act(Box::new(move |lanes| {
        vectorised(
            &compute,
            lanes,
            #[inline(always)]
            |compute, lanes| {
                let (mut rows, mut results) = ([&[0; LANES]; N], [0; LANES]);
                for index in 0..N {
                    rows[index] = lanes.read(sources[index]);
                }
                for (lane, result) in results.iter_mut().enumerate() {
                    let mut values = [0; N];
                    for index in 0..N {
                        values[index] = rows[index][lane];
                    }
                    *result = compute(values);
                }
                lanes.write(target, &results);
            },
        );
        Ok(())
    }))
}

type Scalar = Box<dyn Fn([u64; 4]) -> u64 + Send + Sync>;

/// For the others: one call for each active lane. Values past those of `sources` are 0.
fn scalar(target: Register, sources: Vec<Source>, compute: Scalar) -> Kind {
    Kind::Act(Box::new(move |lanes| {
        let mut results = [0; LANES];
        for lane in each_lane(lanes.mask) {
            let value = |index| sources.get(index).map_or(0, |&it| lanes.read(it)[lane]);
            results[lane] = compute(std::array::from_fn(value));
        }
        lanes.write(target, &results);
        Ok(())
    }))
}

impl Decoder<'_> {
    /// The first operand becomes a function of those after it.
    fn vector<const N: usize>(
        &mut self,
        types: [Type; N],
        compute: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Decoded {
        let (sources, target) = (self.sources(types)?, self.target(0)?);
        self.emit(lanewise(target, sources, compute));
        Ok(())
    }

    /// The same, with all operands of one type.
    fn scalar(
        &mut self,
        of: Type,
        compute: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static,
    ) -> Decoded {
        self.boxed(of, Box::new(compute))
    }

    fn boxed(&mut self, of: Type, compute: Scalar) -> Decoded {
        let sources = (1..self.operands().len()).map(|index| self.source(index, of));
        let (sources, target) = (sources.collect::<Decoded<_>>()?, self.target(0)?);
        self.emit(scalar(target, sources, compute));
        Ok(())
    }
}

/// Applies `compute` to each half of operands that hold two 16-bit numbers.
fn by_halves(values: [u64; 4], compute: impl Fn([u64; 4]) -> u64) -> u64 {
    let half = |shift: u32| (compute(values.map(|it| it >> shift & 0xffff)) & 0xffff) << shift;
    half(0) | half(16)
}

/// Evaluates an expression with `$T` as the Rust type of an integer type of 16 to 64 bits.
macro_rules! with_integer {
    ($decoder:expr, $type:expr, $T:ident => $body:expr) => {
        match $type {
            Type::U16 | Type::B16 => {
                type $T = u16;
                $body
            }
            Type::U32 | Type::B32 => {
                type $T = u32;
                $body
            }
            Type::U64 | Type::B64 => {
                type $T = u64;
                $body
            }
            Type::S16 => {
                type $T = i16;
                $body
            }
            Type::S32 => {
                type $T = i32;
                $body
            }
            Type::S64 => {
                type $T = i64;
                $body
            }
            _ => $decoder.lacking(),
        }
    };
}

use with_integer;
