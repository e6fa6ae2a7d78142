//! Where a warp's paths wait for each other: collectives, and the block's barriers.

use super::block::Common;
use super::lanes::{blend, true_lanes};
use super::warp::{Path, State, Warp};
use super::{
    Barrier, BarrierMode, Collective, Dispatch, Fault, Kind, LANES, Lanes, Outcome, Source,
    each_lane,
};

impl Lanes<'_> {
    /// Runs a collective if all that it waits for are here.
    pub(super) fn exchange_if_met(&mut self, collective: &Collective, live: u32) -> bool {
        let members = self.read(collective.members);
        let wanted = match collective.members {
            _ if self.mask == live => live,
            Source::Constant(_) => members[0] as u32,
            Source::Register(_) => {
                each_lane(self.mask).fold(0, |all, lane| all | members[lane] as u32)
            }
        };
        let is_met = wanted & live & !self.mask == 0;
        if is_met && !collective.outputs.is_empty() {
            let rows = (collective.exchange)(
                collective.inputs.map(|it| self.read(it)),
                members,
                self.mask,
            );
            collective.outputs.iter().zip(&rows).for_each(|(&target, row)| self.write(target, row));
        }
        is_met
    }
}

impl Warp {
    fn kind_at<'a>(&self, path: &Path, dispatch: &'a Dispatch) -> Option<&'a Kind> {
        Some(&dispatch.kernel.code(self.frames[path.frame].function).ok()?.operations[path.at].kind)
    }

    /// Lets all go on whose wait for other lanes is over.
    pub(super) fn meet(&mut self, dispatch: &Dispatch, block: &mut Common) -> Outcome {
        let (mut collectives, mut at_barriers) = (Vec::new(), 0);
        for path in self.paths.iter().filter(|it| it.state == State::Gathering) {
            match self.kind_at(path, dispatch) {
                Some(Kind::Collective(collective)) => collectives.push((*path, &**collective)),
                _ => at_barriers |= path.mask,
            }
        }
        while let Some(&(_, first)) = collectives.first() {
            let alike = Vec::from_iter(collectives.extract_if(.., |(_, it)| it.name == first.name));
            self.exchange(&alike, dispatch, block)?;
        }
        if at_barriers == self.live && self.live != 0 {
            self.arrive(dispatch, block)
        } else {
            Ok(())
        }
    }

    fn exchange(
        &mut self,
        alike: &[(Path, &Collective)],
        dispatch: &Dispatch,
        block: &mut Common,
    ) -> Outcome {
        let (mut inputs, mut members, mut met) = ([[0; LANES]; 3], [0; LANES], 0);
        for &(path, collective) in alike {
            let lanes = self.lanes(path, dispatch, block)?;
            blend(&mut members, lanes.read(collective.members), path.mask);
            for (row, source) in inputs.iter_mut().zip(collective.inputs) {
                blend(row, lanes.read(source), path.mask);
            }
            met |= path.mask;
        }
        while let Some(lane) =
            each_lane(met).find(|&lane| members[lane] as u32 & self.live & !met != 0)
        {
            met &= !(1 << lane);
        }
        if met == 0 {
            return Ok(());
        }
        let rows = (alike[0].1.exchange)(inputs.each_ref(), &members, met);
        self.paths.iter_mut().for_each(|path| path.mask &= !met);
        self.paths.retain(|path| path.mask != 0);
        for &(path, collective) in alike {
            let path = Path { at: path.at + 1, mask: path.mask & met, state: State::Ready, ..path };
            let mut lanes = self.lanes(path, dispatch, block)?;
            collective
                .outputs
                .iter()
                .zip(&rows)
                .for_each(|(&target, row)| lanes.write(target, row));
            self.add(path);
        }
        Ok(())
    }

    fn barrier_at<'a>(&self, path: &Path, dispatch: &'a Dispatch) -> &'a Barrier {
        match self.kind_at(path, dispatch) {
            Some(Kind::Barrier(barrier)) => barrier,
            _ => unreachable!("only a barrier makes a path wait for the block"),
        }
    }

    /// All its lanes are at barriers.
    fn arrive(&mut self, dispatch: &Dispatch, block: &mut Common) -> Outcome {
        let mut agreed = None;
        for index in 0..self.paths.len() {
            let path = self.paths[index];
            let barrier = self.barrier_at(&path, dispatch);
            let lanes = self.lanes(path, dispatch, block)?;
            let scalar = |source| u64::from(lanes.read(source)[lanes.first()] as u32);
            let (number, threads) = (scalar(barrier.number) as usize, barrier.threads.map(scalar));
            let votes = match barrier.mode {
                BarrierMode::Reduce { predicate, .. } => {
                    true_lanes(lanes.read(predicate)) & path.mask
                }
                _ => 0,
            };
            if *agreed.get_or_insert(number) != number || number >= block.barriers.len() {
                return Err(Fault::Other(format!(
                    "barrier {number} can never complete: it is not the whole warp's"
                ))
                .into());
            }
            let arrivals = &mut block.barriers[number];
            arrivals.arrived += u64::from(index == 0);
            arrivals.expected = threads.filter(|&it| it > 0).map(|it| it.div_ceil(LANES as u64));
            arrivals.votes[0] += u64::from(votes.count_ones());
            arrivals.votes[1] += u64::from(path.mask.count_ones());
            self.paths[index] = match barrier.mode {
                BarrierMode::Arrive => Path { at: path.at + 1, state: State::Ready, ..path },
                _ => Path { state: State::Parked(number, arrivals.generation), ..path },
            };
        }
        block.complete_barriers();
        self.leave_barrier(dispatch, block)
    }

    pub(super) fn leave_barrier(&mut self, dispatch: &Dispatch, block: &mut Common) -> Outcome {
        for index in 0..self.paths.len() {
            let path = self.paths[index];
            let State::Parked(number, generation) = path.state else { continue };
            let arrivals = block.barriers[number];
            if arrivals.generation != generation {
                if let BarrierMode::Reduce { target, result, .. } =
                    self.barrier_at(&path, dispatch).mode
                {
                    let value = result(arrivals.outcome[0], arrivals.outcome[1]);
                    self.lanes(path, dispatch, block)?.write(target, &[value; LANES]);
                }
                self.paths[index] = Path { at: path.at + 1, state: State::Ready, ..path };
            }
        }
        Ok(())
    }

    /// For a block in which nothing can run. The lowest rank is the likeliest cause.
    pub(super) fn why_stuck(&self) -> Option<(u32, String)> {
        let Path { mask, state, .. } = *self.paths.first()?;
        Some(match state {
            State::Parked(number, _) => (
                1,
                format!(
                    "barrier {number} can never complete: it waits for threads that do not come"
                ),
            ),
            _ => (
                0,
                format!(
                    "a barrier can never complete: lanes {mask:#010x} wait for others of their warp, which wait elsewhere"
                ),
            ),
        })
    }
}
