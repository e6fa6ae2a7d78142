//! Moves frames into registers, and gives generic accesses their state space.

use super::access::{Access, Direction, Value};
use super::divide;
use super::frames::{Frame, Usage};
use super::operation::Operation;
use super::pointers::{Pointee, Pointers};
use crate::syntax::{Edits, Function, Kind, Statement, is_name};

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
            Operation::Copy { to, from } => copy(&pointers, &body[*index], to, from.text),
            Operation::Access(ref access) => self::access(&pointers, &body[*index], access),
            Operation::Arithmetic(ref formula) if formula.opcode.ends_with("64") => {
                divide::by_constant(formula, |it| pointers.number(it))
            }
            Operation::Other(instruction) => matrix_access(&pointers, instruction),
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
    if is_promoted(frame) && from == frame.name {
        return Some(format!("mov.u64 {to}, {NO_ADDRESS};"));
    }
    let converts = frame.usage != Usage::Escaped && instruction.operation() == "cvta";
    converts.then(|| format!("mov.u64 {to}, {from};"))
}

fn access(pointers: &Pointers, instruction: &Statement, access: &Access) -> Option<String> {
    match pointers.get(access.base)? {
        Pointee::Frame(number, Some(offset)) if is_promoted(&pointers.frames[number]) => {
            let inside = 0..=pointers.frames[number].bytes - access.bytes;
            let elements =
                access.elements().filter(|(_, distance)| inside.contains(&(offset + distance)));
            let each = elements.map(|(value, distance)| {
                in_registers(access, value, &family(number), offset + distance)
            });
            Some(each.collect::<Vec<_>>().join("\n\t"))
        }
        _ if !access.is_generic => None,
        Pointee::Frame(number, _) if pointers.frames[number].usage != Usage::Escaped => {
            Some(in_space(instruction, "local", access.base))
        }
        Pointee::Frame(..) => (access.direction != Direction::Ordered)
            .then(|| converted(instruction, "local", access.base)),
        Pointee::Shared => Some(converted(instruction, "shared", access.base)),
        Pointee::Number(_) | Pointee::Anything => None,
    }
}

/// A tensor core's load or store.
fn matrix_access(pointers: &Pointers, instruction: &Statement) -> Option<String> {
    let base = instruction.operands().skip_while(|&token| token != "[").nth(1)?;
    let is_generic = instruction.operation() == "wmma" && !instruction.opcode().contains(".shared");
    (is_generic && pointers.get(base)? == Pointee::Shared)
        .then(|| converted(instruction, "shared", base))
}

fn converted(instruction: &Statement, space: &str, base: &str) -> String {
    let access = in_space(instruction, space, "%lanecount_long");
    format!("cvta.to.{space}.u64 %lanecount_long, {base};{access}")
}

fn in_space(instruction: &Statement, space: &str, base: &str) -> String {
    let (opcode, mut in_address) = (instruction.opcode(), false);
    let types = opcode.find(".v2").or(opcode.find(".v4")).or(opcode.rfind('.'));
    let spaced = types.map(|at| format!("{}.{space}{}", &opcode[..at], &opcode[at..]));
    let rewritten = instruction.rewritten(|token| {
        let is_base = std::mem::replace(&mut in_address, token == "[");
        if is_base { Some(base.into()) } else { spaced.clone().filter(|_| token == opcode) }
    });
    rewritten.text.into_owned()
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
