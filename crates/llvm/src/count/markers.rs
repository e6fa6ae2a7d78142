//! Markers: calls that stand for a site while the optimiser works.
//!
//! Each site has a function of its own, so that no pass can merge two sites into one call.

use lanecount_counting::{Amount, Need};

use crate::syntax::{Callee, Function, Statement, value_of};

const PREFIX: &str = "@lanecount.site.";
const NEEDS: [(Need, &str); 3] =
    [(Need::Lanes, "lanes"), (Need::FullLanes, "select"), (Need::Waves, "waves")];

/// A marker touches no memory that the program can see, and does not hold back inlining.
const ATTRIBUTES: &str =
    r#"nocallback nofree nounwind willreturn inaccessiblememonly "call-inline-cost"="0""#;

#[derive(Clone, Debug)]
pub struct Marker {
    /// Among all the unit's sites.
    pub site: u32,
    pub wanted: Need,
    /// The operand is an `i64` of visits. Otherwise it is an `i1` that says whether there is one.
    pub has_trips: bool,
    pub operand: String,
    /// The `i32` that tells the iterations of the loops around it in the source apart.
    pub iteration: String,
}

impl Marker {
    pub fn read(instruction: &Statement) -> Option<Self> {
        let call = instruction.text.contains(PREFIX).then(|| instruction.call())??;
        let Callee::Named(name) = call.callee else { return None };
        let mut parts = name.strip_prefix(PREFIX)?.split('.');
        let (site, need) = (parts.next()?.parse().ok()?, parts.next()?);
        let (wanted, _) = NEEDS.into_iter().find(|&(_, name)| name == need)?;
        let [operand, iteration] = call.arguments[..] else { return None };
        let [operand, iteration] = [operand, iteration].map(|it| value_of(it).into());
        Some(Self { site, wanted, has_trips: parts.next() == Some("i64"), operand, iteration })
    }

    pub fn constant(&self) -> Option<u32> {
        match &*self.operand {
            "true" => Some(1),
            "false" | "undef" | "poison" => Some(0),
            number => number.parse().ok().filter(|&it| it <= Amount::MOST_CONSTANT),
        }
    }

    /// A select that all lanes take is like any other site.
    pub fn need(&self) -> Need {
        match self.wanted {
            Need::FullLanes if self.constant().is_some() => Need::Waves,
            need => need,
        }
    }

    pub fn operand_type(&self) -> &'static str {
        if self.has_trips { "i64" } else { "i1" }
    }

    fn name(&self) -> String {
        format!("{PREFIX}{}.{}.{}", self.site, NEEDS[self.wanted as usize].1, self.operand_type())
    }

    /// Otherwise jump threading copies a marker into both arms of an earlier branch, and one full
    /// wave becomes two partial ones.
    fn binding(&self) -> &'static str {
        if self.wanted == Need::Lanes { "nosync" } else { "convergent nomerge" }
    }

    pub fn call(&self) -> String {
        let Self { operand, iteration, .. } = self;
        format!(
            "call void {}({} {operand}, i32 {iteration}) {}",
            self.name(),
            self.operand_type(),
            self.binding()
        )
    }

    pub fn declaration(&self) -> String {
        format!(
            "declare void {}({}, i32) {} {ATTRIBUTES}\n",
            self.name(),
            self.operand_type(),
            self.binding()
        )
    }
}

pub fn is_marker(name: &str) -> bool {
    name.starts_with(PREFIX)
}

pub fn any_in(function: &Function) -> bool {
    function.instructions().any(|instruction| Marker::read(instruction).is_some())
}
