//! Counts the elements of Triton's masks.
//!
//! `triton_llvm.py` leaves a comment for each mask, with a register that tells how many of the
//! thread's elements were off. A tensor's layout may give an element to several threads, but gives each
//! to equally many. So a held element stands for a fixed share of the mask's, whatever the layout.
//!
//! All threads of a program pass a mask together, and add to memory at once. That keeps no register
//! alive, of which kernels with dozens of masks would have too few.

use lanecount_counting::fill;
use lanecount_profile::device::{Bank, Measure, Reading, SlotUse};
use lanecount_ptx::{Module, Target};

use crate::{Error, Result};

const MASK: &str = "// lanecount-mask ";
/// With a number, it stands for a mask's code while the module is counted. That then weighs on no line.
const PLACEHOLDER: &str = "lanecount.mask_";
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
    /// Each comment has its slots. The optimiser's copies of it share them, since only their sum
    /// divides evenly.
    comments: Vec<&'a str>,
    /// For each placeholder.
    codes: Vec<String>,
    stride: u32,
    has_redux: bool,
}

impl<'a> Masks<'a> {
    pub fn of(ptx: &str) -> Result<Self> {
        let stride = (SLOTS * ptx.matches(MASK).count() as u32).next_multiple_of(ROW_WORDS);
        let has_redux = stride > 0 && Target::of(&Module::parse(ptx)?)?.has_redux;
        let (list, uses, comments, codes) = Default::default();
        Ok(Self { list, uses, comments, codes, stride, has_redux })
    }

    /// Appends the line to `text`, or what it stands for.
    pub fn rewrite(&mut self, line: &'a str, text: &mut String) -> Result<()> {
        match line.trim().strip_prefix(MASK) {
            Some(comment) => {
                let code = self.count(comment).ok_or(Error::UnknownMask)?;
                *text += &format!("{PLACEHOLDER}{};", self.codes.len());
                self.codes.push(code);
            }
            None => *text += line,
        }
        text.push('\n');
        Ok(())
    }

    /// Puts the code in the places of the placeholders.
    pub fn expand(&self, text: &str) -> Result<String> {
        let mut pieces = text.split(PLACEHOLDER);
        let mut expanded = String::from_iter(pieces.next());
        for piece in pieces {
            let code_and_rest = || {
                let (number, rest) = piece.split_once(';')?;
                Some([self.codes.get(number.parse::<usize>().ok()?)?, rest])
            };
            expanded.extend(code_and_rest().ok_or(Error::UnknownMask)?);
        }
        Ok(expanded)
    }

    /// `comment` has the register, a thread's elements, a block's threads, a program's blocks, and
    /// then the outline, the number and the elements of each mask that has these predicates.
    fn count(&mut self, comment: &'a str) -> Option<String> {
        let (off, comment) = comment.split_once(' ')?;
        let known = self.comments.iter().position(|it| *it == comment);
        let slot = SLOTS * known.unwrap_or(self.comments.len()) as u32;
        if known.is_none() {
            self.comments.push(comment);
            let words: Vec<&str> = comment.split(' ').collect();
            let (sizes, masks) = words.split_first_chunk()?;
            let [own, threads, blocks] = sizes.map(|it| it.parse::<u32>().ok());
            let (threads, blocks) = (threads?, blocks?);
            let held = Some(own? * threads * blocks).filter(|it| it.is_power_of_two())?;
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
                ("sum", &fill(sum, &[("off", &off)])),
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
