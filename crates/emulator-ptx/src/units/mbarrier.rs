//! Barriers in shared memory.

use super::Table;
use super::load_store::{SCOPES, digest};
use crate::decode::{Decoded, Decoder};
use crate::machine::{Action, Kind, LANES, Places, each_lane};
use crate::read::Type::{U32, U64};

pub const TABLE: Table = &[("mbarrier", operate)];

/// PTX leaves the layout open. Ours is three counts of this many bits, and the phase above them.
const WIDTH: u32 = 21;

#[derive(Clone, Copy)]
pub struct State {
    expected: i64,
    pub pending: i64,
    /// The bytes of copies that are still to come.
    pub bytes: i64,
    phase: u64,
}

impl State {
    fn of(word: u64) -> Self {
        let count = |index: u32| (word << (64 - WIDTH * (index + 1))) as i64 >> (64 - WIDTH);
        Self { expected: count(0), pending: count(1), bytes: count(2), phase: word >> 63 }
    }

    fn word(mut self) -> u64 {
        if self.pending == 0 && self.bytes == 0 {
            (self.pending, self.phase) = (self.expected, self.phase ^ 1);
        }
        let count = |value: i64, index: u32| (value as u64 & !(!0 << WIDTH)) << (WIDTH * index);
        count(self.expected, 0) | count(self.pending, 1) | count(self.bytes, 2) | self.phase << 63
    }

    /// Returns the word as it was.
    pub fn change(places: &Places, lane: usize, change: impl Fn(&mut Self)) -> u64 {
        places.update(lane, 0, 8, |word| {
            let mut state = Self::of(word);
            change(&mut state);
            state.word()
        })
    }
}

fn operate(decoder: &mut Decoder) -> Decoded {
    decoder.ignore(SCOPES);
    decoder.ignore(&["b64", "noComplete"]);
    let names = [
        "init",
        "inval",
        "arrive",
        "arrive_drop",
        "expect_tx",
        "complete_tx",
        "test_wait",
        "try_wait",
        "pending_count",
    ];
    let Some(name) = decoder.one_of(&names) else { return decoder.lacking() };
    if name == "pending_count" {
        return decoder.scalar(U64, |[word, ..]| State::of(word).pending as u64);
    }
    let (space, expects_bytes, by_parity) =
        (decoder.space(), decoder.has("expect_tx"), decoder.has("parity"));
    let (waits, drops) = (name.ends_with("wait"), i64::from(name == "arrive_drop"));
    let at = usize::from(waits || name.starts_with("arrive"));
    let (address, target) =
        (decoder.address(at, space)?, (at == 1).then(|| decoder.target(0)).transpose()?);
    let operand = if decoder.operands().len() > at + 1 {
        decoder.source(at + 1, U32)?
    } else {
        decoder.constant(1)
    };
    // Each takes the operand, and how many arrivals it stands for are dropped for good.
    let change: fn(&mut State, i64, i64) = match name {
        "init" => {
            |it, count, _| *it = State { expected: count, pending: count, bytes: 0, phase: 0 }
        }
        "expect_tx" => |it, bytes, _| it.bytes += bytes,
        "complete_tx" => |it, bytes, _| it.bytes -= bytes,
        _ if waits || name == "inval" => |_, _, _| {},
        _ if expects_bytes => |it, bytes, drops| {
            (it.bytes, it.pending, it.expected) =
                (it.bytes + bytes, it.pending - 1, it.expected - drops)
        },
        _ => |it, count, drops| {
            (it.pending, it.expected) = (it.pending - count, it.expected - drops * count)
        },
    };
    let action: Action = Box::new(move |lanes| {
        let addresses = lanes.addresses(address);
        let (places, mut results) = (lanes.locate(&addresses, 8, 8)?, [0; LANES]);
        let words = places.read::<u64>(0);
        for lane in each_lane(lanes.mask) {
            let operand = lanes.read(operand)[lane];
            results[lane] = match waits {
                true => words[lane] >> 63 ^ if by_parity { operand & 1 } else { operand >> 63 },
                false => {
                    State::change(&places, lane, |it| change(it, (operand as u32).into(), drops))
                }
            };
        }
        lanes.warp.seen = digest(&words, lanes.mask);
        target.inspect(|&target| lanes.write(target, &results));
        Ok(())
    });
    decoder.emit(if waits { Kind::Poll(action) } else { Kind::Act(action) });
    Ok(())
}
