//! Memory pools, and regions, which are the same under their standard name.

use lanecount_emulator_core::memory::CAPACITY;

use super::{Answer, Callback, Pointer, call, iterate};
use crate::agent::{Agent, Pool, PoolKind};
use crate::runtime::Runtime;
use crate::status::{Result, Status};

const PAGE: usize = 4096;
const GROUP_SEGMENT: u32 = 3;
const HOST_ACCESSIBLE: u32 = 0xa000;

// `hsa_amd_memory_pool_access_t`
const NEVER: u32 = 0;
const BY_DEFAULT: u32 = 1;
const ON_REQUEST: u32 = 2;

/// `hsa_amd_memory_pool_link_info_t`: no latencies or bandwidths, atomics of both sizes, PCIe, and
/// the NUMA distance.
const LINK: [u32; 7] = [0, 0, 0, 0, 0x0101, 2, 20];

fn describe(runtime: &Runtime, pool: Pool, attribute: u32, answer: Answer) -> Result {
    let (device, kind) = pool.parts(runtime.targets.len())?;
    let is_global = kind != PoolKind::Group;
    let size = match device {
        Some(device) if !is_global => runtime.targets[device].arch.shared_memory(),
        _ => CAPACITY,
    };
    match attribute {
        0 => answer.put(if is_global { 0 } else { GROUP_SEGMENT }), // SEGMENT
        1 => answer.put(kind as u32),                               // GLOBAL_FLAGS
        2 | 4 | 16 => answer.put(size),                             // SIZE, ALLOC_MAX_SIZE
        5 => answer.put(is_global),                                 // RUNTIME_ALLOC_ALLOWED
        6 | 7 | 18 => answer.put(PAGE),                             // granules and alignment
        15 => answer.put(device.is_none()),                         // ACCESSIBLE_BY_ALL
        17 => answer.put(u32::from(device.is_some())),              // LOCATION
        HOST_ACCESSIBLE => answer.put(device.is_none() || runtime.core.memory.has_large_bar),
        _ => Err(Status::INVALID_ARGUMENT),
    }
}

export! {
    hsa_amd_agent_iterate_memory_pools(
        agent: Agent,
        visit: Callback<Pool>,
        data: Pointer,
    ) -> Status {
        let visit = visit.map(|visit| move |pool| visit(pool, data));
        iterate(|runtime| runtime.device(agent).map(|_| agent.pools()), visit)
    }

    hsa_agent_iterate_regions(agent: Agent, visit: Callback<Pool>, data: Pointer) -> Status {
        // A device lists the host's regions after its own.
        let host = if agent == Agent::CPU { Vec::new() } else { Agent::CPU.pools() };
        let own = match agent {
            Agent::CPU => agent.pools(),
            _ => vec![agent.pool(PoolKind::Coarse), agent.pool(PoolKind::Group)],
        };
        let visit = visit.map(|visit| move |region| visit(region, data));
        iterate(|runtime| runtime.device(agent).map(|_| [own, host].concat()), visit)
    }

    hsa_amd_memory_pool_get_info | hsa_region_get_info(
        pool: Pool,
        attribute: u32,
        answer: Answer,
    ) -> Status {
        call(|runtime| describe(runtime, pool, attribute, answer))
    }

    hsa_amd_agent_memory_pool_get_info(
        agent: Agent,
        pool: Pool,
        attribute: u32,
        answer: Answer,
    ) -> Status {
        call(|runtime| {
            let (user, (owner, _)) = (runtime.device(agent)?, pool.parts(runtime.targets.len())?);
            let access = match user {
                _ if user == owner => BY_DEFAULT,
                // This is how HIP learns of a large BAR.
                None if !runtime.core.memory.has_large_bar => NEVER,
                _ => ON_REQUEST,
            };
            match attribute {
                0 => answer.put(access),
                1 => answer.put(u32::from(user != owner)), // NUM_LINK_HOPS
                2 => answer.put(LINK),
                _ => Err(Status::INVALID_ARGUMENT),
            }
        })
    }
}
