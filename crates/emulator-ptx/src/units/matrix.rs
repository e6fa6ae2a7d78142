//! The tensor cores: `mma`, `wmma`, and the loads and stores of their fragments.

use super::load_store::{read, write};
use super::{Table, warp};
use crate::decode::{Decoded, Decoder};
use crate::format::{Format, Rounding};
use crate::machine::{Fault, LANES, Lanes, Outcome, Register, Row, Source};
use crate::read::Type;

pub const TABLE: Table = &[
    ("mma", |it| multiply(it, false)),
    ("wmma", warp_matrix),
    ("ldmatrix", |it| move_rows(it, true)),
    ("stmatrix", |it| move_rows(it, false)),
    ("movmatrix", transpose),
];

#[derive(Clone, Copy, PartialEq)]
enum Role {
    A,
    B,
    Sum,
}

/// One matrix, spread over some registers of every lane.
#[derive(Clone, Copy)]
struct Fragment {
    role: Role,
    of: Type,
    rows: usize,
    columns: usize,
    registers: usize,
    /// PTX leaves the layout of `wmma`'s open.
    is_opaque: bool,
}

impl Fragment {
    fn new(role: Role, of: Type, [m, n, k]: [usize; 3], registers: usize, is_opaque: bool) -> Self {
        let (rows, columns) = match role {
            Role::A => (m, k),
            Role::B => (k, n),
            Role::Sum => (m, n),
        };
        Self { role, of, rows, columns, registers, is_opaque }
    }

    /// Each element that a lane holds: its register, its place there, and its index in the matrix.
    fn elements(self, lane: usize) -> impl Iterator<Item = (usize, u32, usize)> {
        let packed = (32 / self.of.bits()).max(1) as usize;
        let (group, member) = (lane / 4, lane % 4);
        (0..self.registers * packed).map(move |index| {
            let (register, part, bands) = (index / packed, index % packed, self.rows.div_ceil(8));
            let (row, column) = match self.role {
                Role::Sum => (
                    group + 8 * (index / 2 % bands),
                    2 * member + index % 2 + 8 * (index / 2 / bands),
                ),
                _ if self.is_opaque => (0, (index * LANES + lane) % (self.rows * self.columns)),
                Role::A => (
                    group + 8 * (register % bands),
                    (member + 4 * (register / bands)) * packed + part,
                ),
                Role::B => ((member + 4 * register) * packed + part, group),
            };
            (register, part as u32 * self.of.bits(), row * self.columns + column)
        })
    }

    fn fits(self) -> bool {
        let held = self.elements(0).count() * LANES;
        let is_inside =
            |lane| self.elements(lane).all(|(_, _, index)| index < self.rows * self.columns);
        held >= self.rows * self.columns && (0..LANES).all(is_inside)
    }

    fn gather(self, lanes: &Lanes, sources: &[Source]) -> Vec<f64> {
        let mut matrix = vec![0.0; self.rows * self.columns];
        for lane in 0..LANES {
            for (register, shift, index) in self.elements(lane) {
                let bits = lanes.read(sources[register])[lane] >> shift;
                matrix[index] = match self.of.format() {
                    _ if self.of == Type::Tf32 => Format::TENSOR.widen(bits >> 13),
                    Some(format) => format.widen(bits),
                    None => self.of.integer(bits) as f64,
                };
            }
        }
        matrix
    }

    fn scatter(
        self,
        lanes: &mut Lanes,
        targets: &[Register],
        mut bits: impl FnMut(&mut Lanes, usize, usize) -> Outcome<u64>,
    ) -> Outcome {
        let mut rows = vec![[0; LANES]; self.registers];
        let places = (0..LANES).flat_map(|lane| self.elements(lane).map(move |it| (lane, it)));
        for (lane, (register, shift, index)) in places {
            rows[register][lane] |=
                (bits(lanes, lane, index)? & u64::MAX >> (64 - self.of.bits())) << shift;
        }
        targets.iter().zip(&rows).for_each(|(&target, row)| lanes.write(target, row));
        Ok(())
    }
}

