//! The counting pass.
//!
//! Assumes an optimised function in which each marker runs as often as its site does in the source.
//! Keeps the program's own instructions as they are, and makes no lane wait for one that is waiting
//! for it. In order: `exits` finds where the wave can flush together, `groups` which markers can
//! share a count, `derive` which counts follow from others, `methods` how each of the rest is taken,
//! `layout` their registers and slots, and `steps` the code.

mod counters;
mod derive;
mod exits;
mod facts;
mod groups;
mod hits;
mod layout;
mod methods;
mod scopes;
mod steps;

use lanecount_profile::device::Detail;

use crate::{Banks, Code, Hardware, Plan};
use facts::Facts;
use groups::Groups;
use layout::Layout;
use methods::Methods;

/// May give `code` more exits, and plans for it as it then is.
pub fn plan<C: Code>(
    code: &mut C,
    detail: Detail,
    hardware: Hardware,
    banks: &mut Banks,
) -> Result<Plan, C::Error> {
    let end = exits::arrange(code, hardware)?;
    let mut groups = Groups::of(code.summary());
    if detail == Detail::Hits {
        return Ok(hits::plan(code.summary(), &groups, hardware, banks));
    }
    derive::drop_sums_and_differences(&mut groups);
    let facts = Facts::of(code, &groups, end, hardware);
    let methods = Methods::choose(&facts, &mut groups);
    let layout = Layout::of(&facts, &groups, &methods);
    Ok(steps::write(&facts, &groups, &methods, layout, banks))
}
