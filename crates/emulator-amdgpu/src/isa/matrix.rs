//! The shape of a matrix instruction, `D = A B + C`, and where each element lies in a wave.

use super::syntax::Modifiers;
use crate::arch::Arch;

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Double,
    Single,
    /// Single precision, of whose fraction only 10 bits count.
    Reduced,
    Half,
    Brain,
    /// With this many bits of exponent. gfx942's have a larger bias, and one NaN in place of -0.
    Byte {
        exponent: u32,
        has_negative_zero: bool,
    },
    Integer {
        bits: usize,
        is_signed: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// CDNA's.
    Mfma,
    /// gfx11's, in which each group of 16 lanes has a whole copy of A and of B.
    Copied,
    /// gfx12's.
    Halved,
}

pub struct Matrix {
    /// The rows and the columns of D.
    pub size: usize,
    /// The columns of A.
    pub depth: usize,
    /// How many products are computed side by side.
    pub blocks: usize,
    /// Of A and of B.
    pub inputs: [Element; 2],
    pub output: Element,
    pub saturates: bool,
    layout: Layout,
    /// For a result of 16 bits that has a register to itself.
    upper_half: bool,
    /// The low bits of a block's number that are replaced when A is read, and their value.
    broadcast: (usize, usize),
    /// How the lanes of B are permuted.
    lane_pattern: usize,
}

/// A lane, and a position among its elements.
pub type Slot = (usize, usize);

impl Element {
    pub fn bits(self) -> usize {
        match self {
            Self::Double => 64,
            Self::Single | Self::Reduced => 32,
            Self::Half | Self::Brain => 16,
            Self::Byte { .. } => 8,
            Self::Integer { bits, .. } => bits,
        }
    }

    fn parse(name: &str, arch: Arch, is_signed: bool) -> Option<Self> {
        let has_negative_zero = arch.version() != (9, 4);
        Some(match name {
            "f64" => Self::Double,
            "f32" => Self::Single,
            "xf32" => Self::Reduced,
            "f16" => Self::Half,
            "bf16" => Self::Brain,
            "fp8" => Self::Byte { exponent: 4, has_negative_zero },
            "bf8" => Self::Byte { exponent: 5, has_negative_zero },
            "i32" => Self::Integer { bits: 32, is_signed: true },
            "i8" => Self::Integer { bits: 8, is_signed: true },
            "iu8" => Self::Integer { bits: 8, is_signed },
            "iu4" => Self::Integer { bits: 4, is_signed },
            _ => return None,
        })
    }
}

impl Matrix {
    /// `name` is such as `v_mfma_f32_32x32x8f16`, `v_mfma_f32_32x32x1_2b_f32` or
    /// `v_wmma_i32_16x16x16_iu8`.
    pub(super) fn parse(name: &str, modifiers: &mut Modifiers, arch: Arch) -> Option<Self> {
        let words: Vec<&str> = name.split('_').collect();
        let [_, family, output, shape, rest @ ..] = &words[..] else { return None };
        let (size, shape) = shape.split_once('x')?;
        let shape = shape.split_once('x')?.1;
        let (depth, joined) =
            shape.split_at(shape.find(char::is_alphabetic).unwrap_or(shape.len()));
        let (size, depth): (usize, usize) = (size.parse().ok()?, depth.parse().ok()?);
        let blocks = rest.first().and_then(|word| word.strip_suffix('b')?.parse().ok());
        let kinds =
            if joined.is_empty() { &rest[usize::from(blocks.is_some())..] } else { &[joined] };

        let is_integer = *output == "i32";
        let signs = if is_integer { modifiers.bits("neg_lo").unwrap_or(0) } else { 0 };
        let input = |name: &str, bit: u8| Element::parse(name, arch, signs >> bit & 1 == 1);
        let inputs = [input(kinds.first()?, 0)?, input(kinds.last()?, 1)?];
        // gfx90a's names do not tell the blocks. They follow from the elements that a lane has.
        let blocks = match inputs[0] {
            _ if joined.is_empty() => blocks.unwrap_or(1),
            Element::Double | Element::Single => 64 / (size * depth),
            Element::Brain if rest.is_empty() => 64 * 2 / (size * depth),
            _ => 64 * 4 / (size * depth),
        };
        let mut number = |name| modifiers.number(name).unwrap_or(0) as usize;
        let (broadcast, lane_pattern) = ((number("cbsz"), number("abid")), number("blgp"));
        Some(Self {
            size,
            depth,
            blocks,
            inputs,
            output: Element::parse(output, arch, true)?,
            saturates: is_integer && modifiers.flag("clamp"),
            layout: match (*family, arch.generation()) {
                ("mfma", _) => Layout::Mfma,
                (_, 11) => Layout::Copied,
                _ => Layout::Halved,
            },
            upper_half: modifiers.bits("op_sel").is_some_and(|bits| bits & 4 != 0),
            broadcast,
            lane_pattern,
        })
    }

    pub fn runs_in_waves_of(&self, lanes: usize) -> bool {
        self.layout != Layout::Halved || lanes == 32
    }

    /// Of A's row or B's column `index`, at `step` along the depth.
    fn input(&self, block: usize, index: usize, step: usize) -> Slot {
        let each = match self.layout {
            Layout::Mfma => self.depth * self.size * self.blocks / 64,
            Layout::Copied => self.depth,
            Layout::Halved => self.depth / 2,
        };
        (index + self.size * (block + self.blocks * (step / each)), step % each)
    }

    pub fn in_a(&self, block: usize, row: usize, step: usize) -> Slot {
        let (bits, value) = self.broadcast;
        self.input(block >> bits << bits | value, row, step)
    }

    pub fn in_b(&self, block: usize, column: usize, step: usize) -> Slot {
        let (lane, position) = self.input(block, column, step);
        let lane = match self.lane_pattern {
            0 => lane,
            1 => lane % 32,
            2 => lane % 32 + 32,
            3 => (lane + 16) % 64,
            group => lane % 16 + 16 * (group % 4),
        };
        (lane, position)
    }

    /// Of C and of D, in a wave of that many lanes.
    pub fn in_result(&self, block: usize, row: usize, column: usize, lanes: usize) -> Slot {
        let size = self.size;
        match self.layout {
            Layout::Halved => (column + size * (row / 8), row % 8),
            Layout::Copied => {
                let (groups, each) = (lanes / size, 32 / self.output.bits());
                (column + size * (row % groups), row / groups * each + usize::from(self.upper_half))
            }
            Layout::Mfma if self.output == Element::Double => {
                (column + size * block + 16 * (row % 4), row / 4)
            }
            // Four rows at a time go to each group of lanes, and then to the next four registers.
            Layout::Mfma => {
                let (quad, groups) = ((block * size + row) / 4, 64 / size);
                (column + size * (quad % groups), quad / groups * 4 + row % 4)
            }
        }
    }
}
