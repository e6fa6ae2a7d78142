//! `atom` and `red`.

use super::load_store::{SCOPES, digest};
use super::{Table, by_halves, float};
use crate::decode::{Decoded, Decoder};
use crate::format::{Rounding, odd_sum};
use crate::machine::{Action, Kind, LANES, each_lane};
use crate::read::{Space, Type};

pub const TABLE: Table = &[("atom", |it| update(it, 1)), ("red", |it| update(it, 0))];

/// From the old value and the operands to the new one.
type Rule = Box<dyn Fn(u64, u64, u64) -> u64 + Send + Sync>;

fn rule(name: &str, of: Type, space: Space) -> Option<Rule> {
    if let Some(format) = of.format().filter(|_| name != "exch") {
        let flush = move |bits| {
            if of == Type::F32 && space != Space::Shared { format.flush(bits) } else { bits }
        };
        let compute: fn(f64, f64) -> f64 = match name {
            "add" if of == Type::F64 => |a, b| a + b,
            "add" => |a, b| odd_sum(a, b, Rounding::Nearest),
            "min" => |a, b| float::pick(a, b, false),
            "max" => |a, b| float::pick(a, b, true),
            _ => return None,
        };
        let one =
            move |[a, b, ..]: [u64; 4]| {
                flush(format.narrow(
                    compute(format.widen(flush(a)), format.widen(flush(b))),
                    Rounding::Nearest,
                ))
            };
        return Some(Box::new(move |a, b, _| {
            if of.halves().is_some() { by_halves([a, b, 0, 0], one) } else { one([a, b, 0, 0]) }
        }));
    }
    Some(match name {
        "and" => Box::new(|old, b, _| old & b),
        "or" => Box::new(|old, b, _| old | b),
        "xor" => Box::new(|old, b, _| old ^ b),
        "add" => Box::new(|old, b, _| old.wrapping_add(b)),
        "exch" => Box::new(|_, b, _| b),
        "cas" => Box::new(move |old, b, c| if old == of.extend(b) { c } else { old }),
        "inc" => Box::new(move |old, b, _| if old >= of.extend(b) { 0 } else { old + 1 }),
        "dec" => {
            Box::new(move |old, b, _| if old == 0 || old > of.extend(b) { b } else { old - 1 })
        }
        "min" => Box::new(move |old, b, _| if of.integer(b) < of.integer(old) { b } else { old }),
        "max" => Box::new(move |old, b, _| if of.integer(b) > of.integer(old) { b } else { old }),
        _ => return None,
    })
}

/// `at` is the position of the address, after any target.
fn update(decoder: &mut Decoder, at: usize) -> Decoded {
    decoder.ignore(SCOPES);
    decoder.ignore(&["noftz", "L2::", "v2", "v4", "v8"]);
    let (space, of) = (decoder.space(), decoder.next_type()?);
    let found = decoder.take(|name| Some((name, rule(name, of, space)?)));
    let Some((name, rule)) = found.filter(|_| of != Type::B128) else { return decoder.lacking() };
    let (address, operands) = (decoder.address(at, space)?, decoder.sources_of(at + 1, of)?);
    let third = if name == "cas" { decoder.source(at + 2, of)? } else { decoder.constant(0) };
    let targets = if at == 1 { decoder.targets_of(0)? } else { Vec::new() };
    let (width, size) = (of.bytes() as usize, of.bytes() * operands.len() as u64);
    let action: Action = Box::new(move |lanes| {
        let addresses = lanes.addresses(address);
        let places = lanes.locate(&addresses, size, size)?;
        lanes.block.atomic_instructions += 1;
        lanes.block.atomic_lanes += u64::from(lanes.mask.count_ones());
        for (index, &operand) in operands.iter().enumerate() {
            let (mut before, mut has_changed) = ([0; LANES], false);
            for lane in each_lane(lanes.mask) {
                let new = |old| rule(old, lanes.read(operand)[lane], lanes.read(third)[lane]);
                before[lane] = places.update(lane, index * width, width, new);
                has_changed |= of.extend(new(before[lane]) ^ before[lane]) != 0;
            }
            lanes.warp.seen =
                digest(&addresses, lanes.mask) ^ digest(&before, lanes.mask).rotate_left(1);
            if has_changed {
                lanes.warp.has_written();
            }
            targets.get(index).inspect(|&&target| lanes.write(target, &before));
        }
        Ok(())
    });
    decoder.emit(if at == 1 { Kind::Poll(action) } else { Kind::Act(action) });
    Ok(())
}
