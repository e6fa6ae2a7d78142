//! The log of what a program made the devices do, for tests.

use std::fmt::Arguments;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::{self, Path, PathBuf};
use std::process;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use crate::ffi::Shape;
use crate::system;

/// The file, and the process that writes the totals: a child of a fork would repeat its parent's.
static TRACE: OnceLock<(PathBuf, u32)> = OnceLock::new();
static TOTALS: Mutex<Totals> = Mutex::new(Totals {
    instructions: 0,
    atomic_instructions: 0,
    atomic_lanes: 0,
    cpu_time: Duration::ZERO,
});

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub instructions: u64,
    pub atomic_instructions: u64,
    pub atomic_lanes: u64,
    pub cpu_time: Duration,
}

pub fn start(path: &Path) {
    // The program may change its folder.
    let path = path::absolute(path).unwrap_or_else(|_| path.into());
    TRACE.get_or_init(|| (path, process::id()));
    system::at_exit(write_totals);
}

/// Appends one line with one write, so that processes can share the file.
pub fn record(event: Arguments) {
    let Some((path, _)) = TRACE.get() else { return };
    let file = OpenOptions::new().append(true).create(true).open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all(format!("{event}\n").as_bytes())) {
        system::refuse(format_args!("cannot write the trace {}: {error}", path.display()));
    }
}

pub fn launch(device: usize, kernel: &str, Shape { grid, block, .. }: Shape) {
    let list = |[x, y, z]: [u32; 3]| std::fmt::from_fn(move |out| write!(out, "{x},{y},{z}"));
    let (grid, block) = (list(grid), list(block));
    record(format_args!("launch device={device} kernel={kernel} grid={grid} block={block}"));
}

pub fn count(launch: Totals) {
    let mut totals = TOTALS.lock().unwrap_or_else(PoisonError::into_inner);
    totals.instructions += launch.instructions;
    totals.atomic_instructions += launch.atomic_instructions;
    totals.atomic_lanes += launch.atomic_lanes;
    totals.cpu_time += launch.cpu_time;
}

extern "C" fn write_totals() {
    if TRACE.get().is_some_and(|&(_, owner)| owner == process::id()) {
        let Totals { instructions, atomic_instructions, atomic_lanes, cpu_time } =
            *TOTALS.lock().unwrap_or_else(PoisonError::into_inner);
        record(format_args!(
            "total instructions={instructions} atomic_instructions={atomic_instructions} \
             atomic_lanes={atomic_lanes} cpu_microseconds={}",
            cpu_time.as_micros()
        ));
    }
}
