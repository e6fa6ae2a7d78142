//! Branches, calls, barriers, and the hardware registers.

use super::Table;
use super::bits::low_mask;
use crate::isa::{Instruction, M0, VCC};
use crate::machine::{Bus, Fault, Kind, PRIVATE_APERTURE, SHARED_APERTURE, Step, Stop, Wave};

pub(super) const TABLES: &[Table] = &[BRANCHES, CONTROL, CACHES];

const BRANCHES: Table = table! { Plain, branch;
    "s_branch" => |_| true,
    "s_cbranch_scc0" => |wave| !wave.scc,
    "s_cbranch_scc1" => |wave| wave.scc,
    "s_cbranch_vccz" => |wave| wave.mask_in(VCC) == 0,
    "s_cbranch_vccnz" => |wave| wave.mask_in(VCC) != 0,
    "s_cbranch_execz" => |wave| wave.exec() == 0,
    "s_cbranch_execnz" => |wave| wave.exec() != 0,
};

const CONTROL: Table = table! { Plain;
    "s_endpgm" => |_, _, _| Err(Stop::End),
    // A wave that has signalled a barrier soon waits for it, which is when it counts here.
    "s_barrier_signal" => super::nothing,
    "s_barrier" | "s_barrier_wait" => |_, _, _| Err(Stop::Barrier),
    "s_sleep" => |_, _, _| Err(Stop::Sleep),
    "s_trap" => trap,
    "s_sendmsg" => send_message,
    "s_getpc_b64" => save_return_address,
    "s_setpc_b64" => |wave, bus, instruction| {
        jump(wave, bus, wave.uniform(&instruction.operands[0], Kind::Wide))
    },
    "s_swappc_b64" => |wave, bus, instruction| {
        let callee = wave.uniform(&instruction.operands[1], Kind::Wide);
        save_return_address(wave, bus, instruction)?;
        jump(wave, bus, callee)
    },
    "s_memtime" | "s_memrealtime" => read_clock,
    "s_sendmsg_rtn_b64" => |wave, bus, instruction| match instruction.immediate as u8 {
        GET_REAL_TIME => read_clock(wave, bus, instruction),
        _ => Err(Fault::Unsupported.into()),
    },
    "s_getreg_b32" => get_register,
    "s_setreg_b32" | "s_setreg_imm32_b32" => set_register,
    "s_round_mode" => |wave, _, instruction| {
        set_mode(wave, wave.mode & !0xf | u32::from(instruction.immediate & 0xf))
    },
    "s_denorm_mode" => |wave, _, instruction| {
        set_mode(wave, wave.mode & !0xf0 | u32::from(instruction.immediate & 0xf) << 4)
    },
    "s_set_gpr_idx_on" => |wave, _, instruction| {
        wave.indexed = (instruction.immediate >> 8) as u8;
        wave.scalar[M0] = wave.word(&instruction.operands[0]) & 0xff;
        Ok(())
    },
    "s_set_gpr_idx_off" => |wave, _, _| {
        wave.indexed = 0;
        Ok(())
    },
};

const CACHES: Table = table! { Memory;
    "buffer_wbinvl1" | "buffer_wbinvl1_vol" | "buffer_wbl2" | "buffer_invl2" | "buffer_inv"
        | "buffer_gl0_inv" | "buffer_gl1_inv" | "s_dcache_inv" | "s_dcache_inv_vol" | "s_dcache_wb"
        | "s_dcache_wb_vol" | "s_gl1_inv" | "s_icache_inv" | "global_inv" | "global_wb"
        | "global_wbinv" => |_, _, _| Ok(()),
    // Each wave names the barrier's count again when it arrives.
    "ds_gws_init" => |_, _, _| Ok(()),
    "ds_gws_barrier" => |wave, _, instruction| {
        let first = wave.exec().trailing_zeros() as usize % 64;
        Err(Stop::GridBarrier(wave.vector[instruction.operands[1].row()][first] + 1))
    },
};

