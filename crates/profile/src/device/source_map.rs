//! From the places that were counted to the source that they stand for.

use serde::{Deserialize, Serialize};

use super::{Decision, Weights};

/// One translation unit, compiled for one target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceMap {
    /// The architecture, such as `sm_90` or `gfx90a`.
    pub target: String,
    pub wave_size: u32,
    pub mode: Mode,
    /// One workgroup in `2^sample_bits` was counted. 0 is exact.
    pub sample_bits: u32,
    pub files: Vec<SourceFile>,
    pub functions: Vec<FunctionMap>,
    pub not_measured: Vec<NotMeasured>,
    /// Stored after the rest. `None` in maps of the block's version 1.
    #[serde(skip)]
    pub build: Option<Build>,
}

impl SourceMap {
    /// The target of a unit's host code.
    pub const HOST: &str = "host";

    /// Of a unit without functions, counted exactly.
    pub fn empty(target: &str, wave_size: u32, mode: Mode) -> Self {
        let (files, functions, not_measured) = Default::default();
        let (target, build) = (target.into(), Some(Build::default()));
        Self { target, wave_size, mode, sample_bits: 0, files, functions, not_measured, build }
    }
}

/// What is known of how a unit was built.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Build {
    /// The unit's own source file. Empty if it has none.
    pub source: String,
    /// What the compiler made of it: an object or a program. A later build of the unit replaces that.
    pub output: String,
    /// A hash of the compiler's command and of lanecount's options.
    pub command: u64,
    /// Whether its regions are lanecount's own, from marks in the source, and not clang's.
    pub is_marked: bool,
    /// Whether the default scope chose the files, and no `--include`.
    pub is_default_scope: bool,
    /// The folders of the libraries that it left out, beside the system's headers.
    pub left_out: Vec<String>,
    /// The bodies, by their file and start, of functions that need no code since the compiler works
    /// out their calls.
    pub compile_time: Vec<(u32, Position)>,
    /// `None` unless MC/DC was asked for. Stored after the rest.
    #[serde(skip)]
    pub decisions: Option<Vec<Decision>>,
    /// `None` unless waves are counted. Stored last.
    #[serde(skip)]
    pub weights: Option<Weights>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    /// The source as written.
    Coverage,
    /// The code after the compiler's early optimisations.
    Profile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Detail {
    /// Ran or not: a count that is not 0 says no more than that.
    Hits,
    Lanes,
    Waves,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceFile {
    /// Absolute, unless the build asked for relative paths.
    pub path: String,
    /// [`crate::name_hash`] of the file's bytes when it was compiled, to notice later edits.
    pub digest: Option<u64>,
    /// A system or toolkit header that the build did not ask for.
    pub system: bool,
}

/// Code that was built without counters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NotMeasured {
    /// A source file's path or a function's name.
    pub what: String,
    pub reason: String,
}

impl NotMeasured {
    pub const MACHINE_CODE: &str = "it reached the driver as machine code";
    pub const NO_COUNTERS: &str = "it was compiled without `lanecount cc`, or at run time";
    pub const LEFT_OUT: &str = "its file is left out; name it with --include, or pytest's --cov";
    const NO_MCDC: &str = "MC/DC is not measured";

    /// For a decision whose lines and branches are measured.
    pub fn of_decision(path: &str, line: u32, why: &str) -> Self {
        Self { what: format!("{path}:{line}"), reason: format!("{}: {why}", Self::NO_MCDC) }
    }

    /// The path and the line, if it is of a decision.
    pub fn decision(&self) -> Option<(&str, u32)> {
        let (path, line) = self.what.rsplit_once(':').filter(|_| self.is_of_mcdc())?;
        Some((path, line.parse().ok()?))
    }

    fn is_of_mcdc(&self) -> bool {
        self.reason.starts_with(Self::NO_MCDC)
    }

    /// Whether lines of the project's are left out. Code that nobody has tried to count is mostly
    /// a library's.
    pub fn hides_own_lines(&self) -> bool {
        let untried = [Self::MACHINE_CODE, Self::NO_COUNTERS, Self::LEFT_OUT];
        !untried.contains(&&*self.reason) && !self.is_of_mcdc()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionMap {
    /// LLVM's profile name: mangled, after `FILE:` or `FILE;` if the function is local.
    pub name: String,
    /// LLVM's hash of the function's structure. 0 if no code was generated for it.
    pub hash: u64,
    pub kernel: bool,
    pub detail: Detail,
    /// Where this function's [`Site`] 0 is in the unit's [`super::SiteCounts`].
    pub first_site: u32,
    /// Each refers only to sites and to expressions before it.
    pub expressions: Vec<Expression>,
    pub entry: Count,
    pub shape: Shape,
}

impl FunctionMap {
    /// The last argument in the name of an instance that only an autotuner launches.
    pub const TRIAL: &str = "tuning>";
}

/// A place in a function that is measured. LLVM's counters come first, in their own order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Site(pub u32);

/// A number of lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Term {
    Zero,
    Site(Site),
    /// An index into [`FunctionMap::expressions`].
    Expression(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Expression {
    Add(Term, Term),
    Subtract(Term, Term),
}

/// How often something ran. Lanes can be derived; waves are known only where they were measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Count {
    pub lanes: Term,
    pub waves: Option<Site>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    /// Clang's coverage regions. A region's `file` indexes `files`, which indexes
    /// [`SourceMap::files`]: each macro expansion has an entry of its own.
    Regions { files: Vec<u32>, regions: Vec<Region> },
    /// A control-flow graph, entered at block 0.
    Blocks { blocks: Vec<Block>, lines: Vec<LineUse> },
    /// A function in the source for which the compiler produced nothing.
    NeverCompiled { file: u32, lines: Vec<u32> },
}

/// Lines and columns count from 1, columns in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    pub file: u32,
    pub start: Position,
    pub end: Position,
    pub kind: RegionKind,
    pub count: Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RegionKind {
    Code,
    /// A macro's use, whose text is the regions of `file`.
    Expansion {
        file: u32,
    },
    /// Left out by the preprocessor, or blank.
    Skipped,
    /// The space between two statements.
    Gap,
    /// A condition. The region's count is its true side.
    Branch {
        otherwise: Count,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    pub count: Count,
    pub successors: Vec<Edge>,
    /// The index in `lines` of the branch that ends the block.
    pub branch_line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    pub to: u32,
    /// `None` where what was measured does not determine it.
    pub count: Option<Count>,
}

/// One inlined copy of a source line. It ran as often as the busiest of its blocks, and the
/// line's count is the sum over its copies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineUse {
    pub file: u32,
    pub line: u32,
    pub blocks: Vec<u32>,
}
