//! Loads and stores. Decoding takes the address space out of the name, except for shared memory.

use super::Table;
use super::address::{Addresses, Window};
use crate::isa::{Access, Instruction, Part, Place, Rest};
use crate::machine::lanes::{Lanes, each_lane, for_each_lane};
use crate::machine::{Bus, Fault, Kind, Step, Wave};

pub(super) const TABLES: &[Table] =
    &[SCALAR, SHORT_SCALAR, LOADS, SHORT_LOADS, STORES, HIGH_STORES, PAIRS];

const SCALAR: Table = table! { Memory, scalar_load;
    "s_load_dword" => 1,
    "s_load_dwordx2" => 2,
    "s_load_dwordx3" => 3,
    "s_load_dwordx4" => 4,
    "s_load_dwordx8" => 8,
    "s_load_dwordx16" => 16,
};

/// The bits, and whether they have a sign.
const SHORT_SCALAR: Table = table! { Memory, scalar_load_short;
    "s_load_ubyte" => (8, false),
    "s_load_sbyte" => (8, true),
    "s_load_ushort" => (16, false),
    "s_load_sshort" => (16, true),
};

const LOADS: Table = table! { Memory, load;
    "load_ubyte" | "ds_read_u8" => 1,
    "load_ushort" | "ds_read_u16" => 2,
    "load_dword" | "ds_read_b32" => 4,
    "load_dwordx2" | "ds_read_b64" => 8,
    "load_dwordx3" | "ds_read_b96" => 12,
    "load_dwordx4" | "ds_read_b128" => 16,
};

/// The bytes, whether they have a sign, and the half of the register if the other is kept.
const SHORT_LOADS: Table = table! { Memory, load_short;
    "load_sbyte" | "ds_read_i8" => (1, true, None),
    "load_sshort" | "ds_read_i16" => (2, true, None),
    "load_ubyte_d16" | "ds_read_u8_d16" => (1, false, Some(Part::LOW)),
    "load_sbyte_d16" | "ds_read_i8_d16" => (1, true, Some(Part::LOW)),
    "load_short_d16" | "ds_read_u16_d16" => (2, false, Some(Part::LOW)),
    "load_ubyte_d16_hi" | "ds_read_u8_d16_hi" => (1, false, Some(Part::HIGH)),
    "load_sbyte_d16_hi" | "ds_read_i8_d16_hi" => (1, true, Some(Part::HIGH)),
    "load_short_d16_hi" | "ds_read_u16_d16_hi" => (2, false, Some(Part::HIGH)),
};

const STORES: Table = table! { Memory, store;
    "store_byte" | "ds_write_b8" => 1,
    "store_short" | "ds_write_b16" => 2,
    "store_dword" | "ds_write_b32" => 4,
    "store_dwordx2" | "ds_write_b64" => 8,
    "store_dwordx3" | "ds_write_b96" => 12,
    "store_dwordx4" | "ds_write_b128" => 16,
};

const HIGH_STORES: Table = table! { Memory, store_high_half;
    "store_byte_d16_hi" | "ds_write_b8_d16_hi" => 1,
    "store_short_d16_hi" | "ds_write_b16_d16_hi" => 2,
};

/// The bytes of each of two elements, and how many elements a unit of their offsets is.
const PAIRS: Table = table! { Memory;
    "ds_read2_b32" => load_pair::<4, 1>,
    "ds_read2_b64" => load_pair::<8, 1>,
    "ds_read2st64_b32" => load_pair::<4, 64>,
    "ds_read2st64_b64" => load_pair::<8, 64>,
    "ds_write2_b32" => store_pair::<4, 1>,
    "ds_write2_b64" => store_pair::<8, 1>,
    "ds_write2st64_b32" => store_pair::<4, 64>,
    "ds_write2st64_b64" => store_pair::<8, 64>,
};

/// One load in this many lets another wave run.
const YIELD_PERIOD: usize = 2;

fn scalar_address(wave: &Wave, instruction: &Instruction) -> u64 {
    let [_, base, offset, ..] = &instruction.operands;
    let offset = match offset.place {
        Place::Constant(_) => i64::from(wave.word(offset) as i32),
        _ => wave.word(offset).into(),
    };
    let offset = offset + i64::from(instruction.access.offsets[0]);
    wave.uniform(base, Kind::Wide).wrapping_add_signed(offset)
}

