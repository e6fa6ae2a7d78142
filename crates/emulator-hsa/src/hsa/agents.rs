//! Agents, and their instruction sets.

use lanecount_emulator_amdgpu::machine::{COMPUTE_UNITS, MAX_GROUP_SIZE, WAVES_PER_UNIT};

use super::queues::{MAX_QUEUE_SIZE, MIN_QUEUE_SIZE};
use super::{Answer, Callback, Out, Pointer, call, iterate};
use crate::agent::Agent;
use crate::runtime::Runtime;
use crate::status::{Result, Status};

/// No image can be made. But HIP's pitched allocations fail on a device that claims none.
const IMAGES: u8 = 1 << 1;
const IMAGE_SIZE: u32 = 8192;

/// The attributes that are one 32-bit number, and the same for every agent.
const NUMBERS: &[(u32, u32)] = &[
    (3, 1),                          // MACHINE_MODEL: large
    (5, 2),                          // DEFAULT_FLOAT_ROUNDING_MODE: to nearest
    (8, MAX_GROUP_SIZE),             // WORKGROUP_MAX_SIZE
    (10, u32::MAX),                  // GRID_MAX_SIZE
    (11, 32),                        // FBARRIER_MAX_SIZE
    (12, 128),                       // QUEUES_MAX
    (13, MIN_QUEUE_SIZE),            // QUEUE_MIN_SIZE
    (14, MAX_QUEUE_SIZE),            // QUEUE_MAX_SIZE
    (15, 0),                         // QUEUE_TYPE: several producers
    (23, 4),                         // BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES
    (0xa000, 0),                     // CHIP_ID
    (0xa001, 64),                    // CACHELINE_SIZE
    (0xa002, COMPUTE_UNITS as u32),  // COMPUTE_UNIT_COUNT
    (0xa003, 1000),                  // MAX_CLOCK_FREQUENCY, in MHz
    (0xa005, 0),                     // MAX_ADDRESS_WATCH_POINTS
    (0xa007, 4096),                  // MEMORY_WIDTH
    (0xa008, 1000),                  // MEMORY_MAX_FREQUENCY
    (0xa00a, WAVES_PER_UNIT as u32), // MAX_WAVES_PER_CU
    (0xa00b, 4),                     // NUM_SIMDS_PER_CU
    (0xa00c, 1),                     // NUM_SHADER_ENGINES
    (0xa00d, 1),                     // NUM_SHADER_ARRAYS_PER_SE
    (0xa00f, 0),                     // DOMAIN
    (0xa012, 0),                     // ASIC_REVISION
    (0xa014, COMPUTE_UNITS as u32),  // COOPERATIVE_COMPUTE_UNIT_COUNT
    (0xa107, 0),                     // ASIC_FAMILY_ID
    (0xa108, 0),                     // UCODE_VERSION
    (0xa109, 0),                     // SDMA_UCODE_VERSION
    (0xa10a, 2),                     // NUM_SDMA_ENG
    (0xa10b, 0),                     // NUM_SDMA_XGMI_ENG
    (0xa110, 0),                     // IOMMU_SUPPORT
    (0xa111, 1),                     // NUM_XCC
];

