//! Starts workgroups, and interleaves their waves in an order that a seed decides.

use std::mem;

use super::{Bus, COMPUTE_UNITS, Dispatch, Fault, Hostcall, Stop, Wave};
use crate::isa::Program;
use crate::memory::{Memory, Owner};
use crate::system;
use crate::trace::Totals;

// Waves are large, and move between lists all the time.
type Waves = Vec<Box<Wave>>;

/// What lasts from one launch to the next.
pub struct Machine {
    random: u64,
    spare: Waves,
}

#[derive(Debug, thiserror::Error)]
#[error("{fault}\n  in kernel {kernel}, workgroup {group:?}\n  at {address:#x}: {instruction}")]
pub struct Crash {
    fault: Fault,
    kernel: String,
    group: [u32; 3],
    address: u64,
    instruction: String,
}

#[derive(Default)]
struct Group {
    id: [u32; 3],
    unfinished: usize,
    at_barrier: Waves,
}

struct Scheduler<'a> {
    dispatch: &'a Dispatch<'a>,
    bus: Bus<'a>,
    entry: usize,
    user_registers: Vec<u32>,
    spare: &'a mut Waves,
    ready: Waves,
    at_grid_barrier: Waves,
    groups: Vec<Group>,
    next_group: u64,
}

impl Machine {
    pub fn new(seed: u64) -> Self {
        // Spreads the bits, so that neighbouring seeds differ from the first draw on.
        Self { random: seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15), spare: Vec::new() }
    }

    /// Runs a launch to its end.
    pub fn run(
        &mut self,
        dispatch: &Dispatch,
        program: &Program,
        memory: &mut Memory,
        hostcall: &mut Hostcall,
    ) -> Result<Totals, Crash> {
        let start = system::thread_cpu_time();
        let description = memory.allocate_own(dispatch.description_size(), Owner::Runtime);
        dispatch.describe(description, memory, hostcall);
        let slots = match dispatch.cooperative {
            true => dispatch.group_count(),
            false => dispatch.group_count().min(COMPUTE_UNITS as u64),
        } as usize;
        let mut scheduler = Scheduler {
            dispatch,
            entry: program
                .index_of(dispatch.kernel.entry)
                .unwrap_or(program.instructions.len() - 1),
            user_registers: dispatch.user_registers(description, memory),
            bus: Bus {
                memory,
                viewer: dispatch.viewer,
                // The compiler may widen an aligned access to 16 bytes.
                shared: vec![vec![0; dispatch.shared_size().next_multiple_of(16)]; slots],
                program,
                base: dispatch.base,
                hostcall,
                totals: Totals::default(),
                random: &mut self.random,
            },
            spare: &mut self.spare,
            ready: Vec::new(),
            at_grid_barrier: Vec::new(),
            groups: (0..slots).map(|_| Group::default()).collect(),
            next_group: 0,
        };
        scheduler.run()?;
        let totals = scheduler.bus.totals;
        memory.free(description, |owner| owner == Owner::Runtime);
        Ok(Totals { cpu_time: system::thread_cpu_time() - start, ..totals })
    }
}

impl Scheduler<'_> {
    fn run(&mut self) -> Result<(), Crash> {
        (0..self.groups.len()).for_each(|slot| self.start_next_group(slot));
        while !self.ready.is_empty() {
            let mut wave = self.ready.swap_remove(self.bus.random(self.ready.len()));
            let slot = wave.slot;
            match run_wave(&mut wave, &mut self.bus) {
                Stop::Yield => self.ready.push(wave),
                Stop::Barrier => {
                    self.groups[slot].at_barrier.push(wave);
                    self.advance_group(slot);
                }
                Stop::GridBarrier(count) => {
                    self.at_grid_barrier.push(wave);
                    if self.at_grid_barrier.len() >= count as usize {
                        self.ready.append(&mut self.at_grid_barrier);
                    }
                }
                Stop::End => {
                    self.spare.push(wave);
                    self.groups[slot].unfinished -= 1;
                    self.advance_group(slot);
                }
                Stop::Fault(fault) => return Err(self.crash(&wave, *fault)),
            }
        }
        match mem::take(&mut self.at_grid_barrier).first() {
            Some(wave) => Err(self.crash(wave, Fault::Deadlock)),
            None => Ok(()),
        }
    }

    /// A barrier does not wait for waves that have ended.
    fn advance_group(&mut self, slot: usize) {
        let group = &mut self.groups[slot];
        if group.unfinished == 0 {
            self.start_next_group(slot);
        } else if group.at_barrier.len() == group.unfinished {
            self.ready.append(&mut group.at_barrier);
        }
    }

    fn start_next_group(&mut self, slot: usize) {
        if self.next_group == self.dispatch.group_count() {
            return;
        }
        let group = &mut self.groups[slot];
        group.id = self.dispatch.group_id(self.next_group);
        group.unfinished = self.dispatch.waves_per_group();
        self.next_group += 1;
        for index in 0..group.unfinished {
            let mut wave = self.spare.pop().unwrap_or_else(Wave::new);
            self.dispatch.start(&mut wave, &self.user_registers, group.id, index);
            wave.pc = self.entry;
            wave.slot = slot;
            self.ready.push(wave);
        }
    }

    fn crash(&self, wave: &Wave, fault: Fault) -> Crash {
        Crash {
            fault,
            kernel: self.dispatch.kernel.name.clone(),
            group: self.groups[wave.slot].id,
            address: self.bus.program.address(wave.pc - 1),
            instruction: self.bus.program.text(wave.pc - 1).into(),
        }
    }
}

fn run_wave(wave: &mut Wave, bus: &mut Bus) -> Stop {
    let instructions = &bus.program.instructions[..];
    loop {
        let instruction = &instructions[wave.pc];
        wave.pc += 1;
        bus.totals.instructions += 1;
        if let Err(stop) = (instruction.run)(wave, bus, instruction) {
            return stop;
        }
    }
}
