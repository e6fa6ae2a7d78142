//! The map of the marks that outlive a crash.
//!
//! A thread that crashes leaves in the middle of a block, so no count follows from another. Each
//! stretch of code up to a call gets a mark of its own.

use lanecount_profile::device::{
    Block, Count, Detail, FunctionMap, LineUse, Marks, PackedMap, Shape, Site, SourceMap, Term,
};

#[derive(Default)]
pub struct MarkMap {
    functions: Vec<FunctionMap>,
    count: u32,
}

impl MarkMap {
    /// The blocks of `lines` are the function's stretches. Returns the mark of the first.
    pub fn add(&mut self, function: &FunctionMap, stretches: u32, lines: Vec<LineUse>) -> u32 {
        let count = |stretch| Count { lanes: Term::Site(Site(stretch)), waves: None };
        let block =
            |stretch| Block { count: count(stretch), successors: Vec::new(), branch_line: None };
        let first_site = self.count;
        self.count += stretches;
        self.functions.push(FunctionMap {
            name: function.name.clone(),
            detail: Detail::Hits,
            first_site,
            expressions: Vec::new(),
            entry: count(0),
            shape: Shape::Blocks { blocks: (0..stretches).map(block).collect(), lines },
            ..*function
        });
        first_site
    }

    /// For a function whose own sites get a mark each, and whose counts need no subtraction.
    pub fn add_sites(&mut self, function: &FunctionMap, sites: u32) {
        self.functions.push(FunctionMap {
            detail: Detail::Hits,
            first_site: self.count,
            ..function.clone()
        });
        self.count += sites;
    }

    /// `counted` is the map of the unit's counters.
    pub fn finish(self, counted: &SourceMap) -> Marks {
        let mut map = SourceMap { functions: self.functions, sample_bits: 0, ..counted.clone() };
        map.build.iter_mut().for_each(|build| build.decisions = None);
        Marks { count: self.count, map: PackedMap::pack(&map) }
    }
}
