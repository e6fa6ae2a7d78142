//! One writer's files, which say how far its process has come.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lanecount_profile::{Origin, Profile, Writer, raw, write_atomically};

use crate::ffi::{Host, process_id};
use crate::messages;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// There may be counts that are not in the files.
    Unfinished,
    Dumped,
    /// The files will not be touched again.
    Finished,
}

const UNFINISHED: &str = "its last counts are missing: it crashed, was killed, or is still running";

#[derive(Default)]
pub struct Output {
    written: BTreeSet<PathBuf>,
}

impl Output {
    /// Replaces what was written before. Returns whether that worked.
    pub fn write(
        &mut self,
        profiles: Vec<(String, Profile, raw::Version)>,
        losses: &[&str],
        stage: Stage,
        host: &Host,
    ) -> bool {
        let losses =
            losses.iter().copied().chain((stage == Stage::Unfinished).then_some(UNFINISHED));
        let in_process = |loss| format!("{} (process {}): {loss}", host.path, process_id());
        let missing: BTreeSet<String> = losses.map(in_process).collect();
        let writer = if stage == Stage::Finished { Writer::Ended } else { Writer::Running };

        let (names, mut complete, mut paths) = (host.file_names(), true, BTreeSet::new());
        let mut files_of_target = BTreeMap::<String, u64>::new();
        for ((target, mut profile, version), write) in
            profiles.into_iter().zip(host.unique_number << 7..)
        {
            let earlier = files_of_target.entry(target.clone()).or_default();
            let Some(path) = names.device_file(&target, *earlier) else { return true };
            *earlier += 1;

            profile.origin = Origin { writes: [write].into(), writer };
            profile.device.programs.insert(host.path.clone());
            profile.device.missing.clone_from(&missing);
            profile.device.units.iter_mut().for_each(|unit| unit.history.last_run = host.started);
            complete &= save(&path, &profile, version, stage);
            paths.insert(path);
        }
        // An early write may have guessed another target, or used another name.
        if complete {
            for outdated in self.written.difference(&paths) {
                let _ = std::fs::remove_file(outdated);
            }
            self.written.clear();
        }
        self.written.extend(paths);
        complete
    }
}

/// Returns whether it worked.
fn save(path: &Path, profile: &Profile, version: raw::Version, stage: Stage) -> bool {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    let saved = folder.and_then(|()| write_atomically(path, raw::write(profile, version)));
    let (functions, path) = (profile.records.len(), path.display());
    match &saved {
        // The program may yet move to another folder.
        _ if stage == Stage::Unfinished => {}
        Ok(()) => messages::note(format_args!("wrote {functions} functions to {path}")),
        Err(error) => messages::warn(format_args!("cannot write {path}: {error}")),
    }
    saved.is_ok()
}
