//! Copies and fills. One whose dependencies are met is done at once, which is a valid order.

use super::{Out, Pointer, array, call};
use crate::agent::Agent;
use crate::runtime::{self, Runtime};
use crate::signal::{self, Signal};
use crate::status::{Result, Status};
use crate::system;

/// `hsa_pitched_ptr_t`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Pitched {
    base: Pointer,
    pitch: usize,
    slice: usize,
}

impl Pitched {
    fn row(self, [x, y, z]: [u32; 3], row: u32, slice: u32) -> Pointer {
        let [x, y, z] = [x, y + row, z + slice].map(|it| it as usize);
        self.base.plus(z * self.slice + y * self.pitch + x)
    }
}

fn copy(runtime: &mut Runtime, to: Pointer, from: Pointer, size: usize) -> Result {
    if size == 0 {
        Ok(())
    } else {
        runtime.core.memory.copy(to, from, size).ok_or(Status::INVALID_ARGUMENT)
    }
}

pub(super) fn submit(
    dependencies: Vec<Signal>,
    completion: Signal,
    work: impl FnOnce(&mut Runtime) -> Result + Send + 'static,
) -> Status {
    let run = move || {
        let start = system::now();
        runtime::with(work).map(|()| completion.complete(start))
    };
    if dependencies.iter().all(|signal| signal.value() == 0) {
        return run().into();
    }
    system::spawn(move || {
        dependencies.iter().for_each(|signal| signal::wait_until(|| signal.value() == 0));
        if run() == Err(Status::INVALID_ARGUMENT) {
            system::stop("memory fault: a copy goes outside its allocation");
        }
    });
    Status::SUCCESS
}

export! {
    hsa_memory_copy(to: Pointer, from: Pointer, size: usize) -> Status {
        call(|runtime| copy(runtime, to, from, size))
    }

    hsa_amd_memory_fill(to: Pointer, value: u32, count: usize) -> Status {
        let (size, pattern) = (count.saturating_mul(4), value.to_le_bytes());
        call(|runtime| runtime.core.memory.fill(to, size, &pattern).ok_or(Status::INVALID_ALLOCATION))
    }

    // The second leaves out its last two parameters, which choose the engine.
    hsa_amd_memory_async_copy | hsa_amd_memory_async_copy_on_engine(
        to: Pointer,
        _to_agent: Agent,
        from: Pointer,
        _from_agent: Agent,
        size: usize,
        count: u32,
        dependencies: *const Signal,
        completion: Signal
    ) -> Status {
        submit(array(dependencies, count), completion, move |runtime| copy(runtime, to, from, size))
    }

    hsa_amd_memory_async_copy_rect(
        to: &Pitched,
        to_corner: &[u32; 3],
        from: &Pitched,
        from_corner: &[u32; 3],
        extent: &[u32; 3],
        _agent: Agent,
        _direction: u32,
        count: u32,
        dependencies: *const Signal,
        completion: Signal
    ) -> Status {
        let (ends, [width, height, depth]) = ([(*to, *to_corner), (*from, *from_corner)], *extent);
        submit(array(dependencies, count), completion, move |runtime| {
            for (slice, row) in (0..depth).flat_map(|z| (0..height).map(move |y| (z, y))) {
                let [to, from] = ends.map(|(end, corner)| end.row(corner, row, slice));
                copy(runtime, to, from, width as usize)?;
            }
            Ok(())
        })
    }

    hsa_amd_memory_copy_engine_status(_to: Agent, _from: Agent, idle_engines: Out<u32>) -> Status {
        call(|_| Ok(idle_engines.set(0b11)?))
    }
}
