//! What a merge promises beyond llvm-profdata.

use lanecount_profile::merge::{Failure, Input, Warning};
use lanecount_profile::{Flags, MAX_COUNT, Profile, Record, ValueCount, ValueKind};
use lanecount_testkit::{skip, workspace};

use crate::generate::{Features, Generator};
use crate::support::{BINARY_FORMATS, Folder, V10, V11, V13, V14, merge_on, sum_of, weighted};

#[test]
fn stages_order_threads_and_formats_do_not_change_the_sum() {
    for seed in 0..60 {
        let (mut generator, mut folder) = (Generator::new(seed, Features::ALL), Folder::new());
        let runs = generator.runs(9, 15);
        let weights: Vec<u64> = runs.iter().map(|_| generator.pick(&[1, 1, 7])).collect();
        let mut put_all = |format: &mut dyn FnMut() -> _| -> Vec<Input> {
            let put = |(run, &weight)| weighted(folder.put(run, format()), weight);
            runs.iter().zip(&weights).map(put).collect()
        };
        // Indexed files are merged record by record, raw ones as vectors.
        let at_once = merge_on(1, &put_all(&mut || V13)).profile;
        assert_eq!(merge_on(4, &put_all(&mut || V11)).profile, at_once, "seed {seed}");

        let mut inputs = put_all(&mut || generator.pick(&BINARY_FORMATS));
        while inputs.len() > 1 {
            generator.rng.shuffle(&mut inputs);
            let shard = inputs.split_off(generator.rng.usize(..inputs.len() - 1));
            inputs.push(folder.put(&sum_of(&shard), generator.pick(&[V13, V14])));
        }
        assert_eq!(sum_of(&inputs), at_once, "seed {seed}");
    }
}

#[test]
fn device_counts_add_up_by_unit() {
    let (mut generator, mut folder) = (Generator::new(1, Features::ALL), Folder::new());
    let runs = generator.runs(20, 3);
    let inputs: Vec<_> = runs.iter().map(|run| weighted(folder.put(run, V10), 2)).collect();
    let units = sum_of(&inputs).device.units;
    assert_eq!(units.len(), 3);
    for sum in units {
        let parts = runs.iter().map(|run| &run.device.units[0]).filter(|unit| unit.map == sum.map);
        let lanes = parts.clone().filter_map(|unit| unit.counts.lanes.first()).sum::<u64>();
        let full_waves = parts.filter_map(|unit| unit.counts.full_waves.get(1)).sum::<u64>();
        assert_eq!((sum.counts.lanes[0], sum.counts.full_waves[1]), (2 * lanes, 2 * full_waves));
    }
}

fn kernel(counts: &[u64], uniform: &[u64]) -> Profile {
    let (counts, uniform) = (counts.into(), uniform.into());
    let record = Record { name: "kern".into(), hash: 1, counts, uniform, ..Record::default() };
    Profile { records: vec![record], ..Profile::default() }
}

#[test]
fn nine_tenths_in_full_waves_is_uniform() {
    let record = &kernel(&[100, 100, 10, 19, 0], &[90, 89, 9, 17, 0]).records[0];
    assert_eq!(record.uniformity(), [true, false, true, false, true]);
}

#[test]
fn counts_without_wave_data_do_not_make_a_block_divergent() {
    let mut folder = Folder::new();
    let measured = folder.put(&kernel(&[64, 64], &[64, 0]), V11);
    let unmeasured = folder.put(&kernel(&[1000, 1000], &[]), V10);
    let record = &sum_of(&[unmeasured, measured]).records[0];
    assert_eq!((&record.counts[..], record.uniformity()), (&[1064, 1064][..], vec![true, false]));
}

#[test]
fn raw_counts_saturate() {
    let mut folder = Folder::new();
    let input = weighted(folder.put(&kernel(&[1 << 55, 1], &[]), V10), 200);
    let merged = merge_on(2, &vec![input; 3]);
    assert_eq!(merged.profile.records[0].counts, [MAX_COUNT, 600]);
    assert_eq!(merged.warnings, [Warning::Saturated { function: "kern".into() }]);
}

