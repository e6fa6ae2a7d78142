//! The handles of agents and of their memory pools, which hold all that there is to know.

use crate::status::{Result, Status};

/// `hsa_agent_t`: the CPU, then each device. It also stands for that device's instruction set.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub struct Agent(u64);

/// `hsa_amd_memory_pool_t` and `hsa_region_t`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Pool(u64);

/// Each has the value of its global flags.
#[derive(Clone, Copy, PartialEq)]
pub enum PoolKind {
    Group = 0,
    Fine = 2,
    Arguments = 3,
    Coarse = 4,
}

impl Agent {
    pub const CPU: Self = Self(0x1000);

    pub fn of(device: Option<usize>) -> Self {
        Self(Self::CPU.0 + device.map_or(0, |device| device as u64 + 1))
    }

    pub fn handle(self) -> u64 {
        self.0
    }

    /// `None` for the CPU.
    pub fn device(self, device_count: usize) -> Result<Option<usize>> {
        let node = self.0.checked_sub(Self::CPU.0).filter(|&node| node <= device_count as u64);
        Ok((node.ok_or(Status::INVALID_AGENT)? as usize).checked_sub(1))
    }

    fn kinds(self) -> [PoolKind; 3] {
        match self {
            Self::CPU => [PoolKind::Fine, PoolKind::Arguments, PoolKind::Coarse],
            _ => [PoolKind::Coarse, PoolKind::Fine, PoolKind::Group],
        }
    }

    pub fn pool(self, kind: PoolKind) -> Pool {
        Pool(self.0 << 8 | kind as u64)
    }

    pub fn pools(self) -> Vec<Pool> {
        self.kinds().map(|kind| self.pool(kind)).into()
    }
}

impl Pool {
    /// Its device, and its kind.
    pub fn parts(self, device_count: usize) -> Result<(Option<usize>, PoolKind)> {
        let owner = Agent(self.0 >> 8);
        let kind = owner.kinds().into_iter().find(|&kind| kind as u64 == self.0 & 0xff);
        owner.device(device_count).ok().zip(kind).ok_or(Status::INVALID_REGION)
    }
}
