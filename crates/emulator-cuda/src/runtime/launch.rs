//! Checks a launch, takes its arguments, and runs it.

use std::sync::Arc;

use lanecount_emulator_core::ffi::{Arguments, Shape};
use lanecount_emulator_core::memory::Owner;
use lanecount_emulator_core::{Error, Handle, Result, system, trace};
use lanecount_emulator_ptx::{Crash, Dispatch, Heap, Kernel, Progress, Running};

use super::{Function, MOST_THREADS, MULTIPROCESSORS, Model, REGISTERS, Runtime, Work};

const WARP: u64 = 32;
/// Each has a quarter of the registers, and gives them to a warp in steps of eight a lane.
const SCHEDULERS: u64 = 4;
const LARGEST_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
const DEEPEST_BLOCK: u32 = 64;

#[derive(Clone)]
pub struct Launch {
    kernel: Arc<Kernel>,
    context: Handle,
    shape: Shape,
    arguments: Vec<u8>,
}

/// What is left to do once a launch has ended.
#[derive(Clone, Copy)]
pub(super) struct Ending {
    pub device: usize,
    context: Handle,
    workspace: u64,
}

impl Function {
    fn warps_for_registers(&self) -> u64 {
        REGISTERS / SCHEDULERS / (self.registers.max(1).next_multiple_of(8) * WARP) * SCHEDULERS
    }

    pub fn most_threads(&self) -> u64 {
        (self.warps_for_registers() * WARP)
            .min(self.kernel.most_threads.unwrap_or(u64::MAX))
            .min(MOST_THREADS)
    }

    /// How many blocks one multiprocessor holds at once.
    pub fn occupancy(&self, model: Model, threads: u64, dynamic_shared: u64) -> u64 {
        if threads > self.most_threads() || dynamic_shared > self.most_dynamic_shared {
            return 0;
        }
        let shared = (self.kernel.static_shared + dynamic_shared + model.reserved_shared())
            .next_multiple_of(128);
        let by_warps =
            (model.threads / WARP).min(self.warps_for_registers()) / threads.div_ceil(WARP).max(1);
        by_warps.min(model.shared / shared.max(1)).min(model.blocks)
    }

    fn check(&self, shape: Shape, model: Model) -> Result {
        let fits = shape.grid.iter().zip(LARGEST_GRID).all(|(&size, most)| size <= most)
            && shape.block[2] <= DEEPEST_BLOCK;
        if shape.groups() == 0 || !(1..=MOST_THREADS.into()).contains(&shape.lanes()) || !fits {
            return Err(Error::InvalidValue);
        }
        let (threads, shared) = (shape.lanes() as u64, shape.dynamic_shared as u64);
        if shared > self.most_dynamic_shared
            || self.kernel.most_threads.is_some_and(|most| threads > most)
        {
            return Err(Error::InvalidValue);
        }
        match MULTIPROCESSORS * self.occupancy(model, threads, shared) {
            0 => Err(Error::LaunchOutOfResources),
            room if shape.cooperative && shape.groups() > room.into() => {
                Err(Error::CooperativeLaunchTooLarge)
            }
            _ => Ok(()),
        }
    }
}

impl Runtime {
    pub fn prepare_launch(
        &mut self,
        function: u64,
        shape: Shape,
        arguments: Arguments,
        stream: Handle,
    ) -> Result<Work> {
        let (symbol, device) = (self.symbol(function)?, self.stream_device(stream)?);
        let (model, context) = (self.model(device), self.owner_on(device));
        let function = self.function_on(&symbol, device)?;
        function.check(shape, model)?;
        let arguments = arguments.lay_out(function.kernel.parameters.iter().cloned())?;
        Ok(Work::Launch(Launch { kernel: function.kernel.clone(), context, shape, arguments }))
    }

    /// A trap is told by later calls, as on the GPU.
    pub fn launch(
        &mut self,
        Launch { kernel, context, shape, arguments }: Launch,
        device: usize,
        stream: Handle,
    ) -> Result {
        let found = self.context(context)?;
        let (None, [stack_limit, _, heap_size]) = (found.error, found.limits) else {
            return Ok(());
        };
        let heap = found.heap.get_or_insert_with(|| Arc::new(Heap::new(heap_size))).clone();
        trace::launch(self.device_number(device), &kernel.name, shape);
        let workspace =
            if shape.cooperative { self.memory.allocate_own(256, Owner::Runtime) } else { 0 };
        let (spans, seed, threads) =
            (self.memory.spans(self.viewer(device)), self.seed, self.threads);
        self.seed = seed.wrapping_add(1 << 48);
        let multiprocessors = MULTIPROCESSORS;
        let dispatch = Dispatch {
            kernel,
            shape,
            arguments,
            spans,
            heap,
            stack_limit,
            multiprocessors,
            workspace,
            seed,
            threads,
        };
        let (mut running, ending) = (Running::new(dispatch), Ending { device, context, workspace });
        match running.advance() {
            Ok(Progress::Stalled) => self.park(running, ending, stream),
            outcome => self.end(&running, ending, outcome.err()),
        }
        Ok(())
    }

    pub(super) fn end(
        &mut self,
        running: &Running,
        Ending { device, context, workspace }: Ending,
        crash: Option<Box<Crash>>,
    ) {
        running.totals().for_each(trace::count);
        self.memory.free(workspace, |owner| owner == Owner::Runtime);
        if let Some(crash) = crash {
            let message = crash.message(&self.memory, self.viewer(device));
            let Some(error) = crash.error() else { system::stop(message) };
            system::warn(message);
            let _ = self.context(context).map(|it| it.error = Some(error));
        }
    }
}
