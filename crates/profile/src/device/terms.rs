//! The values of a function's terms.

use super::{Expression, FunctionMap, Site, Term};

/// A term refers to an expression that is not before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownExpression;

pub struct Terms<'a> {
    function: &'a FunctionMap,
    site_lanes: &'a [u64],
    /// Signed, since a thread that exits inside a callee can make a difference negative.
    expressions: Vec<i128>,
}

impl<'a> Terms<'a> {
    /// `site_lanes` has an entry for each site of the function's unit.
    pub fn of(function: &'a FunctionMap, site_lanes: &'a [u64]) -> Result<Self, UnknownExpression> {
        let expressions = Vec::with_capacity(function.expressions.len());
        let mut terms = Self { function, site_lanes, expressions };
        for expression in &function.expressions {
            let value = match *expression {
                Expression::Add(a, b) => terms.value(a)?.saturating_add(terms.value(b)?),
                Expression::Subtract(a, b) => terms.value(a)?.saturating_sub(terms.value(b)?),
            };
            terms.expressions.push(value);
        }
        Ok(terms)
    }

    pub fn lanes(&self, term: Term) -> Result<u64, UnknownExpression> {
        Ok(self.value(term)?.clamp(0, u64::MAX.into()) as u64)
    }

    /// One of the function's sites in a list of its unit's. Past its end the list reads as 0.
    pub fn read(&self, counts: &[u64], site: Site) -> u64 {
        counts.get(self.function.first_site as usize + site.0 as usize).copied().unwrap_or(0)
    }

    fn value(&self, term: Term) -> Result<i128, UnknownExpression> {
        match term {
            Term::Zero => Ok(0),
            Term::Site(site) => Ok(self.read(self.site_lanes, site).into()),
            Term::Expression(index) => {
                self.expressions.get(index as usize).copied().ok_or(UnknownExpression)
            }
        }
    }
}
