//! The fast way to merge: runs of one binary share their layout, so their sections add up as plain
//! vectors, and no name is inflated, hashed or looked up more than once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::arithmetic::{add_bitmap, add_values, scale_values, site_counts};
use super::{Source, lock};
use crate::model::MAX_COUNT;
use crate::raw::Version;
use crate::read::raw::{Layout, Measurements, Module, Run};
use crate::{Flags, FormatError, Profile};

/// Sums are kept open for modules of this size in all.
const OPEN_BYTES: usize = 256 << 20;
/// Modules that came only once get less room, so that unrelated programs do not fill it.
const UNREPEATED_BYTES: usize = 32 << 20;
/// Open sums are searched one by one.
const MAX_OPEN_SUMS: usize = 1024;

/// The sum of some runs of one binary.
pub(super) struct VectorSum {
    pub layout: Layout,
    /// `None` once the sum is closed.
    total: Mutex<Option<Total>>,
}

#[derive(Default)]
struct Total {
    measurements: Measurements,
    /// No counter of `measurements` is larger.
    ceiling: u64,
    /// The earliest run that went in, if any did.
    first: Option<Source>,
}

impl VectorSum {
    /// Hands `run` back if it needs more than plain addition. `ceiling` bounds its counters.
    pub fn try_add<'a>(
        &self,
        mut run: Run<'a>,
        ceiling: u64,
        weight: u64,
        source: Source,
    ) -> Option<Run<'a>> {
        let mut total = lock(&self.total);
        let Some(total) = total.as_mut() else { return Some(run) };
        let sum = &mut total.measurements;
        let ceiling = total.ceiling.saturating_add(ceiling.saturating_mul(weight));
        let has_same_sites = total.first.is_none()
            || sum.values.iter().map(site_counts).eq(run.values.iter().map(site_counts));
        if ceiling > MAX_COUNT || !has_same_sites || !run.extension.records.is_empty() {
            return Some(run);
        }

        let module = run.module;
        if module.flags.contains(Flags::SINGLE_BYTE) {
            add_vector(&mut sum.counters, module.byte_counters(), weight);
        } else {
            add_vector(&mut sum.counters, module.counters.data.words(), weight);
        }
        add_vector(&mut sum.uniform, module.uniform.data.words(), weight);
        sum.bitmap.resize(module.bitmap.data.bytes.len(), 0);
        add_bitmap(&mut sum.bitmap, module.bitmap.data.bytes);
        if module.version == Version::V11 {
            sum.wave_sizes.resize(module.wave_sizes().len(), 0);
            let pairs = sum.wave_sizes.iter_mut().zip(module.wave_sizes());
            pairs.for_each(|(largest, size)| *largest = size.max(*largest));
        }
        run.values.iter_mut().for_each(|values| scale_values(values, weight));
        if total.first.is_none() {
            sum.values = run.values;
        } else {
            sum.values.iter_mut().zip(run.values).for_each(|(sum, run)| add_values(sum, run));
        }
        sum.extension.device.to_mut().add(&run.extension.device, weight);

        total.ceiling = ceiling;
        total.first = Some(total.first.map_or(source, |first| first.min(source)));
        None
    }

    /// The sum and its earliest run. Any thread that still holds it gets its runs handed back.
    pub fn close(&self) -> Option<(Profile, Source)> {
        let Total { measurements, first, .. } = lock(&self.total).take()?;
        first.map(|source| (self.layout.profile(measurements), source))
    }
}

/// The caller has shown that nothing overflows. Without checks, these loops become vector code.
fn add_vector(sums: &mut Vec<u64>, counts: impl ExactSizeIterator<Item = u64>, weight: u64) {
    sums.resize(counts.len(), 0);
    if weight == 1 {
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
    } else {
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count * weight);
    }
}

/// The sums that later inputs may still add to, the least recently used first.
#[derive(Default)]
pub(super) struct OpenSums(Mutex<VecDeque<OpenSum>>);

struct OpenSum {
    sum: Arc<VectorSum>,
    size: usize,
    is_repeated: bool,
}

impl OpenSums {
    /// The sum that `module` belongs to, which may be a new one.
    pub fn sum_for(&self, module: &Module) -> Result<Arc<VectorSum>, FormatError> {
        // Comparing and reading layouts is most of the work, so it happens outside the lock.
        let candidates: Vec<_> = lock(&self.0)
            .iter()
            .filter(|open| open.sum.layout.has_sizes_of(module))
            .map(|open| Arc::clone(&open.sum))
            .collect();
        if let Some(sum) = candidates.into_iter().rfind(|sum| sum.layout.describes(module)) {
            self.touch(&sum);
            return Ok(sum);
        }
        let layout = Layout::read(module)?;
        let mut all = lock(&self.0);
        // Another thread may have read the same layout meanwhile.
        if let Some(open) = all.iter().rfind(|open| open.sum.layout.describes(module)) {
            return Ok(Arc::clone(&open.sum));
        }
        let sum = Arc::new(VectorSum { layout, total: Mutex::new(Some(Total::default())) });
        all.push_back(OpenSum { sum: Arc::clone(&sum), size: module.size, is_repeated: false });
        Ok(sum)
    }

    fn touch(&self, sum: &Arc<VectorSum>) {
        let mut all = lock(&self.0);
        let position = all.iter().rposition(|open| Arc::ptr_eq(&open.sum, sum));
        if let Some(open) = position.and_then(|position| all.remove(position)) {
            all.push_back(OpenSum { is_repeated: true, ..open });
        }
    }

    /// Removes the sums that are over the budget. The budget is at least `keep` bytes.
    pub fn take_excess(&self, keep: usize) -> Vec<Arc<VectorSum>> {
        let mut all = lock(&self.0);
        let (mut open_bytes, mut unrepeated_bytes) = (0, 0);
        let mut excess = Vec::new();
        for position in (0..all.len()).rev() {
            let OpenSum { size, is_repeated, .. } = all[position];
            open_bytes += size;
            unrepeated_bytes += if is_repeated { 0 } else { size };
            if open_bytes > OPEN_BYTES.max(keep)
                || !is_repeated && unrepeated_bytes > UNREPEATED_BYTES.max(keep)
            {
                open_bytes -= size;
                excess.extend(all.remove(position).map(|open| open.sum));
            }
        }
        let too_many = all.len().saturating_sub(MAX_OPEN_SUMS);
        excess.extend(all.drain(..too_many).map(|open| open.sum));
        excess
    }

    pub fn take_all(&self) -> Vec<Arc<VectorSum>> {
        lock(&self.0).drain(..).map(|open| open.sum).collect()
    }
}