/// Takes the shape, as `[m, n, k]`, and makes all lanes come together.
fn shape(decoder: &mut Decoder) -> Decoded<[usize; 3]> {
    decoder.ignore(&["sync", "aligned"]);
    let all = decoder.constant(u32::MAX.into());
    warp::gather(decoder, all);
    let shape = decoder.take(|name| {
        let (m, rest) = name.strip_prefix('m')?.split_once('n')?;
        let (n, k) = rest.split_once('k').unwrap_or((rest, "0"));
        Some([m.parse().ok()?, n.parse().ok()?, k.parse().ok()?])
    });
    shape.map_or_else(|| decoder.lacking(), Ok)
}

fn whole_warp(
    decoder: &mut Decoder,
    action: impl Fn(&mut Lanes) -> Outcome + Send + Sync + 'static,
) -> Decoded {
    decoder.act(move |lanes| match lanes.mask {
        u32::MAX => action(lanes),
        mask => Err(Fault::Other(format!(
            "a matrix instruction needs the whole warp, and has lanes {mask:#010x}"
        ))
        .into()),
    });
    Ok(())
}

fn multiply(decoder: &mut Decoder, is_opaque: bool) -> Decoded {
    let (shape, saturates) = (shape(decoder)?, decoder.has("satfinite"));
    if is_opaque {
        decoder.ignore(&["row", "col"]);
    }
    decoder.ignore(&["rn", "popc"]);
    let is_usual = is_opaque
        || (decoder.one_of(&["row", "col"]), decoder.one_of(&["row", "col"]))
            == (Some("row"), Some("col"));
    let differs = decoder.one_of(&["and", "xor"]) == Some("xor");
    let (d, a, b, c) = match *Vec::from_iter(std::iter::from_fn(|| decoder.take(Type::from_name))) {
        [d, c] => (d, Type::F16, Type::F16, c),
        [d, a, b, c] => (d, a, b, c),
        _ => return decoder.lacking(),
    };
    let targets = decoder.targets_of(0)?;
    let mut operand = |index, role, of| {
        decoder
            .sources_of(index, of)
            .map(|it| (Fragment::new(role, of, shape, it.len(), is_opaque), it))
    };
    let (a, b, c) = (operand(1, Role::A, a)?, operand(2, Role::B, b)?, operand(3, Role::Sum, c)?);
    let result = Fragment::new(Role::Sum, d, shape, targets.len(), is_opaque);
    // In this shape, each group of eight lanes has matrices of its own.
    let is_volta = !is_opaque && shape == [8, 8, 4] && d != Type::F64;
    if !is_usual || is_volta || ![a.0, b.0, c.0, result].iter().all(|it| it.fits()) {
        return decoder.lacking();
    }
    whole_warp(decoder, move |lanes| {
        let [a, b, c] = [&a, &b, &c].map(|(fragment, sources)| fragment.gather(lanes, sources));
        let [_, n, k] = shape;
        result.scatter(lanes, &targets, |_, _, index| {
            let pairs = (0..k).map(|step| (a[index / n * k + step], b[step * n + index % n]));
            let sum = pairs.fold(c[index], |sum, (a, b)| match d {
                Type::F64 => a.mul_add(b, sum),
                _ => sum + if differs { (a - b).abs() } else { a * b },
            });
            Ok(match d.format() {
                // The hardware keeps a few more bits than a single has, and cuts them off.
                Some(format) => format
                    .narrow(sum, if d == Type::F32 { Rounding::Zero } else { Rounding::Nearest }),
                None if saturates => d.saturate(sum as i128),
                None => sum as i64 as u64,
            })
        })
    })
}

