//! Instructions that work across a warp's lanes.

use super::Table;
use crate::decode::{Decoded, Decoder};
use crate::machine::{Collective, Kind, LANES, Register, Row, Source, each_lane, true_lanes};
use crate::read::Type::{self, B32};

pub const TABLE: Table = &[
    ("activemask", active_mask),
    ("shfl", shuffle),
    ("vote", vote),
    ("match", compare),
    ("redux", reduce),
    ("elect", elect),
];

/// `compute` takes the inputs, the members that are there, the results, and the lanes to give them to.
fn collective(
    decoder: &mut Decoder,
    (name, members): (String, Source),
    given: &[Source],
    outputs: Vec<Register>,
    compute: impl Fn([&Row; 3], u32, &mut [Row; 2], u32) + Send + Sync + 'static,
) {
    let inputs = std::array::from_fn(|index| given.get(index).copied().unwrap_or(members));
    let exchange = Box::new(move |inputs: [&Row; 3], members: &Row, mut left: u32| {
        let (mut results, present) = ([[0; LANES]; 2], left);
        while let Some(first) = each_lane(left).next() {
            let alike =
                each_lane(left).filter(|&lane| members[lane] as u32 == members[first] as u32);
            let group = alike.fold(0, |group, lane| group | 1 << lane);
            compute(inputs, members[first] as u32 & present, &mut results, group);
            left &= !group;
        }
        results
    });
    decoder.emit(Kind::Collective(Box::new(Collective {
        name,
        members,
        inputs,
        outputs,
        exchange,
    })));
}

/// For an instruction whose last operand names its members, and whose sources are of one type.
fn synchronising(
    decoder: &mut Decoder,
    (mode, of): (&str, Type),
    compute: impl Fn([&Row; 3], u32, &mut [Row; 2], u32) + Send + Sync + 'static,
) -> Decoded {
    let Some(last) = decoder.operands().len().checked_sub(1).filter(|_| decoder.has("sync")) else {
        return decoder.lacking();
    };
    let inputs = (1..last).map(|index| decoder.source(index, of)).collect::<Decoded<Vec<_>>>()?;
    let (members, outputs) = (decoder.source(last, B32)?, decoder.targets_of(0)?);
    collective(
        decoder,
        (format!("{}.{mode}", decoder.operation), members),
        &inputs,
        outputs,
        compute,
    );
    Ok(())
}

/// Makes lanes wait for their members, and nothing more.
pub fn gather(decoder: &mut Decoder, members: Source) {
    collective(decoder, ("bar".into(), members), &[], Vec::new(), |_, _, _, _| {});
}

fn give(results: &mut [Row; 2], group: u32, values: [u64; 2]) {
    for lane in each_lane(group) {
        (results[0][lane], results[1][lane]) = values.into();
    }
}

fn active_mask(decoder: &mut Decoder) -> Decoded {
    let (_, target) = (decoder.next_type()?, decoder.target(0)?);
    decoder.act(move |lanes| {
        lanes.write(target, &[lanes.mask.into(); LANES]);
        Ok(())
    });
    Ok(())
}

fn shuffle(decoder: &mut Decoder) -> Decoded {
    let (of, mode) =
        (decoder.next_type()?, decoder.one_of(&["up", "down", "bfly", "idx"]).unwrap_or_default());
    let (is_up, is_down, is_butterfly) = (mode == "up", mode == "down", mode == "bfly");
    synchronising(decoder, (mode, of), move |[values, offsets, limits], members, results, group| {
        for lane in each_lane(group) {
            let (own, offset, segment) =
                (lane as i32, offsets[lane] as i32 & 31, limits[lane] as i32 >> 8 & 31);
            let bound = own & segment | limits[lane] as i32 & 31 & !segment;
            let from = match () {
                () if is_up => own - offset,
                () if is_down => own + offset,
                () if is_butterfly => own ^ offset,
                () => own & segment | offset & !segment,
            };
            let is_valid = if is_up { from >= bound } else { from <= bound };
            let from = if is_valid { from as usize } else { lane };
            // PTX leaves open what a lane gives that takes no part. The GPU gives 0.
            results[0][lane] = if (members | group) >> from & 1 == 1 { values[from] } else { 0 };
            results[1][lane] = is_valid.into();
        }
    })
}

fn vote(decoder: &mut Decoder) -> Decoded {
    let (_, mode) = (
        decoder.next_type()?,
        decoder.one_of(&["all", "any", "uni", "ballot"]).unwrap_or_default(),
    );
    let result: fn(u32, u32) -> u32 = match mode {
        "all" => |trues, all| (trues == all).into(),
        "any" => |trues, _| (trues != 0).into(),
        "uni" => |trues, all| (trues == 0 || trues == all).into(),
        _ => |trues, _| trues,
    };
    synchronising(decoder, (mode, Type::Pred), move |[predicates, ..], members, results, group| {
        give(results, group, [result(true_lanes(predicates) & members, members).into(), 0]);
    })
}

fn compare(decoder: &mut Decoder) -> Decoded {
    let (of, mode) = (decoder.next_type()?, decoder.one_of(&["all", "any"]).unwrap_or_default());
    let wants_all = mode == "all";
    synchronising(decoder, (mode, of), move |[values, ..], members, results, group| {
        for lane in each_lane(group) {
            let equal =
                each_lane(members).filter(|&other| of.extend(values[other] ^ values[lane]) == 0);
            let equal = equal.fold(0, |all, other| all | 1 << other);
            give(
                results,
                1 << lane,
                if wants_all && equal != members { [0, 0] } else { [equal.into(), 1] },
            );
        }
    })
}

fn reduce(decoder: &mut Decoder) -> Decoded {
    let of = decoder.next_type()?;
    let mode =
        decoder.one_of(&["add", "min", "max", "and", "or", "xor"]).filter(|_| of != Type::F32);
    let combine: fn(i64, i64) -> i64 = match mode {
        Some("add") => i64::wrapping_add,
        Some("min") => i64::min,
        Some("max") => i64::max,
        Some("and") => |a, b| a & b,
        Some("or") => |a, b| a | b,
        Some(_) => |a, b| a ^ b,
        None => return decoder.lacking(),
    };
    synchronising(
        decoder,
        (mode.unwrap_or_default(), of),
        move |[values, ..], members, results, group| {
            let result =
                each_lane(members).map(|lane| of.extend(values[lane]) as i64).reduce(combine);
            give(results, group, [result.unwrap_or(0) as u64, 0]);
        },
    )
}

fn elect(decoder: &mut Decoder) -> Decoded {
    synchronising(decoder, ("", B32), |_, members, results, group| {
        let leader = members.trailing_zeros();
        give(results, group, [leader.into(), 0]);
        give(results, group & 1_u32.unbounded_shl(leader), [leader.into(), 1]);
    })
}
