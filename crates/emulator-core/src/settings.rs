//! The environment variables that set up the emulated machine.

use std::env;
use std::path::PathBuf;

/// A set of devices is one bit each in 64.
const MAX_DEVICES: usize = 64;
const MAX_THREADS: usize = 1024;
/// A front passes over the other vendor's.
const ARCHS: [&str; 12] = [
    "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "sm_75", "sm_80", "sm_86",
    "sm_87", "sm_89", "sm_90",
];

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
    /// How many of the host's threads may run one kernel.
    pub threads: usize,
    pub trace: Option<PathBuf>,
    pub failures: Vec<Failure>,
    /// Copies reach an image only inside a symbol that was looked up, as on Windows.
    pub strict_symbols: bool,
    /// The host can address device memory.
    pub large_bar: bool,
}

#[derive(Clone, Copy)]
pub struct DeviceSetting {
    /// Its place among all devices, visible or not.
    pub number: usize,
    /// `None` follows the program.
    pub arch: Option<&'static str>,
}

/// A function that is made to fail.
pub struct Failure {
    function: String,
    /// Which call fails, counted from 1. `None` for all.
    only: Option<u64>,
    calls: u64,
}

impl Settings {
    /// `visibility` names the vendor's variable that hides devices. A bad setting ends the process.
    pub fn from_environment(visibility: &str) -> Self {
        Self::read(visibility).unwrap_or_else(|error| crate::system::refuse(error))
    }

    fn read(visibility: &str) -> Result<Self, SettingError> {
        let count = read("DEVICES", &format!("a number from 0 to {MAX_DEVICES}"), |text| {
            text.parse().ok().filter(|&count| count <= MAX_DEVICES)
        })?;
        let expected = format!("one name, or one for each device, out of {}", ARCHS.join(", "));
        let archs = read("ARCH", &expected, |text| {
            let known = |name| ARCHS.into_iter().find(|&it| it == name);
            let archs: Vec<&str> = text.split(',').map(known).collect::<Option<_>>()?;
            let fits = archs.len() == 1 || archs.len() == count.unwrap_or(archs.len());
            (fits && archs.len() <= MAX_DEVICES).then_some(archs)
        })?;
        let count = count.or(archs.as_ref().map(Vec::len)).unwrap_or(1);
        let device = |number| DeviceSetting {
            number,
            arch: archs.as_ref().map(|archs| archs[number % archs.len()]),
        };
        let failures =
            read("FAIL", "a list of calls, each as NAME or NAME:N, with N from 1", |text| {
                text.split(',').map(Failure::parse).collect()
            })?;
        let threads = read("THREADS", &format!("a number from 1 to {MAX_THREADS}"), |text| {
            text.parse().ok().filter(|count| (1..=MAX_THREADS).contains(count))
        })?;
        Ok(Self {
            threads: threads.unwrap_or(1),
            strict_symbols: switch("STRICT_SYMBOLS")? || cfg!(windows),
            large_bar: switch("LARGE_BAR")?,
            devices: visible(visibility, count).into_iter().map(device).collect(),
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

fn switch(name: &'static str) -> Result<bool, SettingError> {
    let parse = |text: &str| ["0", "1"].contains(&text).then_some(text == "1");
    Ok(read(name, "0 or 1", parse)?.unwrap_or(false))
}

/// As in the vendors' runtimes, the list ends at the first entry that is no device.
fn visible(variable: &str, count: usize) -> Vec<usize> {
    let Some(list) = env::var(variable).ok().filter(|list| !list.is_empty()) else {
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
        let is_call = function.starts_with("hip") || function.starts_with("cu");
        is_call.then(|| Self { function: function.into(), only, calls: 0 })
    }

    /// Counts a call, and says whether it must fail.
    pub fn strikes(&mut self, function: &str) -> bool {
        let matches = function == self.function;
        self.calls += u64::from(matches);
        matches && self.only.is_none_or(|only| only == self.calls)
    }
}
