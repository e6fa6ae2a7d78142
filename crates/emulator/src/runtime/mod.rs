//! The state behind the HIP functions: devices, loaded code, streams and events.

mod binaries;
mod capture;
pub mod error;
mod graphs;
mod launch;
mod streams;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

pub use binaries::Symbol;
pub use capture::CaptureMode;
pub use error::{Error, Result};
pub use launch::{Arguments, Shape, groups_per_unit};
pub use streams::{Rows, Work};

use crate::arch::Arch;
use crate::machine::{Hostcall, Machine};
use crate::memory::{CAPACITY, Memory, Owner, Pointer};
use crate::settings::{DeviceSetting, Failure, Settings};
use crate::{system, trace};

/// What the program holds for a stream, an event, a module or a graph. None is used twice.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Handle(usize);

impl From<Pointer> for Handle {
    fn from(pointer: Pointer) -> Self {
        Self(pointer.address() as usize)
    }
}

pub struct Runtime {
    pub memory: Memory,
    machine: Machine,
    devices: Vec<Device>,
    failures: Vec<Failure>,
    binaries: binaries::Binaries,
    streams: BTreeMap<Handle, streams::Stream>,
    events: BTreeMap<Handle, streams::Event>,
    captures: BTreeMap<Handle, capture::Capture>,
    graphs: BTreeMap<Handle, graphs::Graph>,
    last_handle: usize,
}

struct Device {
    setting: DeviceSetting,
    touched: bool,
    /// The other devices whose memory its kernels may access, one bit each.
    peers: u64,
    allocated: usize,
    hostcall: Hostcall,
}

thread_local! {
    // These have no destructor, so they still work in exit handlers.
    static CURRENT_DEVICE: Cell<usize> = const { Cell::new(0) };
}

/// All calls take this one lock, and a kernel runs while it is held.
pub fn lock() -> MutexGuard<'static, Runtime> {
    static RUNTIME: LazyLock<Mutex<Runtime>> = LazyLock::new(|| {
        let settings = Settings::from_environment().unwrap_or_else(|error| system::refuse(error));
        Mutex::new(Runtime::new(settings))
    });
    RUNTIME.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Device {
    fn new(index: usize, setting: DeviceSetting) -> Self {
        Self { setting, touched: false, peers: 0, allocated: 0, hostcall: Hostcall::new(index) }
    }
}

impl Runtime {
    fn new(settings: Settings) -> Self {
        if let Some(path) = &settings.trace {
            trace::start(path);
        }
        let devices = settings.devices.into_iter().enumerate();
        Self {
            memory: Memory::new(settings.strict_symbols),
            machine: Machine::new(settings.seed),
            devices: devices.map(|(index, setting)| Device::new(index, setting)).collect(),
            failures: settings.failures,
            binaries: binaries::Binaries::default(),
            streams: BTreeMap::new(),
            events: BTreeMap::new(),
            captures: BTreeMap::new(),
            graphs: BTreeMap::new(),
            last_handle: 0x1000,
        }
    }

    /// Fails if the settings say that this call must, or if there is no device.
    pub fn admit(&mut self, function: &str) -> Result {
        let strikes = self.failures.iter_mut().map(|failure| failure.strikes(function));
        match strikes.filter(|&strikes| strikes).count() {
            0 if self.devices.is_empty() => Err(Error::NoDevice),
            0 => Ok(()),
            _ if function.contains("Malloc") => Err(Error::OutOfMemory),
            _ => Err(Error::Unknown),
        }
    }

    fn new_handle(&mut self) -> Handle {
        self.last_handle += 16;
        Handle(self.last_handle)
    }

    pub fn device_count(&self) -> usize {
        self.devices.len()
    }

    /// Checks a device's ordinal.
    pub fn device(&self, ordinal: i32) -> Result<usize> {
        let index = usize::try_from(ordinal).ok();
        index.filter(|&index| index < self.devices.len()).ok_or(Error::InvalidDevice)
    }

    pub fn current_device(&self) -> usize {
        CURRENT_DEVICE.get()
    }

    pub fn set_device(&mut self, ordinal: i32) -> Result {
        self.device(ordinal).map(|device| CURRENT_DEVICE.set(device))
    }

    /// Its place among all devices, visible or not.
    pub fn device_number(&self, device: usize) -> usize {
        self.devices[device].setting.number
    }

    /// A device that follows the program is a gfx90a until the program has any code.
    pub fn arch(&mut self, device: usize) -> Arch {
        let set = self.devices[device].setting.arch;
        set.or_else(|| self.binaries.first_arch()).unwrap_or(Arch::Gfx90a)
    }

    /// Notes that the program uses a device, as opposed to asking about it.
    fn touch(&mut self, device: usize) -> usize {
        if !std::mem::replace(&mut self.devices[device].touched, true) {
            trace::record(format_args!("touch device={}", self.device_number(device)));
        }
        device
    }

    pub fn is_in_use(&self, device: usize) -> bool {
        self.devices[device].touched
    }

    pub fn reset_device(&mut self) {
        let device = self.touch(self.current_device());
        trace::record(format_args!("reset device={}", self.device_number(device)));
        self.memory.free_device(device);
        self.binaries.forget_device(device);
        self.streams.retain(|_, stream| stream.device != device);
        self.captures.retain(|origin, _| self.streams.contains_key(origin));
        let setting = self.devices[device].setting;
        self.devices[device] = Device { touched: true, ..Device::new(device, setting) };
    }

    pub fn set_peer_access(&mut self, ordinal: i32, enabled: bool) -> Result {
        let (peer, device) = (self.device(ordinal)?, self.current_device());
        let peers = &mut self.devices[device].peers;
        match (*peers >> peer & 1 == 1, enabled) {
            _ if peer == device => return Err(Error::InvalidDevice),
            (true, true) => return Err(Error::PeerAccessAlreadyEnabled),
            (false, false) => return Err(Error::PeerAccessNotEnabled),
            _ => *peers ^= 1 << peer,
        }
        Ok(())
    }

    pub fn free_bytes(&self, device: usize) -> usize {
        CAPACITY - self.devices[device].allocated
    }

    /// Gives a null pointer for no bytes.
    pub fn allocate(&mut self, size: usize, owner: Owner) -> Result<u64> {
        self.check_outside_capture()?;
        self.touch(owner.device().unwrap_or(self.current_device()));
        if size == 0 {
            return Ok(0);
        }
        if owner.device().is_some_and(|device| size > self.free_bytes(device)) {
            return Err(Error::OutOfMemory);
        }
        let address = self.memory.allocate(size, owner).ok_or(Error::OutOfMemory)?;
        if let Some(device) = owner.device() {
            self.devices[device].allocated += size;
        }
        Ok(address)
    }

    pub fn free(&mut self, address: u64, may_free: fn(Owner) -> bool) -> Result {
        self.check_outside_capture()?;
        if address != 0 {
            let region = self.memory.free(address, may_free).ok_or(Error::InvalidValue)?;
            if let Some(device) = region.owner.device() {
                self.devices[device].allocated -= region.size();
            }
        }
        Ok(())
    }
}
