//! Moves between registers, and between the state spaces' addresses.

use super::{Table, lanewise};
use crate::decode::{Decoded, Decoder};
use crate::machine::{LOCAL_WINDOW, PARAMETER_WINDOW, SHARED_WINDOW, WINDOW_BITS};
use crate::read::Space;

pub const TABLE: Table = &[("mov", copy), ("cvta", convert_address), ("isspacep", is_in_space)];

fn copy(decoder: &mut Decoder) -> Decoded {
    decoder.ignore(&["v2", "v4"]);
    let of = decoder.next_type()?;
    let (sources, targets) = (decoder.sources_of(1, of)?, decoder.targets_of(0)?);
    let width = of.bits() / sources.len().max(targets.len()) as u32;
    let low = !u64::MAX.unbounded_shl(width);
    match (&targets[..], &sources[..]) {
        _ if targets.len() == sources.len() => {
            for (&target, &source) in targets.iter().zip(&sources) {
                decoder.emit(lanewise(target, [source], |[a]| a));
            }
        }
        (&[target], &[a, b]) => {
            decoder.emit(lanewise(target, [a, b], move |[a, b]| a & low | b << width))
        }
        (&[target], &[a, b, c, d]) => {
            decoder.emit(lanewise(target, [a, b, c, d], move |[a, b, c, d]| {
                a & low | (b & low | (c & low | d << width) << width) << width
            }))
        }
        (_, &[source]) => {
            for (index, &target) in (0..).zip(&targets) {
                decoder.emit(lanewise(target, [source], move |[a]| a >> (index * width)));
            }
        }
        _ => return decoder.lacking(),
    }
    Ok(())
}

fn window(space: Space) -> u64 {
    match space {
        Space::Shared => SHARED_WINDOW,
        Space::Local => LOCAL_WINDOW,
        Space::Parameter => PARAMETER_WINDOW,
        _ => 0,
    }
}

fn convert_address(decoder: &mut Decoder) -> Decoded {
    let (is_from_generic, space, of) = (decoder.has("to"), decoder.space(), decoder.next_type()?);
    let (kept, added) = match space {
        Space::Shared | Space::Local if is_from_generic => (u32::MAX.into(), 0),
        Space::Shared | Space::Local => (u32::MAX.into(), window(space)),
        // The address of a kernel's parameter is generic already.
        _ => (u64::MAX, 0),
    };
    decoder.vector([of], move |[address]| address & kept | added)
}

fn is_in_space(decoder: &mut Decoder) -> Decoded {
    let window = window(decoder.space());
    decoder.vector([crate::read::Type::U64], move |[address]| {
        (address >> WINDOW_BITS == window >> WINDOW_BITS).into()
    })
}
