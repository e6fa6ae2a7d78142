//! A function's marks, and the regions of its text that they count.
//!
//! A *mark* is a call that the compiler must run exactly as often as the source says, however it
//! copies or moves the code around. A plain mark has one *site*. One that takes a condition's value
//! has three, and so leaves the compiler free to turn the arms into a select.

use std::ops::Range;

use lanecount_profile::device::Position;
use serde::{Deserialize, Serialize};

use crate::decisions::Decision;

/// A mark is known by its first site. In an [`Outline`] those count from the function's first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mark(pub u32);

/// In the order of a mark's sites.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Reached,
    False,
    True,
}

/// What the compiler found a mark's condition to be. The numbers are those in `templates/marks.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Form {
    Varies = 0,
    False = 1,
    True = 2,
    /// An operand of an overloaded `&&` or `||`.
    NoCondition = 3,
}

impl Form {
    pub fn of_number(number: u32) -> Option<Self> {
        [Self::Varies, Self::False, Self::True, Self::NoCondition].get(number as usize).copied()
    }

    pub(crate) fn of_constant(value: bool) -> Self {
        if value { Self::True } else { Self::False }
    }
}

/// What has to be measured at a site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Need {
    #[default]
    Nothing,
    Lanes,
    Waves,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Site(pub Mark, pub Outcome);

impl Site {
    pub fn reached(mark: Mark) -> Self {
        Self(mark, Outcome::Reached)
    }

    pub fn number(self) -> u32 {
        self.0.0 + self.1 as u32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Count {
    /// Of an arm that does not exist.
    None,
    Site(Site),
    Sum(Site, Site),
    Difference(Site, Site),
    /// The jumps to the other cases of a switch, by its index in [`Outline::switches`].
    OtherCases(usize, Site),
}

impl From<Mark> for Count {
    fn from(mark: Mark) -> Self {
        Self::Site(Site::reached(mark))
    }
}

impl Count {
    pub fn sites_mut(&mut self) -> Vec<&mut Site> {
        match self {
            Self::None => Vec::new(),
            Self::Site(site) | Self::OtherCases(_, site) => vec![site],
            Self::Sum(left, right) | Self::Difference(left, right) => vec![left, right],
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    pub start: Position,
    pub end: Position,
    pub kind: PartKind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum PartKind {
    Statement(Count),
    Expression(Count),
    /// Gives its lines a count, and is no region to cover.
    Gap(Count),
    /// `condition` tells the forms that it takes, unless the counts say all.
    Branch {
        when_true: Count,
        when_false: Count,
        condition: Option<Mark>,
    },
    Skipped,
    /// A lambda or a local class's member, by its index.
    Function(usize),
    /// It lies inside a macro.
    Hidden,
}

/// Parts that an instance lacks if the compiler dropped `mark` but kept the code around it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Optional {
    pub parts: Range<usize>,
    pub mark: Mark,
    pub around: Mark,
    /// An arm of `if constexpr`, whose lines are then no code. Otherwise a constant expression.
    pub is_arm: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Outline {
    /// The first is the body.
    pub parts: Vec<Part>,
    pub optional: Vec<Optional>,
    /// For each, the marks that count the jumps to its cases.
    pub switches: Vec<Vec<Mark>>,
    /// One for each site.
    pub needs: Vec<Need>,
    /// The marks that take a value, sorted.
    pub valued: Vec<Mark>,
    pub decisions: Vec<Decision>,
    /// How many of their vectors need a site.
    pub vectors: u32,
}

/// Text to put before a byte of the compiler's input.
#[derive(Clone, Debug)]
pub(crate) struct Edit {
    pub at: usize,
    pub text: Vec<u8>,
}

impl Outline {
    /// The functions of a text are found from 0, and come after those of earlier texts.
    pub fn shift_functions(&mut self, by: usize) {
        for part in &mut self.parts {
            if let PartKind::Function(index) = &mut part.kind {
                *index += by;
            }
        }
    }
}