fn scalar_load_short(
    wave: &mut Wave,
    bus: &mut Bus,
    instruction: &Instruction,
    (bits, signed): (u8, bool),
) -> Step {
    let shift = (scalar_address(wave, instruction) % 4 * 8) as u8 & !(bits - 1);
    let step = scalar_load(wave, bus, instruction, 1);
    let value = Part { shift, bits }.extract(wave.word(&instruction.operands[0]), signed);
    wave.set_scalar(instruction.operands[0].place, value.into(), false);
    step
}

fn scalar_load(wave: &mut Wave, bus: &mut Bus, instruction: &Instruction, words: usize) -> Step {
    let (destination, address) = (&instruction.operands[0], scalar_address(wave, instruction) & !3);
    let (start, bytes) = bus.memory.around(address, bus.viewer);
    let available = &bytes[(address - start) as usize..];
    // The compiler rounds these loads up to a whole aligned block, so only the start must be valid.
    let mut loaded = [[0; 4]; 16];
    let size = available.len().min(4 * words);
    loaded.as_flattened_mut()[..size].copy_from_slice(&available[..size]);
    if size == 0 {
        let (lane, place) = (0, bus.memory.describe(address, bus.viewer));
        return Err(Fault::Memory { lane, size: 4 * words, place }.into());
    }
    if let Place::Scalar(first) = destination.place {
        for (register, word) in wave.scalar[first..first + words].iter_mut().zip(loaded) {
            *register = u32::from_le_bytes(word);
        }
    }
    bus.sometimes_yield(YIELD_PERIOD)
}

fn load(wave: &mut Wave, bus: &mut Bus, instruction: &Instruction, size: usize) -> Step {
    let addresses = Addresses::of(wave, instruction, instruction.access.offsets[0], size);
    read(wave, bus, &addresses, size, instruction.operands[0].row())?;
    after_load(bus, &addresses)
}

fn load_short(
    wave: &mut Wave,
    bus: &mut Bus,
    instruction: &Instruction,
    (size, signed, half): (usize, bool, Option<Part>),
) -> Step {
    let row = instruction.operands[0].row();
    let addresses = Addresses::of(wave, instruction, instruction.access.offsets[0], size);
    let old = wave.vector[row];
    read(wave, bus, &addresses, size, row)?;
    let loaded = Part { shift: 0, bits: 8 * size as u8 };
    wave.result[0] = wave.vector[row].map(|word| loaded.extract(word, signed));
    wave.vector[row] = old;
    if let Some(half) = half {
        wave.place_result(row, half, Rest::Keep);
    }
    wave.write_rows(row, false, wave.exec());
    after_load(bus, &addresses)
}

fn load_pair<const SIZE: usize, const STRIDE: usize>(
    wave: &mut Wave,
    bus: &mut Bus,
    instruction: &Instruction,
) -> Step {
    // Both addresses come first, since the destination may overwrite their register.
    let [first, second] = instruction.access.offsets.map(|at| at * (SIZE * STRIDE) as i32);
    let first = Addresses::of(wave, instruction, first, SIZE);
    let second = Addresses::of(wave, instruction, second, SIZE);
    let row = instruction.operands[0].row();
    read(wave, bus, &first, SIZE, row)?;
    read(wave, bus, &second, SIZE, row + SIZE / 4)?;
    after_load(bus, &first)
}

fn after_load(bus: &mut Bus, addresses: &Addresses) -> Step {
    if addresses.are_private() { Ok(()) } else { bus.sometimes_yield(YIELD_PERIOD) }
}

fn store(wave: &mut Wave, bus: &mut Bus, instruction: &Instruction, size: usize) -> Step {
    let addresses = Addresses::of(wave, instruction, instruction.access.offsets[0], size);
    write(wave, bus, &addresses, size, instruction.operands[Access::DATA].row())
}

fn store_high_half(wave: &mut Wave, bus: &mut Bus, instruction: &Instruction, size: usize) -> Step {
    let addresses = Addresses::of(wave, instruction, instruction.access.offsets[0], size);
    let mut data = instruction.operands[Access::DATA];
    data.part = Some(Part::HIGH);
    let row = wave.stage(&data, Kind::Word, 0, None);
    write(wave, bus, &addresses, size, row)
}

