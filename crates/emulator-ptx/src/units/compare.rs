//! Comparisons and selections.

use super::float::{Finish, Singles};
use super::{Table, lanewise, scalar, with_integer};
use crate::decode::{Decoded, Decoder};
use crate::format::Rounding;
use crate::machine::{Kind, Register, Source};
use crate::read::Type::{self, F32, F64, Pred};

pub const TABLE: Table =
    &[("setp", set_predicate), ("set", set), ("selp", select), ("slct", select_by_sign)];

/// Whether it holds if the first is less, equal, greater, and if they have no order.
#[derive(Clone, Copy)]
struct Relation([bool; 4]);

impl Relation {
    fn from_name(name: &str) -> Option<Self> {
        let [less, equal, greater] = match name.strip_suffix('u').unwrap_or(name) {
            "eq" => [false, true, false],
            "ne" => [true, false, true],
            "lt" | "lo" => [true, false, false],
            "le" | "ls" => [true, true, false],
            "gt" | "hi" => [false, false, true],
            "ge" | "hs" => [false, true, true],
            "num" => [true; 3],
            "nan" => [false; 3],
            _ => return None,
        };
        Some(Self([less, equal, greater, name.ends_with('u') || name == "nan"]))
    }

    #[inline(always)]
    fn holds<T: PartialOrd>(self, a: T, b: T) -> u64 {
        let [less, equal, greater, unordered] = self.0.map(u64::from);
        if a < b {
            less
        } else if a == b {
            equal
        } else if a > b {
            greater
        } else {
            unordered
        }
    }
}

/// Puts the comparison into `first`. `second` gets its opposite, or that of the operands' high halves.
fn compare(decoder: &mut Decoder, of: Type, first: Register, second: Option<Register>) -> Decoded {
    let (finish, sources) = (Finish::take(decoder), decoder.sources([of; 2])?);
    let Some(relation) = decoder.take(Relation::from_name) else { return decoder.lacking() };
    let logic = decoder.one_of(&["and", "or", "xor"]);
    let is_alone = logic.is_none() && second.is_none();
    let [low, high] =
        if is_alone { [first; 2] } else { [decoder.temporary(), decoder.temporary()] };
    let singles = Singles::new(finish.flushes);
    let small = |format, target, shift: u32| {
        let number = move |bits: u64| finish.read(format, bits >> shift);
        scalar(
            target,
            sources.into(),
            Box::new(move |[a, b, ..]| relation.holds(number(a), number(b))),
        )
    };
    let kind = match (of, of.format()) {
        (F32, _) => {
            lanewise(low, sources, move |[a, b]| relation.holds(singles.read(a), singles.read(b)))
        }
        (F64, _) => lanewise(low, sources, move |[a, b]| {
            relation.holds(f64::from_bits(a), f64::from_bits(b))
        }),
        (_, Some(format)) => small(format, low, 0),
        _ => {
            with_integer!(decoder, of, T => Ok(lanewise(low, sources, move |[a, b]| relation.holds(a as T, b as T))))?
        }
    };
    decoder.emit(kind);
    if is_alone {
        return Ok(());
    }
    decoder.emit(match of.format().filter(|_| of.halves().is_some()) {
        Some(format) => small(format, high, 16),
        None => lanewise(high, [low.into()], |[bits]| !bits),
    });
    // A copy, since it may be the first target too.
    let (other, given) = (
        decoder.temporary(),
        if logic.is_some() { decoder.source(3, Pred)? } else { decoder.constant(0) },
    );
    decoder.emit(lanewise(other, [given], |[bits]| bits));
    for (target, result) in [(Some(first), low), (second, high)] {
        target
            .inspect(|&target| decoder.emit(combine(logic, target, [result.into(), other.into()])));
    }
    Ok(())
}

fn combine(logic: Option<&str>, target: Register, sources: [Source; 2]) -> Kind {
    match logic {
        Some("and") => lanewise(target, sources, |[a, b]| a & b),
        Some("xor") => lanewise(target, sources, |[a, b]| a ^ b),
        _ => lanewise(target, sources, |[a, b]| a | b),
    }
}

fn set_predicate(decoder: &mut Decoder) -> Decoded {
    let (of, targets) = (decoder.next_type()?, decoder.targets_of(0)?);
    let Some(&first) = targets.first() else { return decoder.lacking() };
    compare(decoder, of, first, targets.get(1).copied())
}

fn set(decoder: &mut Decoder) -> Decoded {
    let (result, of, target) = (decoder.next_type()?, decoder.next_type()?, decoder.target(0)?);
    let (low, high, is_packed) = (decoder.temporary(), decoder.temporary(), of.halves().is_some());
    compare(decoder, of, low, is_packed.then_some(high))?;
    let truth = result.format().map_or(u64::MAX, |format| format.narrow(1.0, Rounding::Nearest));
    let (of_low, of_high) = if is_packed { (truth & 0xffff, truth << 16) } else { (truth, 0) };
    let sources = [low.into(), high.into()];
    decoder.emit(lanewise(target, sources, move |[low, high]| {
        (low & 1).wrapping_neg() & of_low | (high & 1).wrapping_neg() & of_high
    }));
    Ok(())
}

fn select(decoder: &mut Decoder) -> Decoded {
    let of = decoder.next_type()?;
    decoder.vector([of, of, Pred], |[yes, no, by]| if by & 1 == 1 { yes } else { no })
}

fn select_by_sign(decoder: &mut Decoder) -> Decoded {
    let (singles, of, by) =
        (Singles::new(decoder.has("ftz")), decoder.next_type()?, decoder.next_type()?);
    decoder.vector([of, of, by], move |[yes, no, bits]| {
        let is_chosen = if by == F32 { singles.read(bits) >= 0.0 } else { bits as i32 >= 0 };
        if is_chosen { yes } else { no }
    })
}
