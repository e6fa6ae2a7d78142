//! The environment variables that set up the emulated machine.

use std::env;
use std::path::PathBuf;

use crate::arch::Arch;

/// A set of devices is one bit each in 64.
const MAX_DEVICES: usize = 64;

#[derive(Debug, thiserror::Error)]
#[error("LANECOUNT_EMULATOR_{name}={value}: expected {expected}")]
pub struct SettingError {
    name: &'static str,
    value: String,
    expected: String,
}

pub struct Settings {
    /// The devices that the program sees.
    pub devices: Vec<DeviceSetting>,
    pub seed: u64,
    pub trace: Option<PathBuf>,
    pub failures: Vec<Failure>,
    /// Copies reach an image only inside a symbol that was looked up, as on Windows.
    pub strict_symbols: bool,
}

#[derive(Clone, Copy)]
pub struct DeviceSetting {
    /// Its place among all devices, visible or not.
    pub number: usize,
    /// `None` follows the program.
    pub arch: Option<Arch>,
}

/// A HIP function that is made to fail.
pub struct Failure {
    function: String,
    /// Which call fails, counted from 1. `None` for all.
    only: Option<u64>,
    calls: u64,
}

impl Settings {
    pub fn from_environment() -> Result<Self, SettingError> {
        let count = read("DEVICES", &format!("a number from 0 to {MAX_DEVICES}"), |text| {
            text.parse().ok().filter(|&count| count <= MAX_DEVICES)
        })?;
        let expected = format!("one name, or one for each device, out of {}", Arch::SUPPORTED);
        let archs = read("ARCH", &expected, |text| {
            let archs: Vec<Arch> = text.split(',').map(Arch::from_name).collect::<Option<_>>()?;
            let fits = archs.len() == 1 || archs.len() == count.unwrap_or(archs.len());
            (fits && archs.len() <= MAX_DEVICES).then_some(archs)
        })?;
        let count = count.or(archs.as_ref().map(Vec::len)).unwrap_or(1);
        let device = |number| DeviceSetting {
            number,
            arch: archs.as_ref().map(|archs| archs[number % archs.len()]),
        };
        let failures = read("FAIL", "a list of hipName or hipName:N, with N from 1", |text| {
            text.split(',').map(Failure::parse).collect()
        })?;
        let strict_symbols = read("STRICT_SYMBOLS", "0 or 1", |text| {
            ["0", "1"].contains(&text).then_some(text == "1")
        })?;
        Ok(Self {
            strict_symbols: strict_symbols.unwrap_or(false),
            devices: visible(count).into_iter().map(device).collect(),
            seed: read("SEED", "a whole number", |text| text.parse().ok())?.unwrap_or(0),
            trace: env::var_os("LANECOUNT_EMULATOR_TRACE")
                .filter(|path| !path.is_empty())
                .map(PathBuf::from),
            failures: failures.unwrap_or_default(),
        })
    }
}

/// An empty variable is like none.
fn read<T>(
    name: &'static str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, SettingError> {
    let value = env::var_os(format!("LANECOUNT_EMULATOR_{name}")).unwrap_or_default();
    let value = value.to_string_lossy().into_owned();
    if value.is_empty() {
        return Ok(None);
    }
    parse(&value).map(Some).ok_or_else(|| SettingError { name, value, expected: expected.into() })
}

/// As in AMD's runtime, the list ends at the first entry that is no device.
fn visible(count: usize) -> Vec<usize> {
    let Some(list) = env::var("HIP_VISIBLE_DEVICES").ok().filter(|list| !list.is_empty()) else {
        return (0..count).collect();
    };
    let mut numbers = Vec::new();
    for number in list.split(',').map_while(|entry| entry.trim().parse().ok()) {
        if number >= count || numbers.contains(&number) {
            break;
        }
        numbers.push(number);
    }
    numbers
}

impl Failure {
    fn parse(text: &str) -> Option<Self> {
        let (function, only) = match text.split_once(':') {
            Some((function, call)) => (function, Some(call.parse().ok().filter(|&call| call > 0)?)),
            None => (text, None),
        };
        function.starts_with("hip").then(|| Self { function: function.into(), only, calls: 0 })
    }

    /// Counts a call, and says whether it must fail.
    pub fn strikes(&mut self, function: &str) -> bool {
        let matches = function == self.function;
        self.calls += u64::from(matches);
        matches && self.only.is_none_or(|only| only == self.calls)
    }
}