fn store_pair<const SIZE: usize, const STRIDE: usize>(
    wave: &mut Wave,
    bus: &mut Bus,
    instruction: &Instruction,
) -> Step {
    let elements = &instruction.operands[Access::DATA..];
    for (offset, data) in instruction.access.offsets.into_iter().zip(elements) {
        let addresses = Addresses::of(wave, instruction, offset * (SIZE * STRIDE) as i32, SIZE);
        write(wave, bus, &addresses, SIZE, data.row())?;
    }
    Ok(())
}

fn read(wave: &mut Wave, bus: &mut Bus, addresses: &Addresses, size: usize, row: usize) -> Step {
    let dropped = wave.exec() & !addresses.lanes;
    let rows = &mut wave.vector[row..row + size.div_ceil(4)];
    each_lane(dropped).for_each(|lane| rows.iter_mut().for_each(|row| row[lane] = 0));
    addresses.visit(size, &mut wave.scratch, wave.slot, bus, |window, offsets, lanes| {
        match window {
            Window::Private(scratch) => scratch.load(offsets, lanes, size, rows),
            Window::Bytes(bytes) if size == 1 => gather::<1>(bytes, offsets, lanes, rows),
            Window::Bytes(bytes) if size == 2 => gather::<2>(bytes, offsets, lanes, rows),
            Window::Bytes(bytes) if size == 4 => gather::<4>(bytes, offsets, lanes, rows),
            Window::Bytes(bytes) if size == 8 => gather::<8>(bytes, offsets, lanes, rows),
            Window::Bytes(bytes) if size == 12 => gather::<12>(bytes, offsets, lanes, rows),
            Window::Bytes(bytes) => gather::<16>(bytes, offsets, lanes, rows),
        }
        Ok(())
    })
}

fn write(wave: &mut Wave, bus: &mut Bus, addresses: &Addresses, size: usize, row: usize) -> Step {
    let rows = &wave.vector[row..row + size.div_ceil(4)];
    addresses.visit(size, &mut wave.scratch, wave.slot, bus, |window, offsets, lanes| {
        match window {
            Window::Private(scratch) => scratch.store(offsets, lanes, size, rows),
            Window::Bytes(bytes) if size == 1 => scatter::<1>(bytes, offsets, lanes, rows),
            Window::Bytes(bytes) if size == 2 => scatter::<2>(bytes, offsets, lanes, rows),
            Window::Bytes(bytes) if size == 4 => scatter::<4>(bytes, offsets, lanes, rows),
            Window::Bytes(bytes) if size == 8 => scatter::<8>(bytes, offsets, lanes, rows),
            Window::Bytes(bytes) if size == 12 => scatter::<12>(bytes, offsets, lanes, rows),
            Window::Bytes(bytes) => scatter::<16>(bytes, offsets, lanes, rows),
        }
        Ok(())
    })
}

fn gather<const SIZE: usize>(bytes: &[u8], offsets: &Lanes, lanes: u64, rows: &mut [Lanes]) {
    let rows = &mut rows[..SIZE.div_ceil(4)];
    for_each_lane(lanes, |lane| {
        let mut words = [[0; 4]; 4];
        let at = offsets[lane] as usize;
        words.as_flattened_mut()[..SIZE].copy_from_slice(&bytes[at..at + SIZE]);
        (0..SIZE.div_ceil(4)).for_each(|word| rows[word][lane] = u32::from_le_bytes(words[word]));
    });
}

fn scatter<const SIZE: usize>(bytes: &mut [u8], offsets: &Lanes, lanes: u64, rows: &[Lanes]) {
    let rows = &rows[..SIZE.div_ceil(4)];
    for_each_lane(lanes, |lane| {
        let mut words = [[0; 4]; 4];
        let at = offsets[lane] as usize;
        (0..SIZE.div_ceil(4)).for_each(|word| words[word] = rows[word][lane].to_le_bytes());
        bytes[at..at + SIZE].copy_from_slice(&words.as_flattened()[..SIZE]);
    });
}
