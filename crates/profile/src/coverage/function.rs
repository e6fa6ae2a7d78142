//! One function's regions and the expressions that count them.

use super::decisions::{ConditionRegion, DecisionRegion, McdcRegions};
use super::{CoverageError, Reader, Result, TOO_LARGE};
use crate::device::{Count, Expression, Position, Region, RegionKind, Site, Span, Term};

/// The low two bits of an encoded counter say what the rest is.
const TAG_BITS: u32 = 2;
const TAG_ZERO: u64 = 0;
const TAG_COUNTER: u64 = 1;
const TAG_SUBTRACT: u64 = 2;

/// Under a zero tag, a region's header has this bit for an expansion and its kind above it.
const EXPANSION_BIT: u64 = 1 << TAG_BITS;
const CODE: u64 = 0;
const SKIPPED: u64 = 2;
const BRANCH: u64 = 4;
const MCDC_DECISION: u64 = 5;
const MCDC_BRANCH: u64 = 6;

/// Set in the end column of a gap region.
const GAP_BIT: u32 = 1 << 31;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// For each of the regions' files, its index in the unit's table of file names.
    pub files: Vec<u32>,
    /// Each refers only to sites and to expressions before it.
    pub expressions: Vec<Expression>,
    /// Counter `i` is `Site(i)`. No region has a wave count.
    pub regions: Vec<Region>,
    pub(super) mcdc: McdcRegions,
}

enum Header {
    Region(RegionKind, Count),
    /// A branch with its id, and those that follow it when true and when false.
    Condition(RegionKind, Count, [u32; 3]),
    Decision {
        end_bit: u32,
        conditions: u32,
    },
}

/// Decodes the mapping data at the end of a `__covrec_*` record.
pub fn decode_function(mapping: &[u8]) -> Result<Mapping> {
    let mut reader = Reader(mapping);
    let files: Vec<u32> =
        (0..reader.length()?).map(|_| reader.small_number()).collect::<Result<_>>()?;
    let mut expressions = Expressions::read(&mut reader)?;

    let (mut regions, mut mcdc) = (Vec::new(), McdcRegions::default());
    for file in 0..files.len() as u32 {
        let mut line = 0;
        let length = reader.length()?;
        regions.reserve(length);
        for _ in 0..length {
            let header = read_header(&mut reader, &mut expressions)?;
            let (start, end, gap) = read_range(&mut reader, line)?;
            line = start.line;
            let (kind, count) = match header {
                Header::Region(kind, count) => (if gap { RegionKind::Gap } else { kind }, count),
                Header::Condition(kind, count, [id, if_true, if_false]) => {
                    let (region, next) = (regions.len(), [if_false, if_true]);
                    mcdc.conditions.push(ConditionRegion { region, id, next });
                    (kind, count)
                }
                Header::Decision { end_bit, conditions } => {
                    let span = Span { file, start, end };
                    mcdc.decisions.push(DecisionRegion { span, end_bit, conditions });
                    continue;
                }
            };
            regions.push(Region { file, start, end, kind, count });
        }
    }
    count_expansions(&mut regions, files.len())?;
    Ok(Mapping { files, expressions: expressions.ordered, regions, mcdc })
}

fn read_header(reader: &mut Reader, expressions: &mut Expressions) -> Result<Header> {
    let mut count = |encoded| expressions.term(encoded).map(|lanes| Count { lanes, waves: None });
    let header = reader.number()?;
    if tag(header) != TAG_ZERO {
        return Ok(Header::Region(RegionKind::Code, count(header)?));
    }
    let zero = count(TAG_ZERO)?;
    let payload = header >> (TAG_BITS + 1);
    if header & EXPANSION_BIT != 0 {
        let file = payload.try_into().map_err(|_| TOO_LARGE)?;
        return Ok(Header::Region(RegionKind::Expansion { file }, zero));
    }
    Ok(match payload {
        CODE => Header::Region(RegionKind::Code, zero),
        SKIPPED => Header::Region(RegionKind::Skipped, zero),
        BRANCH | MCDC_BRANCH => {
            let taken = count(reader.number()?)?;
            let kind = RegionKind::Branch { otherwise: count(reader.number()?)? };
            if payload == BRANCH {
                return Ok(Header::Region(kind, taken));
            }
            let ids = [reader.small_number()?, reader.small_number()?, reader.small_number()?];
            Header::Condition(kind, taken, ids)
        }
        MCDC_DECISION => {
            Header::Decision { end_bit: reader.small_number()?, conditions: reader.small_number()? }
        }
        unknown => return Err(CoverageError::UnknownRegion(unknown)),
    })
}

/// A region's start and end, and whether it is a gap.
fn read_range(reader: &mut Reader, previous_line: u32) -> Result<(Position, Position, bool)> {
    let line = previous_line.checked_add(reader.small_number()?).ok_or(TOO_LARGE)?;
    let column = reader.small_number()?;
    let end_line = line.checked_add(reader.small_number()?).ok_or(TOO_LARGE)?;
    let end_column = reader.small_number()?;
    let gap = end_column & GAP_BIT != 0;
    let (column, end_column) = match (column, end_column & !GAP_BIT) {
        // Two zeros stand for whole lines.
        (0, 0) => (1, u32::MAX),
        columns => columns,
    };
    Ok((Position { line, column }, Position { line: end_line, column: end_column }, gap))
}

