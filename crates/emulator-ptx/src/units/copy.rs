//! `cp.async`. A copy is done when it is started, which is one of the times that PTX allows.

use super::Table;
use super::load_store::nothing;
use super::mbarrier::State;
use crate::decode::{Decoded, Decoder};
use crate::machine::{Fault, each_lane};
use crate::read::{Space, Type};

pub const TABLE: Table = &[("cp", copy)];

fn copy(decoder: &mut Decoder) -> Decoded {
    decoder.ignore(&["async", "ca", "cg", "bulk_group"]);
    if decoder.one_of(&["commit_group", "wait_group", "wait_all", "prefetch"]).is_some() {
        return nothing(decoder);
    }
    if decoder.has("mbarrier") & decoder.has("arrive") {
        return arrive(decoder);
    }
    if decoder.has("tensor") || decoder.has("reduce") {
        return decoder.lacking();
    }
    let (is_bulk, has_policy) = (decoder.has("bulk"), decoder.has("L2::cache_hint"));
    let completes = decoder.has("mbarrier::complete_tx::bytes");
    decoder.ignore(&["L2::"]);
    let spaces = [decoder.space(), decoder.space()];
    let (to, from, size) = (
        decoder.address(0, spaces[0])?,
        decoder.address(1, spaces[1])?,
        decoder.source(2, Type::U32)?,
    );
    let barrier = completes.then(|| decoder.address(3, Space::Shared)).transpose()?;
    // A count of the bytes to read, or a predicate that says to read none.
    let fourth = decoder
        .operands()
        .get(3)
        .filter(|_| !is_bulk && decoder.operands().len() > 3 + usize::from(has_policy));
    let is_predicate = fourth.is_some_and(|it| decoder.is_predicate(it));
    let limit = fourth.map(|it| decoder.value(it, Type::U32)).transpose()?;
    decoder.act(move |lanes| {
        let (targets, sources) = (lanes.addresses(to), lanes.addresses(from));
        let barriers = barrier.map(|it| lanes.addresses(it));
        for lane in each_lane(lanes.mask) {
            let size = u64::from(lanes.read(size)[lane] as u32);
            let given = match limit.map(|it| lanes.read(it)[lane]) {
                Some(bits) if is_predicate => size * (!bits & 1),
                limit => limit.map_or(size, |it| size.min((it as u32).into())),
            };
            if (targets[lane] | if given > 0 { sources[lane] } else { 0 }) % size.clamp(1, 16) != 0
            {
                return Err(Fault::Other(format!(
                    "misaligned address: lane {lane} copies {size} bytes"
                ))
                .into());
            }
            let source =
                (given > 0).then(|| lanes.locate_one(lane, sources[lane], given)).transpose()?;
            lanes.locate_one(lane, targets[lane], size)?.copy(lane, source.as_ref());
            if let Some(barriers) = barriers {
                State::change(&lanes.locate_one(lane, barriers[lane] & !7, 8)?, lane, |it| {
                    it.bytes -= size as i64
                });
            }
        }
        lanes.warp.has_written();
        Ok(())
    });
    Ok(())
}

fn arrive(decoder: &mut Decoder) -> Decoded {
    decoder.ignore(&["b64"]);
    // Otherwise it adds to the barrier's count what it takes away.
    let (arrivals, space) = (i64::from(decoder.has("noinc")), decoder.space());
    let address = decoder.address(0, space)?;
    decoder.act(move |lanes| {
        let places = lanes.locate(&lanes.addresses(address), 8, 8)?;
        each_lane(lanes.mask)
            .for_each(|lane| _ = State::change(&places, lane, |it| it.pending -= arrivals));
        Ok(())
    });
    Ok(())
}
