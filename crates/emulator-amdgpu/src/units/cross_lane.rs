//! Moves: between registers, between lanes, and between the vector and the scalar file.

use std::array;

use super::bits::low_mask;
use super::{Table, lanewise};
use crate::isa::{Access, Instruction, M0, Part};
use crate::machine::lanes::each_lane;
use crate::machine::{Bus, Fault, Kind, Step, Wave};

pub(super) const TABLES: &[Table] = &[MOVES, LANES, PERMUTES, THROUGH_SHARED_MEMORY];

// Which operand M0 is added to.
const SOURCE: u8 = 1;
const DESTINATION: u8 = 8;

const MOVES: Table = table! { Integer;
    "v_mov_b32" | "v_accvgpr_read_b32" | "v_accvgpr_write_b32" | "v_accvgpr_mov_b32"
        => |wave, bus, instruction| match wave.indexed {
            0 => lanewise(wave, bus, instruction, |a: u32| a),
            indexed => indexed_move(wave, instruction, indexed),
        },
};

const LANES: Table = table! { Plain;
    "v_movrels_b32" => |wave, _, instruction| indexed_move(wave, instruction, SOURCE),
    "v_movreld_b32" => |wave, _, instruction| indexed_move(wave, instruction, DESTINATION),
    "v_movrelsd_b32" => |wave, _, instruction| indexed_move(wave, instruction, SOURCE | DESTINATION),
    "v_swap_b32" => swap,
    "v_swap_b16" => swap_halves,
    "v_permlane16_swap_b32" => swap_rows::<16>,
    "v_permlane32_swap_b32" => swap_rows::<32>,
    "v_permlane64_b32" => |wave, _, instruction| {
        if wave.size == 64 {
            let source = &wave.vector[instruction.operands[1].row()];
            wave.result[0] = array::from_fn(|lane| source[lane ^ 32]);
            wave.write_value(instruction, Kind::Word);
        }
        Ok(())
    },
    "v_readfirstlane_b32" => |wave, _, instruction| {
        read_lane(wave, instruction, wave.exec().trailing_zeros())
    },
    "v_readlane_b32" => |wave, _, instruction| {
        read_lane(wave, instruction, wave.word(&instruction.operands[2]))
    },
    "v_writelane_b32" => |wave, _, instruction| {
        let [destination, value, lane, ..] = &instruction.operands;
        let lane = wave.word(lane) as usize & (wave.size - 1);
        wave.vector[destination.row()][lane] = wave.word(value);
        Ok(())
    },
    "v_mbcnt_lo_u32_b32" => count_lower_lanes::<0>,
    "v_mbcnt_hi_u32_b32" => count_lower_lanes::<32>,
};

const PERMUTES: Table = table! { Permute;
    "v_permlane16_b32" => permute_rows::<0>,
    "v_permlanex16_b32" => permute_rows::<16>,
};

/// These use the crossbar of shared memory, and none of its bytes.
const THROUGH_SHARED_MEMORY: Table = table! { Memory;
    "ds_bpermute_b32" => |wave, _, instruction| {
        let sources: [usize; 64] = array::from_fn(|lane| addressed_lane(wave, instruction, lane));
        gather(wave, instruction, instruction.operands[Access::DATA].row(), |lane| sources[lane])
    },
    "ds_permute_b32" => scatter,
    "ds_swizzle_b32" => swizzle,
};

fn indexed_move(wave: &mut Wave, instruction: &Instruction, indexed: u8) -> Step {
    let index = |operand: u8| if indexed & operand == 0 { 0 } else { wave.scalar[M0] as usize };
    let source = instruction.operands[1].plus(index(SOURCE));
    let destination = instruction.operands[0].plus(index(DESTINATION)).row();
    // The compiler may index out of range where it does not use the result. The hardware then
    // reads the first register, and writes none.
    let in_range = |row: usize| row < 256;
    let source = match source.place {
        crate::isa::Place::Vector(row) if !in_range(row) => 0,
        _ => wave.stage(&source, Kind::Word, 0, None),
    };
    if in_range(destination) {
        wave.result[0] = wave.vector[source];
        wave.write_rows(destination, false, wave.exec());
    }
    Ok(())
}

fn swap(wave: &mut Wave, _: &mut Bus, instruction: &Instruction) -> Step {
    let (a, b) = (instruction.operands[0].row(), instruction.operands[1].row());
    for lane in each_lane(wave.exec()) {
        (wave.vector[a][lane], wave.vector[b][lane]) = (wave.vector[b][lane], wave.vector[a][lane]);
    }
    Ok(())
}

fn swap_halves(wave: &mut Wave, _: &mut Bus, instruction: &Instruction) -> Step {
    let ends = [0, 1]
        .map(|index| instruction.operands[index])
        .map(|it| (it.row(), it.part.unwrap_or(Part::LOW)));
    for lane in each_lane(wave.exec()) {
        let [a, b] = ends.map(|(row, part)| part.extract(wave.vector[row][lane], false));
        for ((row, part), value) in ends.into_iter().zip([b, a]) {
            wave.vector[row][lane] = wave.vector[row][lane] & !part.mask() | value << part.shift;
        }
    }
    Ok(())
}

