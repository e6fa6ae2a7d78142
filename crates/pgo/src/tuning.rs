//! The tuning file, which `docs/pgo.md` specifies. Every later release must still read version 1.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use lanecount_profile::write_atomically;
use serde::{Deserialize, Serialize};

use crate::FeedbackError;
use crate::{Advice, BlockCounts, Guide, Launch};

const VERSION: u64 = 1;
const MOST_BYTES: u64 = 64 << 20;
const NOT_MEASURED: &str = "-";
/// `ptxas` raises a lower cap to this, with a warning.
const FEWEST_REGISTERS: u8 = 24;

/// The advice for each target, with the counts that it needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tuning(pub BTreeMap<String, Guide>);

#[derive(Deserialize)]
struct Header {
    lanecount_tuning: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    lanecount_tuning: u64,
    targets: BTreeMap<String, Target>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Target {
    kernels: BTreeMap<String, Advice>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    launches: BTreeMap<String, Launch>,
    counts: Vec<Function>,
}

/// Lists are text, so that each takes one line.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Function {
    function: String,
    hash: String,
    lanes: String,
    waves: String,
}

impl Tuning {
    pub fn read(path: &Path) -> Result<Self, FeedbackError> {
        if fs_err::metadata(path)?.len() > MOST_BYTES {
            let problem = format!("a tuning file may have at most {} MiB", MOST_BYTES >> 20);
            return Err(FeedbackError::invalid(path, problem));
        }
        Self::parse(&fs_err::read(path)?).map_err(|problem| FeedbackError::invalid(path, problem))
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let malformed = |error| format!("this is no valid tuning file: {error}");
        let Header { lanecount_tuning: version } =
            serde_json::from_slice(bytes).map_err(malformed)?;
        if version != VERSION {
            return Err(format!(
                "this tuning file has version {version}, and this lanecount reads {VERSION}"
            ));
        }
        let file: File = serde_json::from_slice(bytes).map_err(malformed)?;
        let guides = file.targets.into_iter().map(|(name, target)| Ok((name, target.guide()?)));
        guides.collect::<Result<_, _>>().map(Self)
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        let targets = self.0.iter().map(|(name, guide)| (name.clone(), Target::of(guide)));
        let file = File { lanecount_tuning: VERSION, targets: targets.collect() };
        write_atomically(path, serde_json::to_string_pretty(&file)? + "\n")
    }
}

impl Target {
    fn of(guide: &Guide) -> Self {
        let counts = guide.functions.iter().flat_map(|(symbol, known)| {
            known.iter().map(|(&hash, counts)| Function::of(symbol, hash, counts))
        });
        Self {
            kernels: guide.kernels.clone(),
            launches: guide.launches.clone(),
            counts: counts.collect(),
        }
    }

    fn guide(self) -> Result<Guide, String> {
        let mut guide =
            Guide { kernels: self.kernels, launches: self.launches, ..Guide::default() };
        for function in self.counts {
            let damaged = || format!("the counts of {} are damaged", function.function);
            let (hash, counts) = function.counts().ok_or_else(damaged)?;
            guide.functions.entry(function.function).or_default().insert(hash, counts);
        }
        for (kernel, advice) in &guide.kernels {
            if !guide.functions.contains_key(kernel) {
                return Err(format!("{kernel} has advice but no counts"));
            } else if advice.specialise && !guide.launches.contains_key(kernel) {
                return Err(format!("{kernel} is to be specialised, but has no launch"));
            } else if advice.unroll == Some(0) {
                return Err(format!("{kernel}: unroll must be at least 1"));
            } else if advice.registers.is_some_and(|cap| cap < FEWEST_REGISTERS) {
                return Err(format!("{kernel}: registers must be at least {FEWEST_REGISTERS}"));
            }
        }
        Ok(guide)
    }
}

impl Function {
    fn of(symbol: &str, hash: u64, counts: &BlockCounts) -> Self {
        let wave = |waves: &Option<u64>| waves.map_or(NOT_MEASURED.into(), |it| it.to_string());
        Self {
            function: symbol.into(),
            hash: format!("{hash:016x}"),
            lanes: counts.lanes.iter().map(u64::to_string).collect::<Vec<_>>().join(" "),
            waves: counts.waves.iter().map(wave).collect::<Vec<_>>().join(" "),
        }
    }

    fn counts(&self) -> Option<(u64, BlockCounts)> {
        let wave = |word: &str| match word {
            NOT_MEASURED => Some(None),
            number => number.parse().ok().map(Some),
        };
        let counts = BlockCounts {
            lanes: self.lanes.split(' ').map(|word| word.parse().ok()).collect::<Option<_>>()?,
            waves: self.waves.split(' ').map(wave).collect::<Option<_>>()?,
        };
        let hash = u64::from_str_radix(&self.hash, 16).ok()?;
        (counts.lanes.len() == counts.waves.len()).then_some((hash, counts))
    }
}