// Hardware registers.
const MODE: u16 = 1;
const HW_ID: u16 = 4;
const MEMORY_BASES: u16 = 15;
const FLAT_SCRATCH_LOW: u16 = 20;
const FLAT_SCRATCH_HIGH: u16 = 21;
const XCC_ID: u16 = 20;
const HW_ID1: u16 = 23;
const SHADER_CYCLES: u16 = 29;
const SHADER_CYCLES_HIGH: u16 = 30;

const GET_REAL_TIME: u8 = 0x83;

fn branch(
    wave: &mut Wave,
    _: &mut Bus,
    instruction: &Instruction,
    taken: impl Fn(&Wave) -> bool,
) -> Step {
    if taken(wave) {
        wave.pc = instruction.target;
    }
    Ok(())
}

fn save_return_address(wave: &mut Wave, bus: &mut Bus, instruction: &Instruction) -> Step {
    wave.set_scalar(instruction.operands[0].place, bus.base + bus.program.address(wave.pc), true);
    Ok(())
}

fn jump(wave: &mut Wave, bus: &Bus, address: u64) -> Step {
    wave.pc = bus.program.index_of(address.wrapping_sub(bus.base)).ok_or(Fault::Jump(address))?;
    Ok(())
}

fn read_clock(wave: &mut Wave, bus: &mut Bus, instruction: &Instruction) -> Step {
    wave.set_scalar(instruction.operands[0].place, bus.totals.instructions, true);
    Err(Stop::Yield)
}

fn trap(_: &mut Wave, _: &mut Bus, instruction: &Instruction) -> Step {
    const FOR_DEBUGGER: u16 = 3;
    if instruction.immediate == FOR_DEBUGGER { Ok(()) } else { Err(Fault::Trap.into()) }
}

fn send_message(_: &mut Wave, _: &mut Bus, instruction: &Instruction) -> Step {
    const INTERRUPT: u16 = 1;
    const RELEASE_REGISTERS: u16 = 3;
    match instruction.immediate {
        INTERRUPT => Err(Stop::Interrupt),
        RELEASE_REGISTERS => Ok(()),
        _ => Err(Fault::Unsupported.into()),
    }
}

/// The register, and the shift and the mask of the bits in it.
fn register_field(immediate: u16) -> (u16, u32, u32) {
    let shift = u32::from(immediate >> 6 & 31);
    (immediate & 63, shift, (low_mask(u32::from(immediate >> 11) + 1) << shift) as u32)
}

fn get_register(wave: &mut Wave, bus: &mut Bus, instruction: &Instruction) -> Step {
    let (register, shift, mask) = register_field(instruction.immediate);
    let unit = (wave.slot % crate::machine::COMPUTE_UNITS) as u32;
    let value = match register {
        MODE => wave.mode,
        HW_ID => unit << 8,
        HW_ID1 => unit << 10,
        XCC_ID if !wave.is_rdna => 0,
        MEMORY_BASES => (SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48) as u32,
        SHADER_CYCLES => bus.totals.instructions as u32,
        SHADER_CYCLES_HIGH => (bus.totals.instructions >> 32) as u32,
        _ => return Err(Fault::Unsupported.into()),
    };
    wave.set_scalar(instruction.operands[0].place, ((value & mask) >> shift).into(), false);
    Ok(())
}

fn set_register(wave: &mut Wave, _: &mut Bus, instruction: &Instruction) -> Step {
    let (register, shift, mask) = register_field(instruction.immediate);
    let value = wave.word(&instruction.operands[0]);
    match register {
        MODE => set_mode(wave, wave.mode & !mask | value << shift & mask),
        // Each wave has scratch of its own, which needs no base.
        FLAT_SCRATCH_LOW | FLAT_SCRATCH_HIGH => Ok(()),
        _ => Err(Fault::Unsupported.into()),
    }
}

/// Only rounding to the nearest even number is implemented.
fn set_mode(wave: &mut Wave, mode: u32) -> Step {
    wave.mode = mode;
    if mode & 0xf == 0 { Ok(()) } else { Err(Fault::Unsupported.into()) }
}
