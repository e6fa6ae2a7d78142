//! All the instructions of one code object.

use super::Instruction;
use super::decode::{decode, is_hint};
use super::syntax::Line;
use crate::arch::Arch;
use crate::units;

pub struct Program {
    /// One that cannot be decoded is kept, and stops the wave that reaches it.
    pub instructions: Vec<Instruction>,
    /// Where each instruction lies in the image, in rising order.
    addresses: Vec<u64>,
    texts: Vec<Box<str>>,
}

impl Program {
    pub fn decode(disassembly: &str, arch: Arch) -> Self {
        let mut lines: Vec<Line> = disassembly.lines().filter_map(Line::parse).collect();
        lines.sort_by_key(|line| line.address);
        let end = lines.last().map_or(0, |last| last.address + 4);
        lines.push(Line { address: end, text: "<past the end of the code>", first_word: 0 });

        let addresses: Vec<u64> = lines.iter().map(|line| line.address).collect();
        let decode = |line: &Line| {
            let mut instruction =
                decode(line, arch).unwrap_or_else(|| Instruction::new(units::unsupported));
            if line.text.starts_with("s_branch") || line.text.starts_with("s_cbranch") {
                let words = i64::from(instruction.immediate as i16) + 1;
                let target = addresses.binary_search(&line.address.wrapping_add_signed(4 * words));
                instruction.target = target.unwrap_or(addresses.len() - 1);
            }
            instruction
        };
        let mut instructions: Vec<Instruction> = lines.iter().map(decode).collect();
        // gfx12's code extends the sign of the 48 bits of its own address. Ours are whole already.
        let working = lines.iter().enumerate().filter(|(_, line)| !is_hint(line));
        for ((_, before), (index, line)) in working.clone().zip(working.skip(1)) {
            if before.text.starts_with("s_getpc_b64") && line.text.starts_with("s_sext_i32_i16") {
                instructions[index].run = units::nothing;
            }
        }
        Self { instructions, texts: lines.iter().map(|line| line.text.into()).collect(), addresses }
    }

    pub fn index_of(&self, address: u64) -> Option<usize> {
        self.addresses.binary_search(&address).ok()
    }

    pub fn address(&self, index: usize) -> u64 {
        self.addresses[index]
    }

    pub fn text(&self, index: usize) -> &str {
        &self.texts[index]
    }
}
