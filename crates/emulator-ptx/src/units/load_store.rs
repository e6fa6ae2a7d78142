//! Loads and stores. Every access takes effect at once, so caches and fences have little to do.

use std::sync::atomic::{Ordering::SeqCst, fence};
use std::sync::{Mutex, MutexGuard, PoisonError};

use lanecount_emulator_core::system::vectorised;

use super::Table;
use crate::decode::{Decoded, Decoder};
use crate::machine::{Action, Address, Kind, LANES, Lanes, Outcome, Places, Row, each_lane};
use crate::read::Type;

pub const TABLE: Table = &[
    ("ld", load),
    ("ldu", load),
    ("st", store),
    ("fence", order),
    ("membar", order),
    ("prefetch", nothing),
    ("prefetchu", nothing),
    ("applypriority", nothing),
    ("discard", nothing),
    ("createpolicy", nothing),
];

const CACHING: &[&str] = &[
    "ca", "cg", "cs", "lu", "wb", "wt", "nc", "L1::", "L2::", "weak", "mmio", "unified", "v2",
    "v4", "v8",
];
pub const SCOPES: &[&str] =
    &["cta", "cluster", "gpu", "sys", "relaxed", "acquire", "release", "acq_rel"];

/// For an instruction that is only a hint.
pub fn nothing(decoder: &mut Decoder) -> Decoded {
    decoder.ignore_all();
    decoder.act(|_| Ok(()));
    Ok(())
}

fn order(decoder: &mut Decoder) -> Decoded {
    decoder.ignore_all();
    decoder.act(|_| {
        fence(SeqCst);
        Ok(())
    });
    Ok(())
}

/// What one instruction moves for each lane.
#[derive(Clone, Copy)]
struct Access {
    address: Address,
    element: Type,
    size: u64,
    /// Another thread may be writing or reading the same bytes.
    is_strong: bool,
}

impl Access {
    /// `data` and `address` are the positions of those operands.
    fn take(decoder: &mut Decoder, data: usize, address: usize) -> Decoded<Self> {
        let is_strong =
            decoder.one_of(&["volatile", "relaxed", "acquire", "release", "cv"]).is_some();
        decoder.ignore(CACHING);
        decoder.ignore(SCOPES);
        let (space, element) = (decoder.space(), decoder.next_type()?);
        let element = if element == Type::B128 { Type::B64 } else { element };
        let size = element.bytes() * decoder.operand(data)?.elements().len() as u64;
        if !size.is_power_of_two() || size > 32 {
            return decoder.lacking();
        }
        Ok(Self { address: decoder.address(address, space)?, element, size, is_strong })
    }

    /// The GPU moves 16 bytes in one step, and the host only under a lock.
    #[inline(always)]
    fn exclusion(self) -> Option<MutexGuard<'static, ()>> {
        static WIDE: Mutex<()> = Mutex::new(());
        (self.is_strong && self.size > 8)
            .then(|| WIDE.lock().unwrap_or_else(PoisonError::into_inner))
    }

    #[inline(always)]
    fn locate(self, lanes: &mut Lanes) -> Outcome<Places> {
        let addresses = lanes.addresses(self.address);
        lanes.locate(&addresses, self.size, self.size)
    }
}

#[inline(always)]
pub fn read(places: &Places, offset: u64, size: u64) -> Row {
    match size {
        1 => places.read::<u8>(offset as usize),
        2 => places.read::<u16>(offset as usize),
        4 => places.read::<u32>(offset as usize),
        _ => places.read::<u64>(offset as usize),
    }
}

#[inline(always)]
pub fn write(places: &Places, offset: u64, size: u64, row: &Row) {
    match size {
        1 => places.write::<u8>(offset as usize, row),
        2 => places.write::<u16>(offset as usize, row),
        4 => places.write::<u32>(offset as usize, row),
        _ => places.write::<u64>(offset as usize, row),
    }
}

/// A hash of what the active lanes have read.
pub fn digest(row: &Row, mask: u32) -> u64 {
    each_lane(mask)
        .fold(u64::from(mask), |hash, lane| hash.rotate_left(7).wrapping_mul(31) ^ row[lane])
}

fn vectorise(action: impl Fn(&mut Lanes) -> Outcome + Send + Sync + 'static) -> Action {
    Box::new(move |lanes| {
        let mut both = (lanes, Ok(()));
        vectorised(
            &action,
            &mut both,
            #[inline(always)]
            |action, (lanes, outcome)| *outcome = action(lanes),
        );
        both.1
    })
}

fn load(decoder: &mut Decoder) -> Decoded {
    let (access, targets) = (Access::take(decoder, 0, 1)?, decoder.targets_of(0)?);
    let (bits, word) = (access.element.bits(), access.size.min(8));
    let (low, sign) =
        (u64::MAX >> (64 - bits), u64::from(access.element.is_signed()) << (bits - 1));
    let in_word = (word / access.element.bytes()) as usize;
    let action = vectorise(
        #[inline(always)]
        move |lanes| {
            let (places, _lock) = (access.locate(lanes)?, access.exclusion());
            if access.is_strong {
                lanes.warp.seen = digest(&lanes.addresses(access.address), lanes.mask);
            }
            for (offset, targets) in (0..).step_by(8).zip(targets.chunks(in_word)) {
                let words = read(&places, offset, word);
                if access.is_strong {
                    lanes.warp.seen ^= digest(&words, lanes.mask).rotate_left(offset as u32 + 1);
                }
                for (index, &target) in (0..).zip(targets) {
                    let mut values = [0; LANES];
                    for lane in 0..LANES {
                        values[lane] =
                            (words[lane] >> (index * bits) & low ^ sign).wrapping_sub(sign);
                    }
                    lanes.write(target, &values);
                }
            }
            Ok(())
        },
    );
    decoder.emit(if access.is_strong { Kind::Poll(action) } else { Kind::Act(action) });
    Ok(())
}

fn store(decoder: &mut Decoder) -> Decoded {
    let access = Access::take(decoder, 1, 0)?;
    let sources = decoder.sources_of(1, access.element)?;
    let (bits, word) = (access.element.bits(), access.size.min(8));
    let (low, in_word) = (u64::MAX >> (64 - bits), (word / access.element.bytes()) as usize);
    decoder.emit(Kind::Act(vectorise(
        #[inline(always)]
        move |lanes| {
            let (places, _lock) = (access.locate(lanes)?, access.exclusion());
            for (offset, sources) in (0..).step_by(8).zip(sources.chunks(in_word)) {
                let mut words = [0; LANES];
                for (index, &source) in (0..).zip(sources) {
                    let values = lanes.read(source);
                    for lane in 0..LANES {
                        words[lane] |= (values[lane] & low) << (index * bits);
                    }
                }
                if !places.is_local && lanes.warp.may_be_spinning() {
                    let (old, kept) = (read(&places, offset, word), u64::MAX >> (64 - 8 * word));
                    if each_lane(lanes.mask).any(|lane| old[lane] != words[lane] & kept) {
                        lanes.warp.has_written();
                    }
                }
                write(&places, offset, word, &words);
            }
            Ok(())
        },
    )));
    Ok(())
}
