//! Writes down what has no counters: source that was never compiled, and kernels not measured.

use std::collections::BTreeSet;
use std::path::Path;

use lanecount_counting::{FileRole, Files};
use lanecount_profile::device::{Manifest, Mode, NotMeasured, Shape, SourceMap};
use lanecount_profile::{Profile, find_profiles, raw, write_atomically};

use crate::outline::Outline;
use crate::session::Gap;
use crate::{Result, Session};

/// The reason of a kernel that was compiled from a file that is not measured. It is listed if it ran.
const LEFT_OUT: &str = "left out";
/// The reason of a kernel that was given counters. It is listed if a fault may have taken them unread.
const COUNTED: &str = "counted";
const LOST: &str = "it was compiled, but its counts are among those that are missing";

impl Session {
    /// Replaces what an earlier call wrote, and returns the folder of the run's profiles.
    pub fn settle(&self) -> Result<&Path> {
        let notes = String::from_utf8_lossy(&fs_err::read(self.folder.join("gaps"))?).into_owned();
        let (others, has_losses) = self.maps_of_profiles()?;
        let compiled: BTreeSet<(&str, u32)> = others.iter().flat_map(first_lines).collect();
        let is_read = |id: &str| {
            let outline = Outline::read(&self.folder.join("outlines").join(id));
            outline.map_or(true, |outline| compiled.contains(&outline.place()))
        };
        let gaps = notes.lines().filter_map(Gap::parse).filter_map(|gap| match gap.reason {
            COUNTED => (has_losses && !is_read(gap.outline)).then_some(Gap { reason: LOST, ..gap }),
            _ => Some(gap),
        });
        let gaps: Vec<Gap> = gaps.collect();

        let mut files = Files::new(&|_| FileRole::Measured);
        let mut functions = Vec::new();
        let mut ids: Vec<_> = fs_err::read_dir(self.folder.join("outlines"))?.flatten().collect();
        ids.sort_by_key(fs_err::DirEntry::file_name);
        // A function that ran without counters must not pass for one that did not run.
        for id in ids.iter().filter(|id| gaps.iter().all(|gap| gap.outline != id.file_name())) {
            let outline = Outline::read(&id.path())?;
            let (file, detail) = (files.index(&outline.path), self.stored.settings.detail);
            functions.push(match compiled.contains(&outline.place()) {
                true => outline.declaration(file, detail),
                false => outline.uncompiled(file, detail),
            });
        }
        let map = SourceMap {
            target: others.first().map_or("ptx", |map| &map.target).into(),
            wave_size: 32,
            mode: Mode::Coverage,
            sample_bits: 0,
            files: files.into_list(),
            functions,
            build: None,
            not_measured: not_measured(&gaps, &others),
        };
        if !map.functions.is_empty() || !map.not_measured.is_empty() {
            let mut profile = Profile::default();
            profile.device.units.push(Manifest::of_map(&map, 10).unit(None));
            let path = self.stored.profiles.join(format!("ptx.{}.profraw", self.stored.token));
            write_atomically(path, raw::write(&profile, raw::Version::V10))?;
        }
        Ok(&self.stored.profiles)
    }

    /// And whether any counts are missing. What cannot be read is left for `report` to name.
    fn maps_of_profiles(&self) -> Result<(Vec<SourceMap>, bool)> {
        let (mut maps, mut has_losses) = (Vec::new(), false);
        for profile in find_profiles(&self.stored.profiles)?.iter().flat_map(Profile::read) {
            has_losses |= !profile.device.missing.is_empty();
            maps.extend(profile.device.units.iter().flat_map(|unit| unit.map.unpack()));
        }
        maps.retain(|map| map.functions.iter().any(|function| function.hash != 0));
        Ok((maps, has_losses))
    }
}

/// Where each function with counters starts.
fn first_lines(map: &SourceMap) -> impl Iterator<Item = (&str, u32)> {
    map.functions.iter().filter(|function| function.hash != 0).filter_map(|function| {
        let Shape::Blocks { lines, .. } = &function.shape else { return None };
        let first = lines.first()?;
        Some((map.files.get(first.file as usize)?.path.as_str(), first.line))
    })
}

/// A kernel that `lanecount cc` built reaches the driver as machine code too, and is measured.
fn not_measured(gaps: &[Gap], others: &[SourceMap]) -> Vec<NotMeasured> {
    let counted =
        others.iter().flat_map(|map| &map.functions).filter(|function| function.hash != 0);
    let counted = counted.filter_map(|function| function.name.rsplit([':', ';']).next());
    let counted = counted.filter_map(|name| name.split('<').next());
    let (left_out, gaps): (Vec<&Gap>, Vec<&Gap>) =
        gaps.iter().partition(|it| it.reason == LEFT_OUT);
    let left_out: BTreeSet<&str> = left_out.iter().map(|gap| gap.kernel).collect();
    let explained = gaps.iter().filter(|gap| !gap.reason.is_empty()).map(|gap| gap.kernel);
    let known: BTreeSet<&str> = counted.chain(explained).collect();
    let listed = gaps.iter().filter_map(|gap| {
        let reason = match gap.reason {
            "" if known.contains(gap.kernel) => return None,
            "" if left_out.contains(gap.kernel) => NotMeasured::LEFT_OUT,
            "" => NotMeasured::MACHINE_CODE,
            reason => reason,
        };
        Some(NotMeasured { what: gap.kernel.into(), reason: reason.into() })
    });
    listed.collect::<BTreeSet<_>>().into_iter().collect()
}
