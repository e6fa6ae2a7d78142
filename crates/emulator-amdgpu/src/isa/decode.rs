//! From the text of one instruction to an [`Instruction`].

use std::array;

use super::syntax::{Line, Modifiers};
use super::{Access, Dpp, Form, Handler, Instruction, Matrix, Operand, Part, Rest, Space, names};
use crate::arch::Arch;
use crate::units;

/// These only spell out the immediate, which is taken from the encoding.
const IMMEDIATES: &[&str] = &["hwreg(", "sendmsg(", "gpr_idx("];

/// Every access goes straight to memory, so what these say about caches always holds.
const CACHE_POLICIES: &[&str] = &["glc", "slc", "dlc", "scc", "sc0", "sc1", "nt"];
const CACHE_SETTINGS: &[&str] = &["th:", "scope:"];

/// Each instruction is complete before the next begins, so waits and hints have nothing to do.
const HINTS: &[&str] = &[
    "s_nop",
    "v_nop",
    "s_wait",
    "s_clause",
    "s_delay_alu",
    "s_inst_prefetch",
    "s_set_inst_prefetch",
    "s_prefetch",
    "s_setprio",
];

/// In the order that gives each its [`Instruction::condition`].
const CONDITIONS: &[&str] = &[
    "f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt",
    "tru",
];

struct Decoder<'a> {
    operands: Vec<Operand>,
    modifiers: Modifiers<'a>,
    instruction: Instruction,
}

/// `None` if the instruction, one of its operands or one of its modifiers is unknown.
pub fn decode(line: &Line, arch: Arch) -> Option<Instruction> {
    if let Some((first, second)) = line.text.split_once(" :: ") {
        return decode_pair([first, second], line, arch);
    }
    if is_hint(line) {
        return Some(Instruction::new(units::nothing));
    }
    let mut tokens = line.tokens();
    let mnemonic = tokens.next()?;
    let mnemonic = &if arch.generation() >= 11 { names::former(mnemonic) } else { mnemonic.into() };
    let mut decoder = Decoder {
        operands: Vec::new(),
        modifiers: Modifiers::default(),
        instruction: Instruction::new(units::unsupported),
    };
    decoder.instruction.immediate = line.first_word as u16;
    for token in tokens {
        match Operand::parse(token) {
            Some(operand) => decoder.operands.push(operand),
            None if IMMEDIATES.iter().any(|start| token.starts_with(start)) => {}
            None => decoder.modifiers.0.push(token),
        }
    }
    let name = decoder.table_name(mnemonic, arch);
    if name.starts_with("v_mfma") || name.starts_with("v_wmma") {
        decoder.instruction.matrix =
            Some(Box::new(Matrix::parse(&name, &mut decoder.modifiers, arch)?));
        decoder.instruction.run = units::multiply;
        return decoder.finish().filter(|it| it.is_plain);
    }
    // The halves of registers are then named twice.
    if line.text.contains(".l") || line.text.contains(".h") {
        decoder.modifiers.bits("op_sel");
        if decoder.operands[0].part.is_some() {
            decoder.instruction.destination = Some((Part::HIGH, Rest::Keep));
        }
    }
    let form = decoder.find(&name)?;
    match form {
        Form::Plain => {}
        Form::Integer | Form::Carry | Form::Float => decoder.lanewise(form),
        Form::Packed => decoder.packed(&name),
        Form::Mixed => decoder.mixed(&name),
        Form::Permute => decoder.instruction.flags = decoder.modifiers.bits("op_sel").unwrap_or(0),
        Form::Logic => {
            decoder.instruction.flags = decoder.modifiers.number("bitop3").unwrap_or(0) as u8;
            decoder.lanewise(form);
        }
        Form::Signs => decoder.instruction.flags = decoder.modifiers.bits("neg_lo").unwrap_or(0),
        Form::Memory => decoder.memory(mnemonic)?,
    }
    decoder.finish()
}

pub fn is_hint(line: &Line) -> bool {
    HINTS.iter().any(|start| line.text.starts_with(start))
}

fn decode_pair(texts: [&str; 2], line: &Line, arch: Arch) -> Option<Instruction> {
    let [first, second] = texts.map(|text| {
        let mask = if text.starts_with("v_dual_cndmask") { ", vcc_lo" } else { "" };
        decode(&Line { text: &(text.replace("v_dual_", "v_") + mask), ..*line }, arch)
    });
    Some(Instruction { pair: Some(Box::new([first?, second?])), ..Instruction::new(units::both) })
}

