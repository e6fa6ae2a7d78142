//! Gives counters to one module.

use std::collections::BTreeMap;
use std::path::Path;

use lanecount_profile::device::Shape;
use lanecount_ptx::{FileRole, Options};

use crate::marks::Marked;
use crate::outline::Outline;
use crate::session::Gap;
use crate::twin::DESCRIPTION;
use crate::{Error, Result, Session, inline_assembly};

impl Session {
    /// On failure, the module's kernels are listed as not measured. After [`Error::UnknownMask`] that
    /// is left to Triton's hook.
    pub fn instrument(&self, ptx: &str) -> Result<String> {
        let ptx = &inline_assembly::without_own_lines(ptx);
        let marked = Marked::find(ptx)?;
        let counted = match &marked {
            Some(marked) => self.count_marks(marked),
            None => match ptx.rsplit_once(DESCRIPTION) {
                Some((ptx, description)) => self.count_source(ptx, description),
                None => self.count_lines(ptx),
            },
        };
        if let Err(error) = &counted {
            let reason = &error.to_string();
            let outlines: Vec<&str> = marked.iter().flat_map(Marked::outlines).collect();
            for kernel in lanecount_driver::kernels(ptx) {
                let mut outlines = outlines.iter().chain(&[""]);
                outlines.try_for_each(|outline| self.note(Gap { kernel, reason, outline }))?;
            }
        }
        counted
    }

    fn count_marks(&self, marked: &Marked) -> Result<String> {
        let read = |id| Ok((id, Outline::read(&self.folder.join("outlines").join(id))?));
        let outlines: BTreeMap<&str, Outline> =
            marked.outlines().map(read).collect::<Result<_>>()?;
        marked.instrument(&outlines, self.stored.settings.detail)
    }

    fn count_source(&self, ptx: &str, description: &str) -> Result<String> {
        let marked: lanecount_source::Marked = serde_json::from_str(description)?;
        if marked.functions.is_empty() {
            return Err(Error::NoLines);
        }
        let detail = self.stored.settings.detail;
        let options = Options { marked: Some(&marked), detail, ..Options::default() };
        Ok(lanecount_ptx::instrument(ptx, &options)?.text)
    }

    fn count_lines(&self, ptx: &str) -> Result<String> {
        let role_of =
            |path: &Path| if self.selects(path) { FileRole::Measured } else { FileRole::Ignored };
        let options = Options {
            detail: self.stored.settings.detail,
            role_of: &role_of,
            ..Options::default()
        };
        let counted = lanecount_ptx::instrument(ptx, &options)?;
        let map = counted.manifest.map.unpack().map_err(std::io::Error::other)?;
        let has_lines =
            |shape: &Shape| matches!(shape, Shape::Blocks { lines, .. } if !lines.is_empty());
        let is_of_use =
            !map.not_measured.is_empty() || map.functions.iter().any(|it| has_lines(&it.shape));
        is_of_use.then_some(counted.text).ok_or(Error::NoLines)
    }
}
