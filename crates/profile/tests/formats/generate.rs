//! Seeded random programs, and runs of them.

use fastrand::Rng;
use lanecount_profile::device::{Launches, Mode, PackedMap, SiteCounts, SourceMap, Unit};
use lanecount_profile::{Flags, Profile, Record, ValueCount, ValueKind, name_hash};

const VTABLES: [&str; 3] = ["_ZTV1A", "_ZTV1B", "_ZTV1C"];

/// What the programs of one test may contain.
#[derive(Clone, Copy, Default)]
pub struct Features {
    pub values: bool,
    pub vtables: bool,
    /// One name with several hashes.
    pub namesakes: bool,
    /// Wave data and device counts, in some runs.
    pub device: bool,
}

impl Features {
    pub const HOST: Self = Self { values: true, vtables: true, namesakes: true, device: false };
    pub const ALL: Self = Self { device: true, ..Self::HOST };
}

pub struct Generator {
    pub rng: Rng,
    features: Features,
    flags: Flags,
}

impl Generator {
    pub fn new(seed: u64, features: Features) -> Self {
        let flags = [
            Flags::default(),
            Flags::IR,
            Flags::IR | Flags::ENTRY_FIRST | Flags::LOOP_ENTRIES,
            Flags::IR | Flags::CONTEXT_SENSITIVE,
        ];
        Self { rng: Rng::with_seed(seed), features, flags: flags[seed as usize % flags.len()] }
    }

    /// A profile whose counts are all 0. Programs overlap in their functions, as if they shared a
    /// library.
    pub fn program(&mut self, max_functions: usize) -> Profile {
        let mut numbers: Vec<u64> = (0..max_functions as u64).collect();
        self.rng.shuffle(&mut numbers);
        numbers.truncate(self.rng.usize(1..=max_functions));
        let records = numbers.into_iter().map(|number| self.function(number)).collect();
        let mut program = Profile { flags: self.flags, records, ..Profile::default() };
        program.binary_ids.insert((0..self.rng.usize(1..22)).map(|_| self.rng.u8(..)).collect());
        if self.features.vtables {
            program.vtable_names.extend(VTABLES.map(Into::into));
        }
        program
    }

    /// The same for one number in every program.
    fn function(&self, number: u64) -> Record {
        let mut rng = Rng::with_seed(number);
        let name_number = if self.features.namesakes && number % 7 == 1 { 0 } else { number };
        let mut name = format!("_Z{name_number}f").into_bytes();
        if name_number % 5 == 4 {
            name.splice(..0, *b"src/caf\xe9 1.cpp;");
        }
        let hash_bits = if self.flags.contains(Flags::CONTEXT_SENSITIVE) { 61 } else { 60 };
        let mut record = Record {
            name: name.into(),
            hash: rng.u64(..1 << hash_bits),
            counts: vec![0; rng.usize(1..20)],
            bitmap: vec![0; if rng.u8(..4) == 0 { rng.usize(1..12) } else { 0 }],
            ..Record::default()
        };
        let has_kind = [self.features.values, self.features.values, self.features.vtables];
        for kind in ValueKind::ALL.into_iter().filter(|&kind| has_kind[kind as usize]) {
            (3..rng.usize(..6)).for_each(|_| record.values.push(kind, Vec::new()));
        }
        record
    }

    pub fn run(&mut self, program: &Profile) -> Profile {
        let mut run = program.clone();
        let has_waves = self.features.device && self.rng.u8(..4) > 0;
        for record in &mut run.records {
            if self.rng.u8(..3) > 0 {
                record.counts.fill_with(|| self.count());
                self.rng.fill(&mut record.bitmap);
                for kind in ValueKind::ALL {
                    record.values.of_mut(kind).fill_with(|| self.site(kind, program));
                }
            }
            if has_waves {
                let nearly_all = |&count: &u64| count - self.rng.u64(..=count / 5);
                record.uniform = record.counts.iter().map(nearly_all).collect();
                record.wave_size = 32 << self.rng.u8(..2);
            }
        }
        if self.features.device {
            run.device.programs.insert(format!("/bin/{}", self.rng.u8(..3)));
            run.device.units.push(self.unit());
            if self.rng.bool() {
                let launches = Launches { count: self.rng.u64(..9), lanes: self.rng.u64(..) };
                run.device.launches.insert(format!("kernel{}", self.rng.u8(..3)), launches);
            }
        }
        run
    }

    fn count(&mut self) -> u64 {
        let bits = [0, 2, 8, 20, 40][self.rng.usize(..5)];
        self.rng.u64(..1 << bits)
    }

    /// The most frequent value first, as merged profiles have them.
    fn site(&mut self, kind: ValueKind, program: &Profile) -> Vec<ValueCount> {
        let mut values: Vec<u64> = match kind {
            ValueKind::CallTarget => {
                program.records.iter().take(4).map(|record| name_hash(&record.name)).collect()
            }
            ValueKind::MemorySize => vec![1, 2, 8, 9, 513],
            ValueKind::VTable => VTABLES.map(|name| name_hash(name.as_bytes())).into(),
        };
        values.push(0);
        values.sort_unstable();
        values.dedup();
        self.rng.shuffle(&mut values);
        values.truncate(self.rng.usize(..5));
        let mut site: Vec<_> =
            values.into_iter().map(|value| ValueCount { value, count: 1 + self.count() }).collect();
        site.sort_by_key(|entry| std::cmp::Reverse(entry.count));
        site
    }

    fn unit(&mut self) -> Unit {
        let map = SourceMap {
            build: None,
            target: format!("sm_{}0", self.rng.u8(7..10)),
            wave_size: 32,
            mode: Mode::Coverage,
            sample_bits: 0,
            files: Vec::new(),
            functions: Vec::new(),
            not_measured: Vec::new(),
        };
        let mut counts = || (0..self.rng.u8(..5)).map(|_| self.count()).collect();
        let counts = SiteCounts { lanes: counts(), waves: counts(), full_waves: counts() };
        Unit::new(PackedMap::pack(&map), counts)
    }

    /// Runs of a few programs, in no order.
    pub fn runs(&mut self, count: usize, max_functions: usize) -> Vec<Profile> {
        let programs: Vec<_> = (0..3).map(|_| self.program(max_functions)).collect();
        let mut run = || {
            let program = &programs[self.rng.usize(..programs.len())];
            self.run(program)
        };
        (0..count).map(|_| run()).collect()
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }
}
