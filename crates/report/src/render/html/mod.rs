//! A folder of pages that open from disk: an overview, and one page for each source file.

mod overview;
mod source_page;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lanecount_profile::name_hash;
use rayon::prelude::*;

use super::{save, words};
use crate::model::{File, Instance, Occupancy, Report};
use crate::{Diff, Error};

const ASSETS: [(&str, &str); 2] = [
    ("report.css", include_str!("../../../templates/report.css")),
    ("report.js", include_str!("../../../templates/report.js")),
];

pub fn write(report: &Report, diff: Option<&Diff>, folder: &Path) -> Result<(), Error> {
    fs_err::create_dir_all(folder.join("files"))?;
    for (name, text) in ASSETS {
        save(&folder.join(name), text)?;
    }
    let findings = diff.map(|diff| words::findings(report, diff)).unwrap_or_default();
    let scale = source_page::Scale::of(report);
    let write_pages = || {
        report.files.par_iter().try_for_each_init(String::new, |page, file| {
            page.clear();
            source_page::render(page, report, file, &findings, scale);
            save(&folder.join(page_of(file)), page)
        })
    };
    let (overview, written) = rayon::join(|| overview::render(report, diff), write_pages);
    written?;
    save(&folder.join("index.html"), &overview)?;

    // The pages of an earlier report would pass for this one's.
    let pages: HashSet<PathBuf> = report.files.iter().map(|it| folder.join(page_of(it))).collect();
    for entry in fs_err::read_dir(folder.join("files"))? {
        let path = entry?.path();
        if is_page(&path) && !pages.contains(&path) {
            fs_err::remove_file(path)?;
        }
    }
    Ok(())
}

fn is_page(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_hash = |it: &str| it.len() == 12 && it.bytes().all(|byte| byte.is_ascii_hexdigit());
    matches!(name.split('.').collect::<Vec<_>>()[..], [_, hash, "html"] if is_hash(hash))
}

/// Safe in a URL as it is. It depends on the file's path alone, so that links last.
fn page_of(file: &File) -> String {
    let base_name = file.path.file_name().unwrap_or_default().to_string_lossy();
    let safe: String = base_name
        .chars()
        .take(64)
        .map(|it| if it.is_ascii_alphanumeric() { it } else { '_' })
        .collect();
    format!("files/{safe}.{:012x}.html", name_hash(file.path.as_os_str().as_encoded_bytes()) >> 16)
}

fn anchor_of(instance: &Instance) -> String {
    format!(
        "I{:012x}",
        name_hash(format!("{} {}", instance.symbol, instance.target).as_bytes()) >> 16
    )
}

/// The widths of an occupancy bar's parts, as CSS variables.
fn bar_style(occupancy: &Occupancy) -> String {
    let busy = occupancy.share() * 100.0;
    let inherited = occupancy.lost_to_launch.saturating_add(occupancy.lost_to_caller);
    let inherited = (100.0 - busy) * inherited as f64 / occupancy.lost.max(1) as f64;
    format!("--busy:{busy:.0}%;--entry:{inherited:.0}%")
}
