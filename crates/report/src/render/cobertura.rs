//! Cobertura XML: one package a folder and one class a file, with both sides summed.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::SystemTime;

use askama::Template;

use super::words::printable;
use crate::model::{Coverage, Ratio, Report, Tally, Totals, arm_ratio};

#[derive(Template)]
#[template(path = "cobertura.xml")]
struct Document<'a> {
    sampling_label: Option<String>,
    root: String,
    timestamp: u64,
    totals: Totals,
    packages: BTreeMap<String, Vec<Class<'a>>>,
}

struct Class<'a> {
    path: String,
    coverage: Cow<'a, Coverage>,
    totals: Totals,
}

pub fn render(report: &Report) -> String {
    let mut packages: BTreeMap<String, Vec<Class>> = BTreeMap::new();
    for file in &report.files {
        let (path, coverage) = (printable(&file.name), file.exported());
        let folder = path.rsplit_once('/').map_or(".", |(folder, _)| folder).to_owned();
        let class = Class { path, totals: coverage.totals(), coverage };
        packages.entry(folder).or_default().push(class);
    }
    let document = Document {
        sampling_label: report.notes.sampling_label(),
        root: printable(&report.root.to_string_lossy()),
        timestamp: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
        totals: package_totals(packages.values().flatten()),
        packages,
    };
    format!("{document}\n")
}

impl Class<'_> {
    fn conditions(&self, line: &u32) -> Ratio {
        arm_ratio(self.coverage.arms_on(*line))
    }
}

fn package_totals<'a>(classes: impl IntoIterator<Item = &'a Class<'a>>) -> Totals {
    classes.into_iter().map(|class| class.totals).sum()
}

/// Cobertura takes nothing to cover for fully covered.
fn rate(ratio: &Ratio) -> f64 {
    (ratio.covered * 10_000).checked_div(ratio.total).map_or(1.0, |rate| rate as f64 / 10_000.0)
}

/// Jenkins and Sonar read this into 32 bits.
fn hits(tally: &Tally) -> u64 {
    tally.hits().min(i32::MAX as u64)
}