fn warp_matrix(decoder: &mut Decoder) -> Decoded {
    let is_load = match decoder.one_of(&["mma", "load", "store"]) {
        Some("mma") => return multiply(decoder, true),
        operation => operation == Some("load"),
    };
    let role = match decoder.one_of(&["a", "b", "c", "d"]) {
        Some("a") => Role::A,
        Some("b") => Role::B,
        _ => Role::Sum,
    };
    let (shape, by_rows) = (shape(decoder)?, decoder.one_of(&["row", "col"]) == Some("row"));
    let (space, of, data) = (decoder.space(), decoder.next_type()?, usize::from(!is_load));
    let fragment = Fragment::new(role, of, shape, decoder.operand(data)?.elements().len(), true);
    let (address, columns) = (decoder.address(1 - data, space)?, fragment.columns);
    let stride = match decoder.operands().len() {
        _ if !fragment.fits() => return decoder.lacking(),
        3 => decoder.source(2, Type::U32)?,
        _ => decoder.constant(if by_rows { columns } else { fragment.rows } as u64),
    };
    // An element's bytes, and its first bit in them.
    let locate = move |lanes: &mut Lanes, start: u64, lane: usize, index: usize| {
        let (line, place) = if by_rows {
            (index / columns, index % columns)
        } else {
            (index % columns, index / columns)
        };
        let bit = (line as u64 * u64::from(lanes.read(stride)[lane] as u32) + place as u64)
            * u64::from(of.bits());
        lanes.locate_one(lane, start + bit / 8, of.bytes()).map(|places| (places, bit % 8))
    };
    if is_load {
        let targets = decoder.targets_of(0)?;
        return whole_warp(decoder, move |lanes| {
            let starts = lanes.addresses(address);
            fragment.scatter(lanes, &targets, |lanes, lane, index| {
                locate(lanes, starts[lane], lane, index)
                    .map(|(places, bit)| read(&places, 0, of.bytes())[lane] >> bit)
            })
        });
    }
    let sources = decoder.sources_of(1, of)?;
    whole_warp(decoder, move |lanes| {
        for (lane, start) in lanes.addresses(address).into_iter().enumerate() {
            for (register, shift, index) in fragment.elements(lane) {
                let values = [lanes.read(sources[register])[lane] >> shift; LANES];
                write(&locate(lanes, start, lane, index)?.0, 0, of.bytes(), &values);
            }
        }
        Ok(())
    })
}

/// Of an 8 by 8 matrix, of whose rows each four lanes hold one.
fn transposed(row: &Row) -> Row {
    std::array::from_fn(|lane| {
        let half = |part: usize| {
            row[(2 * (lane % 4) + part) * 4 + lane / 8] >> (lane / 4 % 2 * 16) & 0xffff
        };
        half(0) | half(1) << 16
    })
}

/// Each eight lanes give the addresses of one matrix's rows.
fn move_rows(decoder: &mut Decoder, is_load: bool) -> Decoded {
    decoder.ignore(&["x1", "x2", "x4", "b16"]);
    let (shape, transposes, space) = (shape(decoder)?, decoder.has("trans"), decoder.space());
    let address = decoder.address(usize::from(is_load), space)?;
    let (targets, sources) = match is_load {
        _ if shape != [8, 8, 0] => return decoder.lacking(),
        true => (decoder.targets_of(0)?, Vec::new()),
        false => (Vec::new(), decoder.sources_of(1, Type::B32)?),
    };
    let turn = move |row: &Row| if transposes { transposed(row) } else { *row };
    whole_warp(decoder, move |lanes| {
        let starts = lanes.addresses(address);
        for matrix in 0..(targets.len() + sources.len()).min(4) {
            let rows: Row = std::array::from_fn(|lane| starts[8 * matrix + lane / 4]);
            let (places, own) = (
                lanes.locate(&rows, 16, 16),
                std::array::from_fn(|lane| rows[lane] + lane as u64 % 4 * 4),
            );
            let places = places.and_then(|_| lanes.locate(&own, 4, 4))?;
            match targets.get(matrix) {
                Some(&target) => lanes.write(target, &turn(&places.read::<u32>(0))),
                None => places.write::<u32>(0, &turn(lanes.read(sources[matrix]))),
            }
        }
        Ok(())
    })
}

fn transpose(decoder: &mut Decoder) -> Decoded {
    decoder.ignore(&["trans", "b16"]);
    let (_, target, source) = (shape(decoder)?, decoder.target(0)?, decoder.source(1, Type::B32)?);
    whole_warp(decoder, move |lanes| {
        lanes.write(target, &transposed(lanes.read(source)));
        Ok(())
    })
}