fn describe(runtime: &Runtime, agent: Agent, attribute: u32, answer: Answer) -> Result {
    let device = runtime.device(agent)?;
    let arch = device.map(|device| runtime.targets[device].arch);
    let name = arch.map_or("CPU", |arch| arch.name());
    let node = device.map_or(0, |device| runtime.core.device_number(device) as u32 + 1);
    let free_bytes = device.map_or(0, |device| runtime.core.free_bytes(device));
    match attribute {
        0 => answer.text(name),                                          // NAME
        1 => answer.text(if arch.is_some() { "AMD" } else { "CPU" }),    // VENDOR_NAME
        2 | 17 => answer.put(u32::from(arch.is_some())),                 // FEATURE, DEVICE
        4 => answer.put(u32::from(arch.is_none())),                      // PROFILE
        6 => answer.put(arch.map_or(0, |arch| arch.wave_size() as u32)), // WAVEFRONT_SIZE
        7 => answer.put([MAX_GROUP_SIZE as u16; 3]),                     // WORKGROUP_MAX_DIM
        9 => answer.put([u32::MAX; 3]),                                  // GRID_MAX_DIM
        16 | 0xa004 | 0xa112 => answer.put(node), // NODE, DRIVER_NODE_ID, DRIVER_UID
        18 => answer.put([16u32 << 10, 8 << 20, 0, 0]), // CACHE_SIZE
        19 => answer.put(agent),                  // ISA
        20 => answer.bytes(&[&[IMAGES][..], &[0; 127]].concat()), // EXTENSIONS
        21 | 22 => answer.put(1u16),              // VERSION_MAJOR, VERSION_MINOR
        24 | 0xa010 => answer.put(arch.is_some()), // FAST_F16_OPERATION, COOPERATIVE_QUEUES
        0x3003..=0x3006 => answer.put([IMAGE_SIZE; 2]), // two dimensions
        0x3007 => answer.put([IMAGE_SIZE; 3]),    // three
        0x3000..=0x300b => answer.put(IMAGE_SIZE), // one, layers and handles
        0xa006 => answer.put(node << 8),          // BDFID
        0xa009 => answer.text(&format!("lanecount emulator ({name})")), // PRODUCT_NAME
        0xa00e => answer.put([0u64; 2]),          // HDP_FLUSH
        0xa011 => answer.text(&format!("GPU-{node:016x}")), // UUID
        0xa013 => answer.put(false),              // SVM_DIRECT_HOST_ACCESS
        0xa015 => answer.put(free_bytes),         // MEMORY_AVAIL
        0xa016 => answer.put(100_000_000u64),     // TIMESTAMP_FREQUENCY
        0xa113 => answer.put(Agent::CPU),         // NEAREST_CPU
        0xa114 | 0xa115 => answer.put(0u64),      // MEMORY_PROPERTIES, AQL_EXTENSIONS
        _ => {
            let known = NUMBERS.iter().find(|(known, _)| *known == attribute);
            answer.put(known.ok_or(Status::INVALID_ARGUMENT)?.1)
        }
    }
}

fn describe_isa(runtime: &Runtime, isa: Agent, attribute: u32, answer: Answer) -> Result {
    let name = runtime.targets[runtime.device(isa)?.ok_or(Status::INVALID_ARGUMENT)?].isa_name();
    match attribute {
        0 => answer.put(name.len() as u32 + 1),       // NAME_LENGTH
        1 => answer.text(&name),                      // NAME
        5 => answer.put([false, true]),               // MACHINE_MODELS
        6 => answer.put([true, false]),               // PROFILES
        7 | 8 => answer.put([false, false, true]),    // rounding modes
        9 => answer.put(true),                        // FAST_F16_OPERATION
        12 => answer.put([MAX_GROUP_SIZE as u16; 3]), // WORKGROUP_MAX_DIM
        13 => answer.put(MAX_GROUP_SIZE),             // WORKGROUP_MAX_SIZE
        14 => answer.put([u32::MAX; 3]),              // GRID_MAX_DIM
        16 => answer.put(u64::MAX),                   // GRID_MAX_SIZE
        17 => answer.put(32u32),                      // FBARRIER_MAX_SIZE
        _ => Err(Status::INVALID_ARGUMENT),
    }
}

export! {
    hsa_iterate_agents(visit: Callback<Agent>, data: Pointer) -> Status {
        let all = |count: usize| [None].into_iter().chain((0..count).map(Some)).map(Agent::of);
        iterate(|runtime| Ok(all(runtime.targets.len())), visit.map(|visit| move |it| visit(it, data)))
    }

    hsa_agent_get_info(agent: Agent, attribute: u32, answer: Answer) -> Status {
        call(|runtime| describe(runtime, agent, attribute, answer))
    }

    hsa_agent_extension_supported(
        _extension: u16,
        agent: Agent,
        _major: u16,
        _minor: u16,
        result: Out<bool>,
    ) -> Status {
        call(|runtime| runtime.device(agent).and_then(|_| Ok(result.set(false)?)))
    }

    hsa_agent_iterate_isas(agent: Agent, visit: Callback<Agent>, data: Pointer) -> Status {
        let visit = visit.map(|visit| move |isa| visit(isa, data));
        iterate(|runtime| Ok(runtime.device(agent)?.map(|_| agent)), visit)
    }

    hsa_agent_iterate_caches(agent: Agent, visit: Callback<u64>, data: Pointer) -> Status {
        let visit = visit.map(|visit| move |cache| visit(cache, data));
        iterate(|runtime| runtime.device(agent).map(|_| None), visit)
    }

    hsa_isa_get_info_alt(isa: Agent, attribute: u32, answer: Answer) -> Status {
        call(|runtime| describe_isa(runtime, isa, attribute, answer))
    }

    hsa_isa_get_info(isa: Agent, attribute: u32, _index: u32, answer: Answer) -> Status {
        call(|runtime| describe_isa(runtime, isa, attribute, answer))
    }
}
