//! What each instruction does: tables of small functions, grouped by the unit that runs them.
//!
//! A table pairs names with operations. Its shape is the function that reads an instruction's
//! operands, calls the operation and writes the result.

/// `table!(Form, shape; "name" | "alias" => operation, ...)`, or with whole handlers and no shape.
macro_rules! table {
    ($form:ident, $shape:ident; $($($name:literal)|+ => $operation:expr,)*) => {
        table!($form; $($($name)|+ => |wave, bus, instruction| {
            $shape(wave, bus, instruction, $operation)
        },)*)
    };
    ($form:ident; $($($name:literal)|+ => $handler:expr,)*) => {
        $crate::units::Table {
            form: $crate::isa::Form::$form,
            entries: &[$((&[$($name),+], $handler)),*],
        }
    };
}

mod address;
mod atomic;
mod bits;
mod compare;
mod control;
mod convert;
mod cross_lane;
mod float;
mod integer;
mod load_store;
mod matrix;
mod packed;
mod scalar;
mod scalar_float;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use matrix::multiply;

use crate::isa::{Form, Handler, Instruction};
use crate::machine::{Bus, Fault, Operation, Output, Step, Wave};

struct Table {
    form: Form,
    entries: &'static [(&'static [&'static str], Handler)],
}

const UNITS: &[&[Table]] = &[
    atomic::TABLES,
    compare::TABLES,
    control::TABLES,
    convert::TABLES,
    cross_lane::TABLES,
    float::TABLES,
    integer::TABLES,
    load_store::TABLES,
    packed::TABLES,
    scalar::TABLES,
    scalar_float::TABLES,
];

pub fn find(name: &str) -> Option<(Form, Handler)> {
    static BY_NAME: LazyLock<HashMap<&str, (Form, Handler)>> = LazyLock::new(|| {
        let mut by_name = HashMap::new();
        for table in UNITS.iter().copied().flatten() {
            for &(names, handler) in table.entries {
                for &name in names {
                    let earlier = by_name.insert(name, (table.form, handler));
                    assert!(earlier.is_none(), "{name} is in two tables");
                }
            }
        }
        by_name
    });
    BY_NAME.get(name).copied()
}

pub fn unsupported(_: &mut Wave, _: &mut Bus, _: &Instruction) -> Step {
    Err(Fault::Unsupported.into())
}

pub fn nothing(_: &mut Wave, _: &mut Bus, _: &Instruction) -> Step {
    Ok(())
}

/// Each of a pair reads its sources before either writes.
pub fn both(wave: &mut Wave, bus: &mut Bus, instruction: &Instruction) -> Step {
    let [first, second] = instruction.pair.as_deref().expect("decoding gives it both");
    let row = first.operands[0].row();
    let mut other = wave.vector[row];
    (first.run)(wave, bus, first)?;
    std::mem::swap(&mut wave.vector[row], &mut other);
    (second.run)(wave, bus, second)?;
    wave.vector[row] = other;
    Ok(())
}

/// The shape of most vector instructions: `destination, a, b, c`.
fn lanewise<S, F: Operation<S>>(
    wave: &mut Wave,
    _: &mut Bus,
    instruction: &Instruction,
    operation: F,
) -> Step {
    let [_, a, b, c, _] = &instruction.operands;
    wave.compute(instruction, [a, b, c], operation);
    wave.write_value(instruction, F::Output::VALUE);
    Ok(())
}

/// The destination is also the third source.
fn accumulating<S, F: Operation<S>>(
    wave: &mut Wave,
    _: &mut Bus,
    instruction: &Instruction,
    operation: F,
) -> Step {
    let [destination, a, b, ..] = &instruction.operands;
    wave.compute(instruction, [a, b, destination], operation);
    wave.write_value(instruction, F::Output::VALUE);
    Ok(())
}

/// `destination, carry out, a, b, c`.
fn with_carry<S, F: Operation<S>>(
    wave: &mut Wave,
    _: &mut Bus,
    instruction: &Instruction,
    operation: F,
) -> Step {
    let [_, carry, a, b, c] = &instruction.operands;
    wave.compute(instruction, [a, b, c], operation);
    wave.write_value(instruction, F::Output::VALUE);
    wave.write_flags(instruction, carry);
    Ok(())
}
