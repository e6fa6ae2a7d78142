//! Branches, calls, the block's barriers and the stack.

use super::load_store::nothing;
use super::{Table, library, warp};
use crate::decode::{Decoded, Decoder, Lacking};
use crate::machine::{Barrier, BarrierMode, Call, Callee, Fault, Kind, LANES, each_lane};
use crate::program::Symbol;
use crate::read::{Operand, Type};

pub const TABLE: Table = &[
    ("bra", branch),
    ("brx", branch),
    ("call", call),
    ("ret", |it| plain(it, Kind::Return)),
    ("exit", |it| plain(it, Kind::Exit)),
    ("trap", trap),
    ("brkpt", trap),
    ("bar", barrier),
    ("barrier", barrier),
    ("nanosleep", sleep),
    ("alloca", allocate),
    ("stacksave", save_stack),
    ("stackrestore", restore_stack),
    ("pmevent", nothing),
    ("setmaxnreg", nothing),
    ("griddepcontrol", nothing),
];

fn plain(decoder: &mut Decoder, kind: Kind) -> Decoded {
    decoder.ignore(&["uni"]);
    decoder.emit(kind);
    Ok(())
}

fn trap(decoder: &mut Decoder) -> Decoded {
    plain(decoder, Kind::Act(Box::new(|_| Err(Fault::Trap.into()))))
}

fn branch(decoder: &mut Decoder) -> Decoded {
    let kind = match *decoder.targets {
        [] => return Err(Lacking("a label that this branch names".into())),
        [target] if decoder.operation == "bra" => Kind::Branch(target),
        _ => Kind::Table(decoder.source(0, Type::U32)?, decoder.targets.into()),
    };
    decoder.ignore(&["idx"]);
    plain(decoder, kind)
}

fn call(decoder: &mut Decoder) -> Decoded {
    let (results, rest) = match decoder.operands() {
        [Operand::Several(results), rest @ ..] => (&results[..], rest),
        rest => (&[][..], rest),
    };
    let arguments =
        if let Some(Operand::Several(arguments)) = rest.get(1) { &arguments[..] } else { &[] };
    let callee = match rest.first() {
        Some(Operand::Name(name)) => match decoder.symbol(name) {
            Some(Symbol::Function(function)) => Callee::Direct(function),
            _ => return library::call(decoder, name, arguments, results.first()),
        },
        Some(address) => Callee::Indirect(decoder.value(address, Type::U64)?),
        None => return decoder.lacking(),
    };
    let (arguments, results) = (decoder.slots(arguments)?, decoder.slots(results)?);
    plain(decoder, Kind::Call(Box::new(Call { callee, arguments, results })))
}

fn barrier(decoder: &mut Decoder) -> Decoded {
    decoder.ignore(&["cta", "aligned", "sync", "u32", "pred"]);
    if decoder.has("warp") {
        let members = decoder.source(0, Type::B32)?;
        warp::gather(decoder, members);
        return Ok(());
    }
    let mut operands = decoder.operands();
    let mode = match (decoder.one_of(&["arrive", "red"]), operands) {
        (Some("red"), [_, middle @ .., predicate]) => {
            operands = middle;
            let result = match decoder.one_of(&["popc", "and", "or"]) {
                Some("and") => |trues, all| u64::from(trues == all),
                Some("or") => |trues, _| u64::from(trues > 0),
                _ => |trues, _| trues,
            };
            BarrierMode::Reduce {
                predicate: decoder.value(predicate, Type::Pred)?,
                target: decoder.target(0)?,
                result,
            }
        }
        (Some(_), _) => BarrierMode::Arrive,
        (None, _) => BarrierMode::Wait,
    };
    let mut values = operands.iter().map(|it| decoder.value(it, Type::U32));
    let (Some(number), threads) = (values.next().transpose()?, values.next().transpose()?) else {
        return decoder.lacking();
    };
    plain(decoder, Kind::Barrier(Box::new(Barrier { number, threads, mode })))
}

/// It counts as a look at memory that has not changed.
fn sleep(decoder: &mut Decoder) -> Decoded {
    decoder.next_type()?;
    plain(
        decoder,
        Kind::Poll(Box::new(|lanes| {
            lanes.warp.seen = 0;
            Ok(())
        })),
    )
}

fn allocate(decoder: &mut Decoder) -> Decoded {
    let of = decoder.next_type()?;
    let (target, size) = (decoder.target(0)?, decoder.source(1, of)?);
    let alignment =
        if decoder.operands().len() > 2 { decoder.source(2, of)? } else { decoder.constant(8) };
    decoder.act(move |lanes| {
        let largest =
            each_lane(lanes.mask).map(|lane| lanes.read(size)[lane] as u32).max().unwrap_or(0);
        let start = lanes.frame_end.next_multiple_of(lanes.read(alignment)[0].max(16));
        *lanes.frame_end = start + u64::from(largest);
        lanes.write(target, &[start; LANES]);
        lanes.warp.reserve_stack(*lanes.frame_end)
    });
    Ok(())
}

fn save_stack(decoder: &mut Decoder) -> Decoded {
    let (_, target) = (decoder.next_type()?, decoder.target(0)?);
    decoder.act(move |lanes| {
        lanes.write(target, &[*lanes.frame_end; LANES]);
        Ok(())
    });
    Ok(())
}

fn restore_stack(decoder: &mut Decoder) -> Decoded {
    let saved = decoder.next_type().and_then(|of| decoder.source(0, of))?;
    decoder.act(move |lanes| {
        // Lanes that are elsewhere may still need what is above it.
        if lanes.mask == u32::MAX {
            *lanes.frame_end = u64::from(lanes.read(saved)[0] as u32);
        }
        Ok(())
    });
    Ok(())
}
