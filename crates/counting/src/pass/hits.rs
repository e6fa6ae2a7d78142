//! The plan for `--detail hits`: one bit for each tally, which a lane sets in memory unless it is
//! known to be there.

use lanecount_cfg::{Node, index_vec};
use lanecount_profile::device::{Measure, Reading, SlotUse};

use super::groups::Groups;
use crate::{Banks, Format, Hardware, Place, Plan, Register, Slots, Step, Summary};

/// A short kernel would wait for its last load. So it looks at the start, if that takes few registers.
const MOST_LOOKED_AT_EARLY: usize = 2;

pub fn plan(summary: &Summary, groups: &Groups, hardware: Hardware, banks: &mut Banks) -> Plan {
    let registers = groups.tallies.len().div_ceil(u32::BITS as usize);
    let is_nvidia = hardware != Hardware::Amd;
    let looks_early = summary.is_kernel && is_nvidia && registers <= MOST_LOOKED_AT_EARLY;

    let mut steps =
        Vec::from_iter(looks_early.then_some((Place::Start(Node::ENTRY), Step::LookAtHits)));
    for group in &groups.all {
        let (register, bit) =
            (Register::from_raw(group.tally.raw() / u32::BITS), group.tally.raw() % u32::BITS);
        steps.push((Place::Marker(group.id), Step::Set { register, bit }));
    }
    for place in (0..summary.departures.len()).map(Place::Departure) {
        steps.extend((!looks_early).then_some((place, Step::LookAtHits)));
        steps.push((place, Step::FlushHits));
    }

    let mut slots = Slots { count: registers as u32, uses: Vec::new() };
    for (id, tally) in groups.tallies.iter_enumerated() {
        let (slot, reading) = (id.raw() / u32::BITS, Reading::Bit((id.raw() % u32::BITS) as u8));
        let sites = tally.shares.iter().map(|share| share.site);
        slots.uses.extend(sites.map(|site| SlotUse {
            slot,
            reading,
            site,
            measure: Measure::Lanes,
        }));
    }
    // An AMD wave may not see what others have set until its kernel ends.
    let bank = if is_nvidia { banks.add_single(slots) } else { banks.add(slots) };
    Plan {
        registers: index_vec![Format::Bits; registers],
        births: index_vec![Node::ENTRY; registers],
        steps,
        bank,
    }
}
