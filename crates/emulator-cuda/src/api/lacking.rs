//! Stands in for the driver's calls that the emulator lacks. Bindings look up every call when they
//! start, and some refuse a driver in which one is missing.

use std::sync::Mutex;

use lanecount_emulator_core::{Error, system};

use super::Status;

type Call = extern "C" fn() -> Status;

/// By the index of their stand-in.
static NAMES: Mutex<Vec<String>> = Mutex::new(Vec::new());

extern "C" fn stand_in<const ROW: usize, const COLUMN: usize>() -> Status {
    if let Ok(names) = NAMES.lock() {
        system::warn(format_args!("the emulator lacks {}", names[ROW * SIDE + COLUMN]));
    }
    Error::NotSupported as Status
}

macro_rules! square {
    ($($index:literal)*) => {
        const SIDE: usize = [$($index),*].len();
        const fn row<const ROW: usize>() -> [Call; SIDE] {
            [$(stand_in::<ROW, $index>),*]
        }
        static STAND_INS: [[Call; SIDE]; SIDE] = [$(row::<$index>()),*];
    };
}
square!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);

/// A function that says its name and fails.
pub fn function(name: &str) -> Option<usize> {
    let mut names = NAMES.lock().ok()?;
    let index = names.iter().position(|it| it == name).unwrap_or(names.len());
    let function = *STAND_INS.as_flattened().get(index)?;
    if index == names.len() {
        names.push(name.into());
    }
    Some(function as usize)
}