/// Gives each expansion the count of the first region that it expands to.
fn count_expansions(regions: &mut [Region], file_count: usize) -> Result<()> {
    let first_in = |regions: &[Region], file| {
        let index = regions.partition_point(|region| region.file < file);
        regions.get(index).filter(|region| region.file == file).cloned()
    };
    for index in 0..regions.len() {
        let mut innermost = regions[index].clone();
        let mut depth = 0;
        while let RegionKind::Expansion { file } = innermost.kind {
            depth += 1;
            if file as usize >= file_count || depth > file_count {
                return Err(CoverageError::Damaged("a macro expands to no file, or to itself"));
            }
            match first_in(regions, file) {
                Some(first) => innermost = first,
                None => break,
            }
        }
        regions[index].count = innermost.count;
    }
    Ok(())
}

fn tag(encoded: u64) -> u64 {
    encoded & ((1 << TAG_BITS) - 1)
}

/// The stored expressions, which come in any order, and those in use with operands first.
struct Expressions {
    stored: Vec<Stored>,
    ordered: Vec<Expression>,
}

struct Stored {
    operands: [u64; 2],
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    Unseen,
    Open,
    Placed(u32),
}

impl Expressions {
    fn read(reader: &mut Reader) -> Result<Self> {
        let length = reader.length()?;
        let mut stored = Vec::with_capacity(length);
        for _ in 0..length {
            let operands = [reader.number()?, reader.number()?];
            stored.push(Stored { operands, state: State::Unseen });
        }
        Ok(Self { stored, ordered: Vec::with_capacity(length) })
    }

    /// The term for an encoded counter, unless it is an expression that has no place yet.
    fn known(&self, encoded: u64) -> Result<Option<Term>> {
        let index: u32 = (encoded >> TAG_BITS).try_into().map_err(|_| TOO_LARGE)?;
        match tag(encoded) {
            TAG_ZERO => Ok(Some(Term::Zero)),
            TAG_COUNTER => Ok(Some(Term::Site(Site(index)))),
            _ => match self.stored.get(index as usize).map(|stored| stored.state) {
                Some(State::Placed(place)) => Ok(Some(Term::Expression(place))),
                Some(State::Unseen) => Ok(None),
                Some(State::Open) => Err(CoverageError::Damaged("an expression contains itself")),
                None => Err(CoverageError::Damaged("an expression is missing")),
            },
        }
    }

    /// Not recursive: a long `switch` nests its expressions thousands deep.
    fn term(&mut self, encoded: u64) -> Result<Term> {
        let mut pending = Vec::new();
        loop {
            if pending.is_empty() {
                match self.known(encoded)? {
                    Some(term) => return Ok(term),
                    None => pending.push(encoded),
                }
            }
            let current = pending[pending.len() - 1];
            let index = (current >> TAG_BITS) as usize;
            self.stored[index].state = State::Open;
            let [left, right] = self.stored[index].operands;
            match (self.known(left)?, self.known(right)?) {
                (None, _) => pending.push(left),
                (_, None) => pending.push(right),
                (Some(left), Some(right)) => {
                    self.stored[index].state = State::Placed(self.ordered.len() as u32);
                    // The operator is stored in the reference, not in the expression.
                    self.ordered.push(match tag(current) {
                        TAG_SUBTRACT => Expression::Subtract(left, right),
                        _ => Expression::Add(left, right),
                    });
                    pending.pop();
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rustfmt::skip]
    const SAMPLE: &[u8] = &[
        2, 1, 2,                                // two files
        2, 6, 9, 1, 5,                          // e0 = e1 + c2, e1 = c0 - c1
        4,                                      // file 0:
        3, 3, 10, 4, 2,                         //   code, e0
        12, 1, 5, 0, 8,                         //   expansion of file 1
        40, 0, 2, 0, 5, 0, 9,                   //   MC/DC decision
        48, 5, 6, 1, 2, 0, 0, 5, 0, 9,          //   MC/DC branch, c1 and e1
        1,                                      // file 1:
        5, 1, 7, 0, 0x89, 0x80, 0x80, 0x80, 8,  //   gap, c1
    ];

    #[test]
    fn expressions_come_after_their_operands() {
        let site = |index| Term::Site(Site(index));
        let expected =
            [Expression::Subtract(site(0), site(1)), Expression::Add(Term::Expression(0), site(2))];
        assert_eq!(decode_function(SAMPLE).unwrap().expressions, expected);
    }

    #[test]
    fn regions_get_their_kind_place_and_count() {
        let regions = decode_function(SAMPLE).unwrap().regions;
        let found: Vec<_> = regions
            .iter()
            .map(|it| (it.file, it.start.line, it.end.column, it.kind, it.count.lanes))
            .collect();
        let otherwise = Count { lanes: Term::Expression(0), waves: None };
        let taken = Term::Site(Site(1));
        let expected = [
            (0, 3, 2, RegionKind::Code, Term::Expression(1)),
            (0, 4, 8, RegionKind::Expansion { file: 1 }, taken),
            (0, 4, 9, RegionKind::Branch { otherwise }, taken),
            (1, 1, 9, RegionKind::Gap, taken),
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn damaged_bytes_never_panic() {
        for index in 0..SAMPLE.len() {
            assert!(decode_function(&SAMPLE[..index]).is_err());
            for byte in 0..=u8::MAX {
                let mut changed = SAMPLE.to_vec();
                changed[index] = byte;
                _ = decode_function(&changed);
            }
        }
    }
}
