//! A device profile written by hand, so that a test can state any map and any counts.

use lanecount_profile::device::{
    Block, Count, Detail, DeviceCounts, Edge, FunctionMap, LineUse, Mode, PackedMap, Shape, Site,
    SiteCounts, SourceFile, SourceMap, Term, Unit,
};
use lanecount_profile::raw::{self, Version};
use lanecount_profile::{Profile, name_hash};

use crate::project::Project;

pub const SOURCE: &str = "\
__global__ void pick(int* x) {
  if (threadIdx.x % 4 == 0)
    x[0] = 1;
  if (x[1])
    x[2] = 2;
}
";

/// Lanes, waves and full waves, for the entry, line 3, line 4, line 5, the end, and the edge that
/// passes line 3 by.
pub type Counts = [[u64; 3]; 6];

/// Two full waves of 32, in which line 5 never runs.
pub const TWO_WAVES: Counts = [[64, 2, 2], [16, 2, 0], [64, 2, 2], [0; 3], [64, 2, 2], [48, 2, 0]];

pub struct Sample {
    pub map: SourceMap,
    pub counts: Counts,
    pub missing: Vec<String>,
}

impl Sample {
    /// Also writes `source` to `name`. Its lines must be those of [`SOURCE`].
    pub fn of(project: &Project, name: &str, source: &[u8]) -> Self {
        project.write(name, source);
        let path = project.path(name).to_str().unwrap().to_owned();
        let map = SourceMap {
            build: None,
            target: "sm_90".into(),
            wave_size: 32,
            mode: Mode::Coverage,
            sample_bits: 0,
            files: vec![SourceFile { path, digest: Some(name_hash(source)), system: false }],
            functions: vec![function()],
            not_measured: Vec::new(),
        };
        Self { map, counts: TWO_WAVES, missing: Vec::new() }
    }

    pub fn new(project: &Project) -> Self {
        Self::of(project, "k.cu", SOURCE.as_bytes())
    }

    pub fn graph(&mut self) -> (&mut Vec<Block>, &mut Vec<LineUse>) {
        let Shape::Blocks { blocks, lines } = &mut self.map.functions[0].shape else { panic!() };
        (blocks, lines)
    }

    pub fn bytes(&self, version: Version) -> Vec<u8> {
        let [lanes, waves, full_waves] =
            [0, 1, 2].map(|kind| self.counts.map(|it| it[kind]).into());
        let counts = SiteCounts { lanes, waves, full_waves };
        let device = DeviceCounts {
            missing: self.missing.iter().cloned().collect(),
            units: vec![Unit::new(PackedMap::pack(&self.map), counts)],
            ..DeviceCounts::default()
        };
        raw::write(&Profile { device, ..Profile::default() }, version)
    }

    pub fn save(&self, project: &Project, name: &str) {
        project.write(name, self.bytes(Version::V10));
    }
}

/// A project with `k.cu` and its profile `k.profraw`.
pub fn project() -> Project {
    let project = Project::new();
    Sample::new(&project).save(&project, "k.profraw");
    project
}

fn function() -> FunctionMap {
    let count = |site| Count { lanes: Term::Site(Site(site)), waves: Some(Site(site)) };
    let block = |site, edges: &[(u32, u32)], branch_line| Block {
        count: count(site),
        successors: edges.iter().map(|&(to, site)| Edge { to, count: Some(count(site)) }).collect(),
        branch_line,
    };
    let blocks = vec![
        block(0, &[(1, 1), (2, 5)], Some(1)),
        block(1, &[(2, 1)], None),
        block(2, &[(3, 3), (4, 4)], Some(3)),
        block(3, &[(4, 3)], None),
        block(4, &[], None),
    ];
    let line_use = |(line, block)| LineUse { file: 0, line, blocks: vec![block] };
    let lines = (1..).zip([0, 0, 1, 2, 3, 4]).map(line_use).collect();
    FunctionMap {
        name: "_Z4pickPi".into(),
        hash: 1,
        kernel: true,
        detail: Detail::Waves,
        first_site: 0,
        expressions: Vec::new(),
        entry: count(0),
        shape: Shape::Blocks { blocks, lines },
    }
}
