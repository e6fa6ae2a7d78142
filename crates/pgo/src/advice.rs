//! What a compiler is to be told about each kernel, and the counts from which that is worked out.

use std::collections::{BTreeMap, HashMap};
use std::ops::Not;

use lanecount_profile::device::{FunctionMap, Shape, SiteCounts, Terms};
use serde::{Deserialize, Serialize};

use crate::Launch;

/// The counts that become branch weights for clang, and frequency hints for nvcc.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Weights {
    Lanes,
    Waves,
}

/// These fields are stored in tuning files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Advice {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weights: Option<Weights>,
    /// Inner loops are unrolled to their measured trip counts, and at most this often.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unroll: Option<u8>,
    /// A cap on a thread's registers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registers: Option<u8>,
    /// The kernel gets a second body, in which what its launches had in common is constant.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub specialise: bool,
    /// Work is not moved out from under its condition.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub keep_branches: bool,
}

impl Advice {
    /// With the other's fields where it has none of its own.
    pub fn or(self, other: Self) -> Self {
        Self {
            weights: self.weights.or(other.weights),
            unroll: self.unroll.or(other.unroll),
            registers: self.registers.or(other.registers),
            specialise: self.specialise || other.specialise,
            keep_branches: self.keep_branches || other.keep_branches,
        }
    }
}

/// One entry for each block of a function, from its entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockCounts {
    pub lanes: Vec<u64>,
    pub waves: Vec<Option<u64>>,
}

impl BlockCounts {
    /// `None` unless the map is a graph whose terms all refer to something.
    pub fn of(function: &FunctionMap, counts: &SiteCounts) -> Option<Self> {
        let Shape::Blocks { blocks, .. } = &function.shape else { return None };
        let terms = Terms::of(function, &counts.lanes).ok()?;
        let lanes = blocks.iter().map(|block| terms.lanes(block.count.lanes).ok());
        let waves = blocks.iter().map(|block| Some(terms.read(&counts.waves, block.count.waves?)));
        Some(Self { lanes: lanes.collect::<Option<_>>()?, waves: waves.collect() })
    }

    pub fn add(&mut self, other: &Self) {
        for (sum, lanes) in self.lanes.iter_mut().zip(&other.lanes) {
            *sum = sum.saturating_add(*lanes);
        }
        for (sum, waves) in self.waves.iter_mut().zip(&other.waves) {
            *sum = sum.zip(*waves).map(|(sum, waves)| sum.saturating_add(waves));
        }
    }
}

/// The advice for one target. Functions are known by their symbols.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Guide {
    pub kernels: BTreeMap<String, Advice>,
    /// By the hash of the structure too, since local functions of several units share names.
    pub functions: BTreeMap<String, BTreeMap<u64, BlockCounts>>,
    pub launches: BTreeMap<String, Launch>,
}

/// A function of the module that is being compiled.
pub struct Outline {
    pub symbol: String,
    /// `None` if it cannot have been counted.
    pub hash: Option<u64>,
    pub blocks: usize,
    pub callees: Vec<String>,
}

/// A module after its advice.
#[derive(Default)]
pub struct Guided {
    /// `None` if no function got any.
    pub text: Option<String>,
    /// The functions that have changed since they were counted, and so got none.
    pub stale: Vec<String>,
    /// Those that have not changed.
    pub kernels: Vec<AdvisedKernel>,
}

pub struct AdvisedKernel {
    pub symbol: String,
    pub advice: Advice,
    /// If it is to be specialised.
    pub launch: Option<Launch>,
}

impl Guide {
    /// For each function, its counts and the advice of the first kernel that reaches it. The result
    /// still lacks its text.
    pub fn assign(&self, functions: &[Outline]) -> (Vec<Option<(Advice, &BlockCounts)>>, Guided) {
        let mut unvisited: HashMap<&str, usize> =
            functions.iter().enumerate().map(|(index, it)| (&*it.symbol, index)).collect();
        let mut assigned = vec![None; functions.len()];
        let mut guided = Guided::default();
        for (kernel, &advice) in &self.kernels {
            let mut pending = vec![kernel];
            while let Some(symbol) = pending.pop() {
                let Some(index) = unvisited.remove(&**symbol) else { continue };
                let function = &functions[index];
                let known = self.functions.get(symbol);
                let counts = known.and_then(|known| known.get(&function.hash?));
                let counts = counts.filter(|counts| counts.lanes.len() == function.blocks);
                assigned[index] = counts.map(|counts| (advice, counts));
                if known.is_some() && counts.is_none() {
                    guided.stale.push(symbol.clone());
                }
                if counts.is_some() || symbol != kernel {
                    pending.extend(&function.callees);
                }
                if counts.is_some() && symbol == kernel {
                    let launch = self.launches.get(kernel).filter(|_| advice.specialise).cloned();
                    guided.kernels.push(AdvisedKernel { symbol: kernel.clone(), advice, launch });
                }
            }
        }
        (assigned, guided)
    }
}

/// A profile's name for a local function starts with its file's.
pub fn symbol_of(profile_name: &str) -> &str {
    profile_name.rsplit([';', ':']).next().unwrap_or(profile_name)
}
