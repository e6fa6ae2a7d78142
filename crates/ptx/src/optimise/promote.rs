//! Moves frames into registers, and gives generic accesses their state space.

use super::access::{Access, Direction, Value};
use super::operation::Operation;
use super::pointers::{Frame, Pointee, Pointers, Usage};
use super::sites::is_name;
use crate::syntax::{Edits, Function, Kind, Statement};

/// A larger frame would only be spilled again.
const MOST_BYTES: i64 = 512;
/// The address of a frame that is in registers. It is only ever compared, with 0 or within itself.
const NO_ADDRESS: u32 = 4096;

pub fn promote(function: &mut Function) {
    let body = &function.body;
    let Some(pointers) = Pointers::of(body) else { return };
    let mut edits = Edits::default();
    edits.insert(0, Statement::verbatim(include_str!("../../templates/scratch.ptx")));
    let mut replace = |index: usize, kind: Kind, code: String| {
        edits.insert(index, Statement::new(kind, code));
        edits.remove(index);
    };

    for (number, frame) in pointers.frames.iter().enumerate().filter(|(_, it)| is_promoted(it)) {
        let words = (frame.bytes + 3) / 4;
        replace(
            frame.index,
            Kind::Directive,
            format!(".reg .b32 {}<{}>;", family(number), words.max(1)),
        );
    }
    // Only untyped registers can stand on both sides of the conversions below.
    for (index, declaration) in body.iter().enumerate().filter(|(_, it)| it.first_word() == ".reg")
    {
        if declaration.operands().next() == Some(".f32") {
            replace(index, Kind::Directive, declaration.text.replace(".f32", ".b32"));
        }
    }
    for (index, operation) in &pointers.operations {
        let code = match *operation {
            Operation::Copy { to, from } => copy(&pointers, &body[*index], to, from),
            Operation::Access(ref access) => self::access(&pointers, &body[*index], access),
            _ => None,
        };
        code.into_iter().for_each(|code| replace(*index, Kind::Instruction, code));
    }
    edits.apply(function);
}

fn is_promoted(frame: &Frame) -> bool {
    frame.usage == Usage::Fixed && frame.bytes <= MOST_BYTES
}

fn family(frame: usize) -> String {
    format!("%lanecount_frame{frame}_")
}

/// Every pointer into a frame that has not escaped stays a local address.
fn copy(pointers: &Pointers, instruction: &Statement, to: &str, from: &str) -> Option<String> {
    let Pointee::Frame(number, _) = pointers.get(from)? else { return None };
    let frame = &pointers.frames[number];
    let guard = instruction.guard().map(|guard| guard.to_string()).unwrap_or_default();
    if is_promoted(frame) && from == frame.name {
        return Some(format!("{guard} mov.u64 {to}, {NO_ADDRESS};"));
    }
    let converts = frame.usage != Usage::Escaped && instruction.operation() == "cvta";
    converts.then(|| format!("{guard} mov.u64 {to}, {from};"))
}

fn access(pointers: &Pointers, instruction: &Statement, access: &Access) -> Option<String> {
    let in_space = |space: &str, base: &str| {
        let (opcode, mut in_address) = (instruction.opcode(), false);
        let rewritten = instruction.rewritten(|token| {
            let is_base = std::mem::replace(&mut in_address, token == "[");
            let spaced = || opcode.replacen('.', &format!(".{space}."), 1);
            if is_base { Some(base.into()) } else { (token == opcode).then(spaced) }
        });
        rewritten.text.into_owned()
    };
    let converted = |space: &str| {
        let access_code = in_space(space, "%lanecount_long");
        format!("cvta.to.{space}.u64 %lanecount_long, {};{access_code}", access.base)
    };
    match pointers.get(access.base)? {
        Pointee::Frame(number, Some(offset)) if is_promoted(&pointers.frames[number]) => {
            let each = access.elements().map(|(value, distance)| {
                in_registers(access, value, &family(number), offset + distance)
            });
            Some(each.collect::<Vec<_>>().join("\n\t"))
        }
        _ if !access.is_generic => None,
        Pointee::Frame(number, _) if pointers.frames[number].usage != Usage::Escaped => {
            Some(in_space("local", access.base))
        }
        Pointee::Frame(..) => (access.direction != Direction::Ordered).then(|| converted("local")),
        Pointee::Shared => Some(converted("shared")),
        Pointee::Anything => None,
    }
}

/// `cvt` takes wider registers than its type in the same way as `ld` and `st`.
fn in_registers(access: &Access, value: Value, frame: &str, at: i64) -> String {
    let (word, next) = (format!("{frame}{}", at / 4), format!("{frame}{}", at / 4 + 1));
    let (position, bits) = (at % 4 * 8, access.bytes * 8);
    let sign = if access.is_signed { 's' } else { 'u' };
    let short = "%lanecount_short";
    match (access.direction, bits) {
        (Direction::Load, 64) => format!("mov.b64 {value}, {{{word}, {next}}};"),
        (Direction::Load, _) => {
            format!(
                "shr.u32 {short}, {word}, {position}; cvt.{sign}{bits}.{sign}{bits} {value}, {short};"
            )
        }
        (_, 64) => format!(
            "mov.b64 %lanecount_long, {value}; mov.b64 {{{word}, {next}}}, %lanecount_long;"
        ),
        _ => {
            let read =
                if is_name(value.text) { format!("cvt.u32.u{bits}") } else { "mov.b32".into() };
            match bits {
                32 => format!("{read} {word}, {value};"),
                _ => format!(
                    "{read} {short}, {value}; bfi.b32 {word}, {short}, {word}, {position}, {bits};"
                ),
            }
        }
    }
}
