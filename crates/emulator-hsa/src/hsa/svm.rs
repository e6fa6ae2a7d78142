//! Shared virtual memory, on which HIP's managed memory rests. Pages never move, so advice is only
//! kept to be read back.

use lanecount_emulator_core::memory::{CAPACITY, Owner};

use super::copies::submit;
use super::{Answer, Pointer, array, call};
use crate::agent::Agent;
use crate::runtime::Runtime;
use crate::signal::Signal;
use crate::status::{Result, Status};

// `hsa_amd_svm_attribute_t`
const PREFETCH_LOCATION: u64 = 5;
const ACCESSIBLE_IN_PLACE: u64 = 0x201;
const ACCESS_QUERY: u64 = 0x203;

/// An attribute and its value.
type Pair = [u64; 2];

/// Lets devices reach the bytes. Nobody tells us when they are unmapped, so a new range replaces the
/// ones that it overlaps.
fn share(runtime: &mut Runtime, start: Pointer, size: usize, advice: &[Pair]) -> Result {
    if start.is_null() || !(1..=CAPACITY).contains(&size) {
        return Err(Status::INVALID_ARGUMENT);
    }
    let (memory, range) =
        (&mut runtime.core.memory, start.address()..start.address() + size as u64);
    if memory.find(range.start).is_none_or(|it| it.start + (it.size() as u64) < range.end) {
        runtime.shared.retain(|&first, _| {
            let overlaps = memory
                .find(first)
                .is_some_and(|it| first < range.end && range.start < first + it.size() as u64);
            !overlaps || memory.free(first, |owner| owner == Owner::Shared).is_none()
        });
        memory.register(start, size, Owner::Shared).ok_or(Status::INVALID_ARGUMENT)?;
    }
    let first = memory.find(range.start).ok_or(Status::INVALID_ARGUMENT)?.start;
    runtime
        .shared
        .entry(first)
        .or_default()
        .extend(advice.iter().map(|&[name, value]| (name, value)));
    Ok(())
}

export! {
    hsa_amd_svm_attributes_set(start: Pointer, size: usize, pairs: *const Pair, count: usize) -> Status {
        call(|runtime| share(runtime, start, size, &array(pairs, count as u32)))
    }

    hsa_amd_svm_attributes_get(start: u64, _size: usize, pairs: *mut Pair, count: usize) -> Status {
        call(|runtime| {
            let first = runtime.core.memory.find(start).map(|region| region.start);
            let advice = first.and_then(|first| runtime.shared.get(&first));
            let answer = |[name, value]: Pair| match name {
                ACCESS_QUERY => [ACCESSIBLE_IN_PLACE, value],
                _ => [name, advice.and_then(|it| it.get(&name)).copied().unwrap_or(0)],
            };
            let words = array(pairs, count as u32).into_iter().flat_map(answer);
            Answer(pairs.cast()).bytes(&Vec::from_iter(words.flat_map(u64::to_ne_bytes)))
        })
    }

    hsa_amd_svm_prefetch_async(
        start: Pointer,
        size: usize,
        agent: Agent,
        count: u32,
        dependencies: *const Signal,
        completion: Signal,
    ) -> Status {
        submit(array(dependencies, count), completion, move |runtime| {
            share(runtime, start, size, &[[PREFETCH_LOCATION, agent.handle()]])
        })
    }
}
