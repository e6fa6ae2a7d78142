//! Starts workgroups, and interleaves their waves in an order that a seed decides.

use std::mem;

use super::{Bus, COMPUTE_UNITS, Dispatch, Fault, Stop, Wave};
use crate::isa::Program;
use crate::memory::Memory;
use crate::system;
use crate::trace::{self, Totals};

/// The wave-instructions of one slice, which take about a millisecond.
const SLICE: u64 = 50_000;
/// A loop that sleeps, and has fewer instructions than this, only waits.
const IDLE_LOOP: u64 = 64;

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

/// A launch that has begun. It runs in slices, and between them memory is free for others.
pub struct Launch<'a> {
    dispatch: &'a Dispatch<'a>,
    program: &'a Program,
    machine: &'a mut Machine,
    entry: usize,
    user_registers: Vec<u32>,
    shared: Vec<Vec<u8>>,
    totals: Totals,
    ready: Waves,
    at_grid_barrier: Waves,
    groups: Vec<Group>,
    next_group: u64,
    group_count: u64,
}

/// Why a slice has ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    Finished,
    Interrupt,
    /// The waves do little but sleep.
    Idle,
    Busy,
}

impl Machine {
    pub fn new(seed: u64) -> Self {
        // Spreads the bits, so that neighbouring seeds differ from the first draw on.
        Self { random: seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15), spare: Vec::new() }
    }

    pub fn start<'a>(
        &'a mut self,
        dispatch: &'a Dispatch,
        program: &'a Program,
        memory: &mut Memory,
    ) -> Launch<'a> {
        let group_count = dispatch.group_count();
        let slots = match dispatch.cooperative {
            true => group_count,
            false => group_count.min(COMPUTE_UNITS as u64),
        } as usize;
        let mut launch = Launch {
            dispatch,
            program,
            machine: self,
            entry: program
                .index_of(dispatch.kernel.entry)
                .unwrap_or(program.instructions.len() - 1),
            user_registers: dispatch.user_registers(memory),
            // The compiler may widen an aligned access to 16 bytes.
            shared: vec![vec![0; dispatch.shared_size.next_multiple_of(16)]; slots],
            totals: Totals::default(),
            ready: Vec::new(),
            at_grid_barrier: Vec::new(),
            groups: (0..slots).map(|_| Group::default()).collect(),
            next_group: 0,
            group_count,
        };
        (0..slots).for_each(|slot| launch.start_next_group(slot));
        launch
    }
}

impl Launch<'_> {
    /// Runs one slice.
    pub fn advance(&mut self, memory: &mut Memory) -> Result<Pause, Crash> {
        let start = system::thread_cpu_time();
        let mut shared = mem::take(&mut self.shared);
        let mut bus = Bus {
            memory,
            viewer: self.dispatch.viewer,
            shared: &mut shared,
            program: self.program,
            base: self.dispatch.base,
            totals: self.totals,
            random: self.machine.random,
        };
        let pause = self.interleave(&mut bus)?;
        (self.totals, self.machine.random) = (bus.totals, bus.random);
        self.shared = shared;
        self.totals.cpu_time += system::thread_cpu_time() - start;
        if pause == Pause::Finished {
            trace::count(self.totals);
        }
        Ok(pause)
    }

    fn interleave(&mut self, bus: &mut Bus) -> Result<Pause, Crash> {
        let (first, mut sleeps) = (bus.totals.instructions, 0);
        while !self.ready.is_empty() {
            let done = bus.totals.instructions - first;
            if done > SLICE {
                return Ok(Pause::Busy);
            }
            if sleeps > 4 * self.ready.len() as u64 && done < IDLE_LOOP * sleeps {
                return Ok(Pause::Idle);
            }
            let mut wave = self.ready.swap_remove(bus.random(self.ready.len()));
            let slot = wave.slot;
            match run_wave(&mut wave, bus) {
                Stop::Yield => self.ready.push(wave),
                Stop::Sleep => {
                    sleeps += 1;
                    self.ready.push(wave);
                }
                Stop::Interrupt => {
                    self.ready.push(wave);
                    return Ok(Pause::Interrupt);
                }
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
                    self.machine.spare.push(wave);
                    self.groups[slot].unfinished -= 1;
                    self.advance_group(slot);
                }
                Stop::Fault(fault) => return Err(self.crash(&wave, *fault)),
            }
        }
        match mem::take(&mut self.at_grid_barrier).first() {
            Some(wave) => Err(self.crash(wave, Fault::Deadlock)),
            None => Ok(Pause::Finished),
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
        if self.next_group == self.group_count {
            return;
        }
        let group = &mut self.groups[slot];
        group.id = self.dispatch.group_id(self.next_group);
        group.unfinished = self.dispatch.waves_in(group.id);
        self.next_group += 1;
        for index in 0..group.unfinished {
            let mut wave = self.machine.spare.pop().unwrap_or_else(Wave::new);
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
            address: self.program.address(wave.pc - 1),
            instruction: self.program.text(wave.pc - 1).into(),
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
