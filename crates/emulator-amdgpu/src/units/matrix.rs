//! The matrix cores: MFMA and WMMA. Sums are exact, and rounded once.

use super::bits::{low_mask, sign_extend};
use super::convert::to_brain_float;
use crate::isa::{Element, Instruction, Operand, Place, Slot};
use crate::machine::{Bus, Fault, Half, Kind, Step, Value, Wave};

/// All lanes take part, whatever EXEC says.
pub fn multiply(wave: &mut Wave, _: &mut Bus, instruction: &Instruction) -> Step {
    let matrix = instruction.matrix.as_deref().filter(|it| it.runs_in_waves_of(wave.size));
    let matrix = matrix.ok_or(Fault::Unsupported)?;
    let [d, a, b, c, _] = &instruction.operands;
    let (size, depth) = (matrix.size, matrix.depth);
    // D may overlap the others, so it is written last.
    let mut results = Vec::with_capacity(matrix.blocks * size * size);
    for block in 0..matrix.blocks {
        let steps = (0..size).flat_map(|index| (0..depth).map(move |step| (index, step)));
        let of_a = |(row, step)| read(wave, a, matrix.inputs[0], matrix.in_a(block, row, step));
        let of_b =
            |(column, step)| read(wave, b, matrix.inputs[1], matrix.in_b(block, column, step));
        let (rows, columns) =
            (Vec::from_iter(steps.clone().map(of_a)), Vec::from_iter(steps.map(of_b)));
        for (row, left) in rows.chunks(depth).enumerate() {
            for (column, right) in columns.chunks(depth).enumerate() {
                let slot = matrix.in_result(block, row, column, wave.size);
                let first = read(wave, c, matrix.output, slot);
                results.push((
                    slot,
                    left.iter().zip(right).fold(first, |sum, (a, b)| a.mul_add(*b, sum)),
                ));
            }
        }
    }
    let width = matrix.output.bits();
    for ((lane, position), value) in results {
        let [low, high] = encode(value, matrix.output, matrix.saturates).to_words();
        let (row, shift) = (d.row() + position * width / 32, position * width % 32);
        let mask = (low_mask(width as u32) as u32) << shift;
        wave.vector[row][lane] = wave.vector[row][lane] & !mask | low << shift;
        if width == 64 {
            wave.vector[row + 1][lane] = high;
        }
    }
    Ok(())
}

fn read(wave: &Wave, operand: &Operand, element: Element, (lane, position): Slot) -> f64 {
    let width = element.bits();
    let bits = match (operand.place, element) {
        (Place::Vector(first), _) => {
            let row = first + position * width / 32;
            u64::from_words(wave.vector[row][lane], wave.vector[row + 1][lane])
                >> (position * width % 32)
        }
        (_, Element::Double) => wave.uniform(operand, Kind::Double),
        (_, Element::Half) => wave.uniform(operand, Kind::Half),
        (_, Element::Brain) => wave.uniform(operand, Kind::Single) >> 16,
        _ => wave.uniform(operand, Kind::Word),
    };
    decode(bits & low_mask(width as u32), element)
}

fn decode(bits: u64, element: Element) -> f64 {
    match element {
        Element::Double => f64::from_bits(bits),
        Element::Single => f32::from_bits(bits as u32).into(),
        Element::Reduced => f32::from_bits(bits as u32 & !0x1fff).into(),
        Element::Half => Half::from_bits(bits as u16).0,
        Element::Brain => f32::from_bits((bits as u32) << 16).into(),
        Element::Byte { exponent, has_negative_zero } => {
            byte_float(bits as u32, exponent, has_negative_zero)
        }
        Element::Integer { bits: width, is_signed: true } => {
            sign_extend(bits as i64, width as u32) as f64
        }
        Element::Integer { .. } => bits as f64,
    }
}

fn byte_float(byte: u32, exponent_bits: u32, has_negative_zero: bool) -> f64 {
    match (has_negative_zero, exponent_bits) {
        (true, 5) => return Half::from_bits((byte << 8) as u16).0,
        (true, _) if byte & 0x7f == 0x7f => return f64::NAN,
        (false, _) if byte == 0x80 => return f64::NAN,
        _ => {}
    }
    let fraction_bits = 7 - exponent_bits;
    let (exponent, fraction) = ((byte & 0x7f) >> fraction_bits, byte % (1 << fraction_bits));
    let bias = (1 << (exponent_bits - 1)) - i32::from(has_negative_zero);
    let units = fraction | u32::from(exponent > 0) << fraction_bits;
    let magnitude =
        f64::from(units) * 2f64.powi(exponent.max(1) as i32 - bias - fraction_bits as i32);
    if byte >> 7 == 1 { -magnitude } else { magnitude }
}

fn encode(value: f64, element: Element, saturates: bool) -> u64 {
    match element {
        Element::Double => value.to_bits(),
        Element::Half => Half(value).to_bits().into(),
        Element::Brain => to_brain_float(value as f32).into(),
        Element::Integer { .. } if saturates => (value as i32 as u32).into(),
        Element::Integer { .. } => (value as i64 as u32).into(),
        _ => (value as f32).to_bits().into(),
    }
}
