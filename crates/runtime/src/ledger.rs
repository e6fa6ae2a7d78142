//! Books counts to the test that is running, under `run --per-test`.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use lanecount_profile::device::{SiteCounts, SparseCounts, Test, TestCounts, Unit};
use lanecount_profile::journal;

use crate::ffi::Host;

/// `None` unless each test's counts are wanted.
static PROCESS: LazyLock<Option<Test>> = LazyLock::new(|| {
    std::env::var_os(Test::SWITCH_VARIABLE).filter(|it| !it.is_empty() && it != "0")?;
    let words: Vec<String> = std::env::args_os().map(|it| it.to_string_lossy().into()).collect();
    let name = std::env::var_os(Test::NAME_VARIABLE).filter(|name| !name.is_empty());
    Some(of_process(name.map(|name| name.to_string_lossy().into()), &words))
});

static CASE: Mutex<String> = Mutex::new(String::new());

fn of_process(name: Option<String>, words: &[String]) -> Test {
    let filter = words.iter().rev().find_map(|word| word.strip_prefix("--gtest_filter="));
    let is_one_case = |it: &&str| !it.contains(['*', '?', ':', '-']);
    let program = words.first().and_then(|path| Path::new(path).file_name()?.to_str());
    let arguments = words.iter().skip(1).filter(|word| !word.starts_with("--gtest_"));
    let command: Vec<&str> = program.into_iter().chain(arguments.map(String::as_str)).collect();
    Test {
        command: name.unwrap_or_else(|| command.join(" ")),
        case: filter.filter(is_one_case).unwrap_or_default().into(),
    }
}

/// Whether GoogleTest may run more than one case in this process.
pub fn wants_cases() -> bool {
    PROCESS.as_ref().is_some_and(|test| test.case.is_empty())
}

pub fn set_case(case: String) {
    CASE.lock().into_iter().for_each(|mut it| it.clone_from(&case));
}

fn running_test() -> Option<Test> {
    let mut test = PROCESS.clone()?;
    // In a fork, the lock's holder may be gone.
    if let Ok(case) = CASE.try_lock()
        && test.case.is_empty()
    {
        test.case.clone_from(&case);
    }
    Some(test)
}

/// A unit with all its counts so far.
pub struct Balance {
    pub key: u64,
    pub version_word: u64,
    pub sites: u32,
    pub unit: Unit,
}

#[derive(Default)]
pub struct Ledger {
    accounts: BTreeMap<u64, Account>,
    journal: Option<PathBuf>,
}

#[derive(Default)]
struct Account {
    booked: SiteCounts,
    tests: TestCounts,
    is_in_journal: bool,
}

impl Ledger {
    /// Gives the running test all that is new in `unit`, and the unit the counts of all its tests.
    pub fn complete(&mut self, key: u64, unit: &mut Unit) {
        if let Some(test) = running_test() {
            let account = self.accounts.entry(key).or_default();
            account.book(&test, unit.counts.clone());
            unit.tests.clone_from(&account.tests);
        }
    }

    /// For the end of a test. What is new also goes to the journal, where a crash cannot take it.
    pub fn close_test(&mut self, units: impl Iterator<Item = Balance>, side: &str, host: &Host) {
        let Some(test) = running_test() else { return };
        let mut entries = Vec::new();
        for Balance { key, version_word, sites, unit } in units {
            let Unit { map, counts, mut history, .. } = unit;
            let account = self.accounts.entry(key).or_default();
            let counts = account.book(&test, counts);
            if counts.is_empty() {
                continue;
            }
            if !std::mem::replace(&mut account.is_in_journal, true) {
                history.last_run = host.started;
                entries.extend(
                    journal::Entry::Unit { key, version_word, sites, map, history }.encode(),
                );
            }
            entries.extend(journal::Entry::Counts { key, test: test.clone(), counts }.encode());
        }
        if entries.is_empty() {
            return;
        }
        let name = || host.file_names().device_file(&format!("{}{side}", journal::PREFIX), 0);
        self.journal = self.journal.take().or_else(name);
        // It is not kept open, since programs close what they do not know. If this fails, the
        // profile still gets the counts.
        let open = |path| File::options().create(true).append(true).open(path).ok();
        let _ = self.journal.as_ref().and_then(open).map(|mut file| file.write_all(&entries));
    }

    /// Call this before a profile is written, which will hold the same counts.
    pub fn remove_journal(&mut self) {
        let _ = self.journal.take().map(std::fs::remove_file);
        self.accounts.values_mut().for_each(|account| account.is_in_journal = false);
    }

    /// For when the counts start from nothing again.
    pub fn clear(&mut self) {
        self.remove_journal();
        self.accounts.clear();
    }
}

impl Account {
    /// Returns what is new.
    fn book(&mut self, test: &Test, now: SiteCounts) -> SparseCounts {
        if now == self.booked {
            return SparseCounts::default();
        }
        let new = SparseCounts::between(&self.booked, &now);
        self.booked = now;
        match self.tests.entry(test.clone()) {
            Entry::Occupied(mut counts) => counts.get_mut().add(&new, 1),
            Entry::Vacant(empty) if !new.is_empty() => _ = empty.insert(new.clone()),
            Entry::Vacant(_) => {}
        }
        new
    }
}

#[test]
fn a_process_is_named_by_its_runner_its_one_case_or_its_command() {
    let name = |given: Option<&str>, words: &str| {
        let words: Vec<String> = words.split(' ').map(String::from).collect();
        of_process(given.map(String::from), &words).name().to_owned()
    };
    assert_eq!(name(Some("small"), "/bin/sort 3"), "small");
    assert_eq!(name(None, "/bin/sort 3 --gtest_filter=A.*"), "sort 3");
    assert_eq!(name(None, "/bin/sort --gtest_filter=Sizes/A.b/0"), "Sizes/A.b/0");
}
