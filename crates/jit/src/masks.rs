//! Counts the elements of Triton's masks.
//!
//! `triton_masks.py` leaves a comment for each element that a thread holds, with its predicate, and
//! then one that ends the mask. A tensor's layout may give an element to several threads, but gives
//! each to equally many. So a held element stands for a fixed share of the mask's, whatever the layout.
//!
//! All threads of a program pass a mask together, and add to memory at once. That keeps no register
//! alive, of which kernels with dozens of masks would have too few.

use std::fmt::Write;

use lanecount_counting::fill;
use lanecount_profile::device::{Bank, Measure, Reading, SlotUse};

use crate::{Error, Result};

const ELEMENT: &str = "// lanecount-element ";
const END: &str = "// lanecount-mask ";
/// Those that `mask.ptx` adds to, and one more to fill a sector of the GPU's cache.
const SLOTS: u32 = 4;
const COPIES: u32 = 128;
/// A row of the GPU's cache.
const ROW_WORDS: u32 = 32;
const WAVE_SIZE: u32 = 32;

/// One mask of the source, in one size. Its sites count all its elements, and those that were off.
pub struct Mask<'a> {
    pub outline: &'a str,
    /// The number of the mark of its true arm.
    pub number: u32,
    /// Whether its elements make whole waves, which the site of them all then counts.
    pub has_waves: bool,
}

impl Mask<'_> {
    pub fn sites(index: usize) -> [u32; 2] {
        [2 * index as u32, 2 * index as u32 + 1]
    }
}

/// The threads that run one instance of a kernel.
struct Program {
    blocks: u32,
    warps: u32,
    /// The elements of a mask that they hold together.
    held: u32,
}

/// Turns a module's comments into code, line by line.
pub struct Masks<'a> {
    pub list: Vec<Mask<'a>>,
    uses: Vec<SlotUse>,
    /// Each end, with the elements that a thread holds, has its slots. The optimiser's copies of it
    /// share them, since only their sum divides evenly.
    ends: Vec<(&'a str, u32)>,
    /// The elements since the last end.
    held: u32,
    stride: u32,
    has_redux: bool,
}

impl<'a> Masks<'a> {
    pub fn of(ptx: &str) -> Self {
        let target = ptx.split_once(".target sm_").map_or("", |(_, rest)| rest);
        let capability = target.split(|it: char| !it.is_ascii_digit()).next();
        let (list, uses, ends) = Default::default();
        Self {
            list,
            uses,
            ends,
            held: 0,
            stride: (SLOTS * ptx.matches(END).count() as u32).next_multiple_of(ROW_WORDS),
            has_redux: capability.and_then(|it| it.parse::<u32>().ok()) >= Some(80),
        }
    }

    /// Appends the line to `text`, or what it stands for.
    pub fn rewrite(&mut self, line: &'a str, text: &mut String) -> Result<()> {
        let code = line.trim();
        let _ = if let Some(predicate) = code.strip_prefix(ELEMENT) {
            text.extend((self.held == 0).then_some("mov.u32 %lanecount_off, 0;\n"));
            self.held += 1;
            writeln!(text, "@!{predicate} add.u32 %lanecount_off, %lanecount_off, 1;")
        } else if let Some(end) = code.strip_prefix(END) {
            writeln!(text, "{}", self.end(end).ok_or(Error::TornMask)?)
        } else if self.held > 0 && code.starts_with("$L__BB") {
            return Err(Error::TornMask);
        } else if line == "{" && self.stride > 0 {
            writeln!(text, "{{\n.reg .b32 %lanecount_off;")
        } else {
            writeln!(text, "{line}")
        };
        Ok(())
    }

    /// `end` has a block's threads, a program's blocks, and then the outline, the number and the
    /// elements of each mask that these predicates are for.
    fn end(&mut self, end: &'a str) -> Option<String> {
        let key = (end, std::mem::take(&mut self.held));
        let index = self.ends.iter().position(|it| *it == key).unwrap_or(self.ends.len());
        let slot = SLOTS * index as u32;
        if index == self.ends.len() {
            self.ends.push(key);
            let words: Vec<&str> = end.split(' ').collect();
            let ([threads, blocks], masks) = words.split_first_chunk()?;
            let (threads, blocks): (u32, u32) = (threads.parse().ok()?, blocks.parse().ok()?);
            let held = Some(key.1 * threads * blocks).filter(|it| it.is_power_of_two())?;
            let program = Program { blocks, warps: blocks * threads / WAVE_SIZE, held };
            for [outline, number, elements] in masks.as_chunks().0 {
                self.add((outline, number.parse().ok()?), elements.parse().ok()?, slot, &program);
            }
        }
        let sum = match self.has_redux {
            true => include_str!("../templates/sum_redux.ptx"),
            false => include_str!("../templates/sum_portable.ptx"),
        };
        Some(fill(
            include_str!("../templates/mask.ptx"),
            &[
                ("sum", &sum),
                ("last_copy", &(COPIES - 1)),
                ("stride", &self.stride),
                ("counters", &lanecount_ptx::counters_symbol(0)),
                ("offset", &(8 * slot)),
            ],
        ))
    }

    fn add(
        &mut self,
        (outline, number): (&'a str, u32),
        elements: u32,
        slot: u32,
        program: &Program,
    ) {
        let [all, off] = Mask::sites(self.list.len());
        let elements_over = |divisor| match elements / divisor {
            0 => Reading::Over(divisor / elements),
            times => Reading::Times(times),
        };
        let [of_elements, of_executions, of_warps] = [slot, slot + 1, slot + 2];
        let uses = [
            (of_elements, elements_over(program.held), off, Measure::Lanes),
            (of_executions, elements_over(program.blocks), all, Measure::Lanes),
            (of_executions, elements_over(program.blocks * WAVE_SIZE), all, Measure::Waves),
            (of_executions, elements_over(program.blocks), all, Measure::FullLanes),
            (of_warps, Reading::Minus(elements / program.warps), all, Measure::FullLanes),
        ];
        self.uses.extend(uses.map(|(slot, reading, site, measure)| SlotUse {
            slot,
            reading,
            site,
            measure,
        }));
        self.list.push(Mask {
            outline,
            number,
            has_waves: elements >= WAVE_SIZE.max(program.warps),
        });
    }

    pub fn bank(&self) -> Option<Bank> {
        (self.stride > 0).then(|| Bank {
            slots: self.stride,
            copies: COPIES,
            uses: self.uses.clone(),
        })
    }
}
