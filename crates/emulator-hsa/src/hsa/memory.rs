//! Allocating and locking memory, and telling what an address is.

use lanecount_emulator_core::memory::{CAPACITY, Owner};

use super::{Answer, Out, Pointer, array, call};
use crate::agent::{Agent, Pool, PoolKind};
use crate::runtime::Runtime;
use crate::status::{Result, Status};

// `hsa_amd_pointer_type_t`
const UNKNOWN: u64 = 0;
const ALLOCATED: u64 = 1;
const LOCKED: u64 = 2;

fn allocate(runtime: &mut Runtime, pool: Pool, size: usize) -> Result<u64> {
    let (device, kind) = pool.parts(runtime.targets.len())?;
    let address = match device {
        _ if size == 0 => return Err(Status::INVALID_ARGUMENT),
        _ if kind == PoolKind::Group || size > CAPACITY => return Err(Status::INVALID_ALLOCATION),
        Some(device) => runtime.core.allocate(size, Owner::Device(device))?,
        None => runtime.allocate_on_host(size)?,
    };
    runtime.allocations.insert(address, kind);
    Ok(address)
}

fn lock(runtime: &mut Runtime, start: Pointer, size: usize) -> Result<u64> {
    if start.is_null() || !(1..=CAPACITY).contains(&size) {
        return Err(Status::INVALID_ARGUMENT);
    }
    let address = runtime.core.memory.lock(start, size);
    let (count, addresses) = runtime.locks.entry(start.address()).or_default();
    *count += 1;
    addresses.push(address);
    Ok(address)
}

/// `hsa_amd_pointer_info_t`, less its own size in the low half of the first word.
fn describe(runtime: &Runtime, address: u64) -> ([u64; 7], Agent) {
    let Some(region) = runtime.core.memory.find(address).filter(|it| it.owner != Owner::Shared)
    else {
        return ([UNKNOWN << 32, 0, 0, 0, 0, 0, 0], Agent::default());
    };
    let (kind, host) = match region.owner {
        Owner::Locked => (LOCKED, region.host()),
        _ => (ALLOCATED, region.start),
    };
    let flags = runtime.allocations.get(&region.start).copied().unwrap_or(PoolKind::Coarse);
    let owner = Agent::of(region.owner.device());
    ([kind << 32, region.start, host, region.size() as u64, 0, owner.handle(), flags as u64], owner)
}

export! {
    hsa_amd_memory_pool_allocate(
        pool: Pool,
        size: usize,
        _flags: u32,
        address: Out<u64>,
    ) -> Status {
        call(|runtime| Ok(address.set(allocate(runtime, pool, size)?)?))
    }

    hsa_memory_allocate(region: Pool, size: usize, address: Out<u64>) -> Status {
        call(|runtime| Ok(address.set(allocate(runtime, region, size)?)?))
    }

    hsa_amd_memory_pool_free | hsa_memory_free(address: u64) -> Status {
        call(|runtime| match runtime.allocations.remove(&address) {
            None if address != 0 => Err(Status::INVALID_ALLOCATION),
            _ => Ok(runtime.core.free(address, Owner::is_allocated)?),
        })
    }

    // A device that may reach one allocation of another device may then reach all of them.
    hsa_amd_agents_allow_access(
        count: u32,
        agents: *const Agent,
        _flags: Pointer,
        address: u64,
    ) -> Status {
        call(|runtime| {
            let owner = runtime.core.memory.find(address).ok_or(Status::INVALID_ARGUMENT)?.owner;
            for agent in array(agents, count) {
                if let Some((device, owner)) = runtime.device(agent)?.zip(owner.device()) {
                    runtime.core.grant_access(device, owner);
                }
            }
            Ok(())
        })
    }

    hsa_amd_memory_lock(
        start: Pointer,
        size: usize,
        _agents: Pointer,
        _count: i32,
        address: Out<u64>,
    ) -> Status {
        call(|runtime| Ok(address.set(lock(runtime, start, size)?)?))
    }

    hsa_amd_memory_lock_to_pool(
        start: Pointer,
        size: usize,
        _agents: Pointer,
        _count: i32,
        _pool: Pool,
        _flags: u32,
        address: Out<u64>
    ) -> Status {
        call(|runtime| Ok(address.set(lock(runtime, start, size)?)?))
    }

    // Which of an address's locks is meant cannot be told, so all of them last as long as any.
    hsa_amd_memory_unlock(start: u64) -> Status {
        call(|runtime| {
            let (count, addresses) = runtime.locks.get_mut(&start).ok_or(Status::INVALID_ARGUMENT)?;
            *count -= 1;
            if *count == 0 {
                for &address in &*addresses {
                    runtime.core.memory.free(address, |owner| owner == Owner::Locked);
                }
                runtime.locks.remove(&start);
            }
            Ok(())
        })
    }

    hsa_amd_pointer_info(
        address: u64,
        info: *mut u8,
        allocator: Option<extern "C" fn(usize) -> *mut u8>,
        count: Out<u32>,
        agents: Out<*mut u8>
    ) -> Status {
        call(|runtime| {
            let room = *array(info.cast::<u32>(), 1).first().ok_or(Status::INVALID_ARGUMENT)?;
            let (mut words, owner) = describe(runtime, address);
            let size = size_of_val(&words).min(room as usize);
            words[0] |= size as u64;
            let allocator = allocator.filter(|_| owner != Agent::default());
            count.offer(allocator.is_some().into());
            if let Some(list) = allocator.map(|allocate| allocate(size_of::<Agent>())) {
                Answer(list).put(owner)?;
                agents.offer(list);
            }
            Answer(info).bytes(&words.map(u64::to_ne_bytes).as_flattened()[..size])
        })
    }
}
