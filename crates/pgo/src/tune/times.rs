//! Kernel times in nanoseconds, and when one is better than another.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Each kernel's sum over its launches in one run, by its symbol.
#[derive(Clone, Serialize, Deserialize)]
pub struct Run(pub BTreeMap<String, u64>);

/// The runs of one variant.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Times(pub Vec<Run>);

#[derive(Default)]
pub struct Sample {
    pub median: u64,
    /// How far the median lies above the fastest run. Disturbances only ever add time.
    pub noise: u64,
}

impl Run {
    /// Lines of `NANOSECONDS SYMBOL`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut sums = BTreeMap::<String, u64>::new();
        for line in text.lines() {
            let (time, symbol) = match line.split_once(' ') {
                Some(("!", problem)) => return Err(problem.into()),
                words => words
                    .and_then(|(time, symbol)| Some((time.parse().ok()?, symbol)))
                    .ok_or_else(|| format!("`{line}` is not NANOSECONDS SYMBOL"))?,
            };
            let sum = sums.entry(symbol.into()).or_default();
            *sum = sum.saturating_add(time);
        }
        if sums.is_empty() {
            return Err("no kernel was timed; a CUDA or HIP program must exit normally, and any \
                        other must write its times to $LANECOUNT_KERNEL_TIMES"
                .into());
        }
        Ok(Self(sums))
    }
}

impl Times {
    /// `None` unless it was launched in every run.
    pub fn of_kernel(&self, symbol: &str) -> Option<Sample> {
        let times = self.0.iter().map(|run| run.0.get(symbol).copied());
        times.collect::<Option<_>>().map(Sample::of)
    }

    /// The kernels of the first run.
    pub fn slowest_first(&self) -> Vec<&String> {
        let mut kernels: Vec<_> = self.0.iter().take(1).flat_map(|run| &run.0).collect();
        kernels.sort_by_key(|&(_, &time)| std::cmp::Reverse(time));
        kernels.into_iter().map(|(symbol, _)| symbol).collect()
    }

    pub fn total(&self) -> Sample {
        let total = |run: &Run| run.0.values().copied().fold(0, u64::saturating_add);
        Sample::of(self.0.iter().map(total).collect())
    }
}

impl Sample {
    fn of(mut times: Vec<u64>) -> Self {
        times.sort_unstable();
        let Some(&upper) = times.get(times.len() / 2) else { return Self::default() };
        let median = upper.midpoint(times[(times.len() - 1) / 2]);
        Self { median, noise: median - times[0] }
    }

    /// By more than the noise of both, and by more than this share.
    pub fn beats(&self, other: &Self, least_gain: f64) -> bool {
        let gain = other.median.saturating_sub(self.median);
        gain > self.noise.saturating_add(other.noise)
            && gain as f64 > least_gain * other.median as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_win_must_exceed_the_noise_and_the_least_gain() {
        let beats = |one: [u64; 3], other: [u64; 3]| {
            Sample::of(one.into()).beats(&Sample::of(other.into()), 0.02)
        };
        assert!(beats([900, 901, 5000], [1000, 1001, 1002]));
        assert!(!beats([990, 990, 990], [1000, 1000, 1000]));
        assert!(!beats([900, 900, 900], [880, 1000, 1100]));
        assert!(!beats([700, 900, 1100], [1000, 1000, 1000]));
    }
}