impl Instruction {
    pub(super) fn new(run: Handler) -> Self {
        Self {
            run,
            operands: Default::default(),
            is_plain: false,
            destination: None,
            clamp: false,
            scale: None,
            dpp: None,
            halves: None,
            matrix: None,
            pair: None,
            immediate: 0,
            condition: 0,
            writes_exec: false,
            flags: 0,
            target: usize::MAX,
            access: Access::default(),
        }
    }
}

impl Decoder<'_> {
    /// Takes from the mnemonic what a family of instructions varies in: the encoding, the address
    /// space, and the condition of a comparison.
    fn table_name(&mut self, mnemonic: &str, arch: Arch) -> String {
        let mut words: Vec<&str> = mnemonic.split('_').collect();
        words.retain(|word| !["e32", "e64", "sdwa", "dpp"].contains(word));
        if let ["v", compare @ "cmpx", ..] = &mut words[..] {
            *compare = "cmp";
            self.instruction.writes_exec = true;
            if arch.is_rdna() {
                self.operands.insert(0, Operand::default());
            }
        }
        match words[..] {
            [_, "cmp" | "cmpk", condition, _] => {
                let condition = match condition {
                    "ne" => "lg",
                    "t" => "tru",
                    other => other,
                };
                if let Some(index) = CONDITIONS.iter().position(|known| *known == condition) {
                    self.instruction.condition = index as u8;
                    words.remove(2);
                }
            }
            ["flat" | "global" | "scratch" | "buffer", "load" | "store" | "atomic", ..] => {
                words.remove(0);
            }
            ["ds", ..] => words.retain(|word| *word != "rtn"),
            _ => {}
        }
        words.join("_")
    }

    fn find(&mut self, name: &str) -> Option<Form> {
        // On integers, `clamp` makes another operation, which has an entry of its own.
        let saturating = match self.modifiers.0.contains(&"clamp") {
            true => units::find(&format!("{name} clamp")),
            false => None,
        };
        if saturating.is_some() {
            self.modifiers.flag("clamp");
        }
        let (form, run) = saturating.or_else(|| units::find(name))?;
        self.instruction.run = run;
        Some(form)
    }

    fn lanewise(&mut self, form: Form) {
        if form == Form::Float {
            self.instruction.clamp = self.modifiers.flag("clamp");
            let factor = self.modifiers.number("mul").map(|factor| factor as f32);
            let divisor = self.modifiers.number("div").map(|divisor| 1.0 / divisor as f32);
            self.instruction.scale = factor.or(divisor);
        }
        self.instruction.dpp = Dpp::parse(&mut self.modifiers).map(Box::new);
        self.sub_dword(if form == Form::Carry { 2 } else { 1 });
        if let Some(selects) = self.modifiers.bits("op_sel") {
            // One bit a source, then one for the destination.
            let sources = self.operands.len() - 1;
            for (index, source) in self.operands[1..].iter_mut().enumerate() {
                source.part = (selects >> index & 1 == 1).then_some(Part::HIGH);
            }
            if selects >> sources & 1 == 1 {
                self.instruction.destination = Some((Part::HIGH, Rest::Keep));
            }
        }
    }

    /// SDWA, which reads and writes bytes and 16-bit words of registers.
    fn sub_dword(&mut self, first_source: usize) {
        let sources = self.operands.iter_mut().skip(first_source);
        for (source, name) in sources.zip(["src0_sel", "src1_sel"]) {
            source.part = self.modifiers.take(name, Part::parse).or(source.part);
        }
        let rest = self.modifiers.take("dst_unused", |value| match value {
            "UNUSED_PAD" => Some(Rest::Zero),
            "UNUSED_SEXT" => Some(Rest::Sign),
            "UNUSED_PRESERVE" => Some(Rest::Keep),
            _ => None,
        });
        let destination = self.modifiers.take("dst_sel", Part::parse).zip(rest);
        self.instruction.destination = destination.or(self.instruction.destination);
    }

    fn packed(&mut self, name: &str) {
        if name.ends_with("f16") || name.ends_with("f32") {
            self.instruction.clamp = self.modifiers.flag("clamp");
        }
        if name == "v_pk_fmac_f16" {
            self.operands.push(self.operands[0]);
        }
        let mut bits = |name, default| self.modifiers.bits(name).unwrap_or(default);
        let mut selects = [bits("op_sel", 0), bits("op_sel_hi", 0b111)];
        let negations = [bits("neg_lo", 0), bits("neg_hi", 0)];
        let mut sources: [Operand; 3] =
            array::from_fn(|index| self.operands.get(index + 1).copied().unwrap_or_default());
        let mut by_half = [sources; 2];
        if name == "v_pk_mov_b32" {
            // Each half has a source of its own, and `op_sel` selects for both.
            sources.swap(0, 1);
            by_half[1] = sources;
            selects[1] = selects[0] >> 1;
        }
        for (half, sources) in by_half.iter_mut().enumerate() {
            for (index, source) in sources.iter_mut().enumerate() {
                let high = selects[half] >> index & 1 == 1;
                if name.ends_with("32") {
                    *source = source.plus(high.into());
                } else {
                    source.part = Some(Part::half(high));
                }
                source.negate = negations[half] >> index & 1 == 1;
            }
        }
        self.instruction.halves = Some(Box::new(by_half));
    }

    fn mixed(&mut self, name: &str) {
        self.instruction.clamp = self.modifiers.flag("clamp");
        let selects = self.modifiers.bits("op_sel").unwrap_or(0);
        let halves = self.modifiers.bits("op_sel_hi").unwrap_or(0);
        for (index, source) in self.operands[1..].iter_mut().enumerate() {
            source.widen = halves >> index & 1 == 1;
            source.part = source.widen.then_some(Part::half(selects >> index & 1 == 1));
        }
        if name.ends_with("f16") {
            self.instruction.destination = Some((Part::half(name.contains("mixhi")), Rest::Keep));
        }
    }

    /// Puts the operands in the order of [`Access`].
    fn memory(&mut self, mnemonic: &str) -> Option<()> {
        let returns =
            self.modifiers.0.iter().any(|it| ["glc", "sc0"].contains(it) || it.ends_with("RETURN"));
        self.modifiers.0.retain(|token| !CACHE_POLICIES.contains(token));
        self.modifiers.0.retain(|token| !CACHE_SETTINGS.iter().any(|it| token.starts_with(it)));
        let mut offset = |name| self.modifiers.number(name).map(|offset| offset as i32);
        let first = offset("offset").or(offset("offset0"));
        self.instruction.access.offsets = [first.unwrap_or(0), offset("offset1").unwrap_or(0)];

        let (space, operation) = mnemonic.split_once('_')?;
        let loads = operation.starts_with("load");
        let has_result = loads || (returns && operation.starts_with("atomic"));
        let null = Operand::default();
        self.instruction.access.space = match space {
            "flat" | "global" | "scratch" if !self.operands.is_empty() => {
                if !has_result {
                    self.operands.insert(0, null);
                } else if loads {
                    self.operands.insert(Access::DATA, null);
                }
                match space {
                    "flat" => Space::Flat,
                    "global" => Space::Global,
                    _ => Space::Scratch,
                }
            }
            "buffer" if self.operands.len() == 4 => {
                self.modifiers.flag("offen");
                self.operands.insert(Access::DATA, self.operands[0]);
                if !has_result {
                    self.operands[0] = null;
                }
                Space::Buffer
            }
            "ds" => {
                self.modifiers.take("offset", |value| value.starts_with("swizzle(").then_some(()));
                if operation.starts_with("gws") {
                    self.modifiers.flag("gds");
                }
                let results = ["read", "_rtn", "permute", "swizzle"];
                if !results.iter().any(|word| operation.contains(word)) {
                    self.operands.insert(0, null);
                }
                Space::Shared
            }
            _ => Space::Global,
        };
        Some(())
    }

    fn finish(mut self) -> Option<Instruction> {
        let operands = self.instruction.operands.get_mut(..self.operands.len())?;
        operands.copy_from_slice(&self.operands);
        let Instruction { destination, clamp, scale, dpp, halves, .. } = &self.instruction;
        self.instruction.is_plain =
            matches!((destination, clamp, scale, dpp, halves), (None, false, None, None, None))
                && !self.operands.iter().any(Operand::is_modified);
        self.modifiers.0.is_empty().then_some(self.instruction)
    }
}
