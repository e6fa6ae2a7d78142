//! The state of one wave.

use super::lanes::Lanes;
use super::scratch::Scratch;
use super::value::Kind;
use crate::isa::{EXEC, Operand, Place};

/// 256 ordinary and 256 accumulation registers.
const REGISTERS: usize = 512;
/// Two rows for each of three sources that are not plain vector registers.
pub(super) const STAGING: usize = REGISTERS;
pub(super) const ROWS: usize = STAGING + 6;

/// In the MODE register: whether single precision keeps subnormal numbers.
const SINGLE_DENORMALS: u32 = 0b11 << 4;

#[repr(C, align(64))]
pub struct Wave {
    pub vector: [Lanes; ROWS],
    /// The low word, the high word and the flag of the result that is about to be written.
    pub result: [Lanes; 3],
    pub scalar: [u32; 128],
    pub scc: bool,
    /// The index of the next instruction.
    pub pc: usize,
    /// 32 or 64.
    pub size: usize,
    pub is_rdna: bool,
    /// The MODE hardware register.
    pub mode: u32,
    /// Which operands of a move M0 is added to: 1 for the source, 8 for the destination.
    pub indexed: u8,
    pub scratch: Scratch,
    /// Its workgroup's place among those that are running.
    pub slot: usize,
}

impl Wave {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            vector: [[0; 64]; ROWS],
            result: [[0; 64]; 3],
            scalar: [0; 128],
            scc: false,
            pc: 0,
            size: 64,
            is_rdna: false,
            mode: 0,
            indexed: 0,
            scratch: Scratch::default(),
            slot: 0,
        })
    }

    pub fn exec(&self) -> u64 {
        self.mask_in(EXEC)
    }

    /// The mask of lanes in a register, or in a pair of them.
    pub fn mask_in(&self, register: usize) -> u64 {
        self.pair(register) & u64::MAX >> (64 - self.size)
    }

    pub fn set_mask(&mut self, place: Place, mask: u64) {
        self.set_scalar(place, mask, self.size == 64);
    }

    /// Whether subnormal numbers of this kind become zero.
    pub fn flushes(&self, kind: Kind) -> bool {
        kind == Kind::Single && self.mode & SINGLE_DENORMALS == 0
    }

    fn pair(&self, register: usize) -> u64 {
        u64::from(self.scalar[(register + 1) % 128]) << 32 | u64::from(self.scalar[register % 128])
    }

    /// An operand that is the same for all lanes. Above the width of `kind`, the bits mean nothing.
    #[inline(always)]
    pub fn uniform(&self, operand: &Operand, kind: Kind) -> u64 {
        match &operand.place {
            Place::Scalar(register) => self.pair(*register),
            Place::Constant(constant) => constant.bits(kind),
            Place::Scc => self.scc.into(),
            Place::Null => 0,
            Place::Vector(_) => unreachable!("the encoding allows no vector register here"),
        }
    }

    pub fn word(&self, operand: &Operand) -> u32 {
        self.uniform(operand, Kind::Word) as u32
    }

    #[inline]
    pub fn set_scalar(&mut self, place: Place, value: u64, wide: bool) {
        if let Place::Scalar(register) = place {
            self.scalar[register % 128] = value as u32;
            if wide {
                self.scalar[(register + 1) % 128] = (value >> 32) as u32;
            }
        }
    }
}
