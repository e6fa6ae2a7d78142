//! Chooses the tests that some lines, or a branch's changes, need.
//!
//! Where the counts cannot tell, more tests are chosen and never fewer.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;
use std::str::FromStr;

use lanecount_profile::device::Test;
use lanecount_profile::{name_hash, real_path};

use crate::Error;
use crate::assemble::some_of;
use crate::git::{Branch, FileChange};
use crate::model::{Coverage, File, Report};
use crate::source::SourceState;

const SOURCE_EXTENSIONS: &str = "c cc cpp cxx cu cuh h hh hip hpp hxx inc inl ipp tpp";

/// Lines of a file, written `FILE`, `FILE:LINE` or `FILE:FIRST-LAST`.
#[derive(Clone, Debug)]
pub struct Lines {
    path: PathBuf,
    numbers: RangeInclusive<u32>,
}

impl FromStr for Lines {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let split = || {
            let (path, numbers) = text.rsplit_once(':')?;
            let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
            Some((path, first.parse().ok()?..=last.parse().ok()?))
        };
        let (path, numbers) = split().unwrap_or((text, 1..=u32::MAX));
        if numbers.is_empty() {
            Err("the first line is after the last")
        } else {
            Ok(Self { path: path.into(), numbers })
        }
    }
}

pub struct TestChoice<'a> {
    report: &'a Report,
    chosen: BTreeSet<u32>,
    pub warnings: Vec<String>,
}

impl Report {
    /// It starts with no test. The report must have been loaded with each test's lines.
    pub fn choose_tests(&self) -> Result<TestChoice<'_>, Error> {
        if self.notes.tests.is_empty() {
            return Err(Error::NoTests);
        }
        let lost = self
            .notes
            .missing
            .first()
            .map(|loss| format!("tests whose counts were lost may be left out: {loss}"));
        let sampled = self.notes.sampling_label();
        Ok(TestChoice {
            report: self,
            chosen: BTreeSet::new(),
            warnings: lost.into_iter().chain(sampled).collect(),
        })
    }
}

impl<'a> TestChoice<'a> {
    pub fn add_all(&mut self) {
        self.chosen.extend(0..self.report.notes.tests.len() as u32);
    }

    /// Adds the tests that ran any of these lines.
    pub fn add_lines(&mut self, Lines { path, numbers }: &Lines) -> Result<(), Error> {
        let file = self.report.file_at(&real_path(path));
        let file = file.ok_or_else(|| Error::file(path, "has no counts in these profiles"))?;
        if file.source == SourceState::Edited {
            self.warnings.push(format!(
                "{} was edited after the build, so line numbers are those of the old text",
                file.name
            ));
        }
        file.sides().for_each(|(_, coverage)| self.add(coverage, numbers.clone()));
        Ok(())
    }

    /// The profiles may be of the changed sources, or of those that the branch started from.
    pub fn add_changes(&mut self, revision: &str) -> Result<(), Error> {
        let (report, mut unknown) = (self.report, Vec::new());
        let branch = Branch::since(revision, &report.root)?;
        for FileChange { old_name, new_name, old_lines, new_lines } in branch.changes()? {
            let find = |name: &Option<String>| report.file_at(&branch.path(name.as_ref()?));
            if let Some(file) = find(&new_name).filter(|it| it.source == SourceState::Current) {
                self.add_edits(file, &new_lines);
            } else if let Some((file, name)) = find(&old_name).zip(old_name.as_ref())
                && file.digest == Some(name_hash(&branch.old_text(name)?))
            {
                self.add_edits(file, &old_lines);
            } else if let Some(file) = find(&new_name).or(find(&old_name)) {
                self.add_file(file);
            } else {
                unknown.extend(new_name.or(old_name).filter(|name| is_source(name)));
            }
        }
        for path in branch.untracked()? {
            report.file_at(&path).into_iter().for_each(|file| self.add_file(file));
        }
        if !unknown.is_empty() {
            self.warnings.push(format!(
                "every test is listed, since these have changed and have no counts: {}",
                some_of(unknown)
            ));
            self.add_all();
        }
        Ok(())
    }

    fn add(&mut self, coverage: &Coverage, lines: RangeInclusive<u32>) {
        let later = &coverage.tests[coverage.tests.partition_point(|it| it.0 < *lines.start())..];
        self.chosen.extend(later.iter().take_while(|it| it.0 <= *lines.end()).map(|it| it.1));
    }

    fn add_file(&mut self, file: &File) {
        file.sides().for_each(|(_, coverage)| self.add(coverage, 1..=u32::MAX));
    }

    /// A line without counts needs the tests of its function, or outside functions those of its file.
    fn add_edits(&mut self, file: &File, edits: &[Range<u32>]) {
        let with_neighbours =
            |it: &Range<u32>| if it.is_empty() { it.start..it.start + 2 } else { it.clone() };
        for line in edits.iter().flat_map(with_neighbours) {
            let mut is_placed = false;
            for (_, coverage) in file.sides() {
                let function = || coverage.function_at(line).map(|it| it.start.line..=it.last_line);
                if let Some(lines) = coverage.line(line).map(|_| line..=line).or_else(function) {
                    self.add(coverage, lines);
                    is_placed = true;
                }
            }
            if !is_placed {
                return self.add_file(file);
            }
        }
    }

    pub fn chosen(&self) -> impl Iterator<Item = &'a Test> {
        self.chosen.iter().map(|&index| &self.report.notes.tests[index as usize])
    }

    /// The tests that are known not to be needed. What a program or a suite does for all its cases
    /// makes them all needed.
    pub fn needless(&self) -> impl Iterator<Item = &'a Test> {
        let chosen: BTreeSet<(&str, &str)> =
            self.chosen().map(|it| (&*it.command, &*it.case)).collect();
        self.report.notes.tests.iter().filter(move |test| {
            let suite = test
                .case
                .split_once('.')
                .map(|(suite, _)| format!("{suite}.*"))
                .unwrap_or_default();
            ["", &suite, &test.case].iter().all(|&case| !chosen.contains(&(&*test.command, case)))
        })
    }

    /// A filter that leaves out the needless cases, so that new ones run too.
    pub fn googletest_filter(&self) -> String {
        let needless: BTreeSet<&Test> = self.needless().collect();
        let needed = self.report.notes.tests.iter().filter(|test| !needless.contains(test));
        // Two programs may have a case of one name.
        let needed: BTreeSet<&str> = needed.map(|test| &*test.case).collect();
        let cases = needless.iter().map(|test| &*test.case);
        let cases = cases.filter(|it| !it.is_empty() && !it.ends_with('*') && !needed.contains(it));
        format!("*-{}", Vec::from_iter(cases.collect::<BTreeSet<_>>()).join(":"))
    }

    /// For `ctest -I`: the numbers of all that are not known to be needless. `names` are in ctest's order.
    pub fn ctest_numbers(&self, names: &[String]) -> String {
        let known: BTreeSet<&str> = self.report.notes.tests.iter().map(|it| &*it.command).collect();
        let chosen: BTreeSet<&str> = self.chosen().map(|it| &*it.command).collect();
        let needed =
            (1..).zip(names).filter(|(_, it)| chosen.contains(&***it) || !known.contains(&***it));
        needed.fold("0,0,0".into(), |list, (number, _): (u32, _)| list + &format!(",{number}"))
    }
}

fn is_source(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, ending)| SOURCE_EXTENSIONS.split(' ').any(|it| it == ending))
}