/// Swaps the odd rows of that many lanes in the first operand with the even ones in the second.
fn swap_rows<const ROW: usize>(wave: &mut Wave, _: &mut Bus, instruction: &Instruction) -> Step {
    let (a, b) = (instruction.operands[0].row(), instruction.operands[1].row());
    let (firsts, seconds, exec) = (wave.vector[a], wave.vector[b], wave.exec());
    for lane in each_lane(exec).filter(|lane| exec >> (lane ^ ROW) & 1 == 1) {
        match lane & ROW {
            0 => wave.vector[b][lane] = firsts[lane ^ ROW],
            _ => wave.vector[a][lane] = seconds[lane ^ ROW],
        }
    }
    Ok(())
}

fn read_lane(wave: &mut Wave, instruction: &Instruction, lane: u32) -> Step {
    let [destination, source, ..] = &instruction.operands;
    let value = wave.vector[source.row()][lane as usize & (wave.size - 1)];
    wave.set_scalar(destination.place, value.into(), false);
    Ok(())
}

/// Counts the bits for lower lanes in the 32 bits of a mask that start at lane `FIRST`.
fn count_lower_lanes<const FIRST: u32>(
    wave: &mut Wave,
    _: &mut Bus,
    instruction: &Instruction,
) -> Step {
    let masks = wave.stage(&instruction.operands[1], Kind::Word, 0, None);
    let sums = wave.stage(&instruction.operands[2], Kind::Word, 1, None);
    wave.result[0] = array::from_fn(|lane| {
        let lower = (low_mask(lane as u32) >> FIRST) as u32;
        (wave.vector[masks][lane] & lower).count_ones().wrapping_add(wave.vector[sums][lane])
    });
    wave.write_value(instruction, Kind::Word);
    Ok(())
}

/// Each lane reads one of its own row of 16, or of the neighbouring row.
fn permute_rows<const ROW: usize>(wave: &mut Wave, _: &mut Bus, instruction: &Instruction) -> Step {
    let [destination, source, low, high, _] = &instruction.operands;
    let selectors = u64::from(wave.word(high)) << 32 | u64::from(wave.word(low));
    let (reads_inactive, zero_fill) = (instruction.flags & 1 != 0, instruction.flags & 2 != 0);
    let exec = wave.exec();
    wave.result[0] = array::from_fn(|lane| {
        let from = (lane & !15 ^ ROW) | (selectors >> (lane % 16 * 4)) as usize & 15;
        match reads_inactive || exec >> from & 1 == 1 {
            true => wave.vector[source.row()][from],
            false if zero_fill => 0,
            false => wave.vector[destination.row()][lane],
        }
    });
    wave.write_value(instruction, Kind::Word);
    Ok(())
}

/// The lane that a permute's byte address names. RDNA never leaves a group of 32.
fn addressed_lane(wave: &Wave, instruction: &Instruction, lane: usize) -> usize {
    let address = wave.vector[instruction.operands[Access::ADDRESS].row()][lane];
    let named = address.wrapping_add_signed(instruction.access.offsets[0]) as usize / 4;
    if wave.is_rdna { (lane & 32) | (named % 32) } else { named % 64 }
}

/// An inactive lane gives zero.
fn gather(
    wave: &mut Wave,
    instruction: &Instruction,
    row: usize,
    source: impl Fn(usize) -> usize,
) -> Step {
    let exec = wave.exec();
    wave.result[0] = array::from_fn(|lane| {
        let from = source(lane) % 64;
        if exec >> from & 1 == 1 { wave.vector[row][from] } else { 0 }
    });
    wave.write_value(instruction, Kind::Word);
    Ok(())
}

fn scatter(wave: &mut Wave, _: &mut Bus, instruction: &Instruction) -> Step {
    wave.result[0] = [0; 64];
    for lane in each_lane(wave.exec()) {
        let value = wave.vector[instruction.operands[Access::DATA].row()][lane];
        wave.result[0][addressed_lane(wave, instruction, lane)] = value;
    }
    wave.write_value(instruction, Kind::Word);
    Ok(())
}

fn swizzle(wave: &mut Wave, _: &mut Bus, instruction: &Instruction) -> Step {
    let pattern = usize::from(instruction.immediate);
    let row = instruction.operands[1].row();
    let (and, or, xor) = (pattern & 31 | 32, pattern >> 5 & 31, pattern >> 10 & 31);
    match pattern >> 14 {
        0 | 1 => gather(wave, instruction, row, |lane| (lane & and | or) ^ xor),
        2 => gather(wave, instruction, row, |lane| lane & !3 | pattern >> (lane % 4 * 2) & 3),
        // The modes that rotate, and those for Fourier transforms.
        _ => Err(Fault::Unsupported.into()),
    }
}