#[test]
fn every_value_gets_the_weight() {
    let mut folder = Folder::new();
    let inputs = [(8, 1), (16, 10)].map(|(value, weight)| {
        let mut profile = kernel(&[1], &[]);
        profile.records[0].values.push(ValueKind::MemorySize, vec![ValueCount { value, count: 2 }]);
        weighted(folder.put(&profile, V10), weight)
    });
    let expected = [ValueCount { value: 16, count: 20 }, ValueCount { value: 8, count: 2 }];
    assert_eq!(sum_of(&inputs).records[0].values.of(ValueKind::MemorySize), [expected]);
}

#[test]
fn builds_that_differ_only_in_a_hash_stay_apart() {
    let mut folder = Folder::new();
    let mut edited = kernel(&[5], &[]);
    edited.records[0].hash = 2;
    let inputs = [folder.put(&kernel(&[3], &[]), V10), folder.put(&edited, V10)];
    let sum = merge_on(1, &inputs).profile;
    let found: Vec<_> = sum.records.iter().map(|record| (record.hash, record.counts[0])).collect();
    assert_eq!(found, [(1, 3), (2, 5)]);
}

#[test]
fn the_earliest_input_wins_a_mismatch_on_any_thread() {
    let mut folder = Folder::new();
    let mut inputs = vec![folder.put(&kernel(&[1], &[]), V10)];
    inputs.extend((0..20).map(|_| folder.put(&kernel(&[5, 5], &[]), V13)));
    let merged = merge_on(8, &inputs);
    assert_eq!(merged.profile.records[0].counts, [1]);
    let warning = Warning::CountersDiffer { path: inputs[1].path.clone(), function: "kern".into() };
    assert_eq!(merged.warnings, [warning]);
}

#[test]
fn more_programs_than_stay_open_lose_nothing() {
    let modules = (0..1100).flat_map(|number| {
        let mut module = kernel(&[number], &[]);
        module.records[0].hash = number;
        module.to_bytes(V10)
    });
    let mut folder = Folder::new();
    let input = folder.put_bytes(&modules.collect::<Vec<_>>());
    let records = sum_of(&vec![input; 3]).records;
    assert_eq!(records.len(), 1100);
    assert!(records.iter().all(|record| record.counts == [3 * record.hash]));
}

#[test]
fn a_file_that_is_damaged_at_its_end_adds_nothing() {
    let mut folder = Folder::new();
    let whole = kernel(&[7], &[]).to_bytes(V10);
    let mut nameless = whole.clone();
    nameless[128] ^= 1;
    let inputs = [folder.put_bytes(&[&whole[..], &nameless].concat()), folder.put_bytes(&whole)];
    let merged = merge_on(1, &inputs);
    assert!(matches!(merged.failures[..], [Failure::Unreadable(_)]), "{:?}", merged.failures);
    assert_eq!(merged.profile.records[0].counts, [7]);
}

#[test]
fn mixed_layouts_get_a_warning() {
    let mut folder = Folder::new();
    let inputs = [Flags::IR | Flags::ENTRY_FIRST, Flags::IR]
        .map(|flags| folder.put(&Profile { flags, ..kernel(&[1], &[]) }, V10));
    let [first, second] = inputs.clone().map(|input| input.path);
    assert_eq!(merge_on(2, &inputs).warnings, [Warning::MixedLayouts { first, second }]);
}

/// The `.profdata` files there were made by LLVM's own writers.
#[test]
fn uniformity_bits_equal_llvm_23s() {
    let folder = workspace().join("../shared/profiles");
    if !folder.exists() {
        return skip("there is no shared/profiles beside the checkout");
    }
    let cases: [(&[&str], _, &str); 5] = [
        (&["a.v10.profraw"], V13, "a.v13.profdata"),
        (&["a.v11.profraw"], V14, "a.v14.profdata"),
        (&["b.v11.profraw"], V14, "b.v14.profdata"),
        (&["a.v11.profraw", "b.v11.profraw"], V14, "raw-a-b.v14.profdata"),
        (&["a.v14.profdata", "b.v14.profdata"], V14, "indexed-a-b.v14.profdata"),
    ];
    for (names, format, expected) in cases {
        let inputs: Vec<_> = names.iter().map(|name| Input::new(folder.join(name))).collect();
        let ours = sum_of(&inputs).to_bytes(format);
        let theirs = std::fs::read(folder.join(expected)).unwrap();
        // Our extension block may follow.
        assert!(ours.starts_with(&theirs), "{expected}");
    }
}
